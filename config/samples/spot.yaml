# Jobs that are safe to repeat, on spot nodes. The jobs of a reclaimed node are lost, and the operator reruns them.
# For that, the token needs the permission Actions: write.
# While there is no spot node, pods go to on-demand ones.
# The label is Karpenter's. GKE has cloud.google.com/gke-spot, and AKS kubernetes.azure.com/scalesetpriority.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: spot
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 100
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    scaleSet: {}
  rerun: {attempts: 2}
  fallback:
    after: 2m
    nodeSelector: {karpenter.sh/capacity-type: on-demand}
  podTemplateSpec:
    spec:
      nodeSelector: {karpenter.sh/capacity-type: spot}
      tolerations:
        - {key: spot, operator: Exists, effect: NoSchedule}
      containers:
        - name: runner
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
