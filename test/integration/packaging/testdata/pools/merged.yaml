apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: "123", namespace: kube-public, labels: {team: web}}
spec:
  organization: acme
  minRunners: 0
  maxRunners: 10
  ephemeral: false
  labels: [web]
  scaling:
    queue: {}
    schedules: [{name: day, start: "0 8 * * *", duration: 10h, idleRunners: 0}]
  podTemplateSpec:
    spec:
      securityContext: {runAsUser: 1000680000}
      nodeSelector: {pool: ci}
      tolerations: []
      containers:
        - name: runner
          image: runner:1
          env:
            - {name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}
            - {name: C, value: c}
            - {name: D, value: ""}
          volumeMounts: [{name: cache, mountPath: /cache}, {name: cache, mountPath: /more}]
          resources: {requests: {cpu: 4, memory: 2Gi}}
        - {name: proxy, image: "proxy:1"}
      volumes: [{name: cache, persistentVolumeClaim: {claimName: cache}}, {name: tmp, emptyDir: {}}]
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: plain, namespace: default, labels: {team: platform}}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 10
  ephemeral: true
  labels: [linux, shared]
  scaling:
    scaleSet: {}
    schedules: [{name: day, start: "0 8 * * *", duration: 10h, idleRunners: 5}]
  podTemplateSpec:
    spec:
      securityContext: {runAsUser: 1000680000}
      nodeSelector: {pool: ci, disk: ssd}
      tolerations: [{key: ci, operator: Exists}]
      containers:
        - name: runner
          image: runner:1
          env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]
          volumeMounts: [{name: cache, mountPath: /cache}]
          resources: {requests: {cpu: 1, memory: 2Gi}}
      volumes: [{name: cache, emptyDir: {}}, {name: tmp, emptyDir: {}}]
