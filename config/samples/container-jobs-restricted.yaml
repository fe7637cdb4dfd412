# Container jobs in a namespace that enforces the "restricted" Pod Security level. It uses the account from
# container-jobs.yaml. Every container of a job runs as user 1001, so a step cannot install system packages.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: container-jobs-restricted
spec:
  organization: acme
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  scaling:
    scaleSet: {}
  kubernetesJobs:
    resources:
      requests: {cpu: "1", memory: 2Gi}
      limits: {memory: 2Gi}
    securityContext: &restricted
      runAsNonRoot: true
      runAsUser: 1001
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
  podTemplateSpec:
    spec:
      serviceAccountName: container-jobs
      containers:
        - name: runner
          securityContext: *restricted
          resources:
            requests: {cpu: 100m, memory: 512Mi}
