defaults:
  metadata: {labels: {team: platform}}
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 10
  ephemeral: true
  labels: [linux, shared]
  scaling:
    scaleSet: {}
    schedules: [{name: day, start: "0 8 * * *", duration: 10h, idleRunners: 5}]
  runner:
    image: runner:1
    env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]
    volumeMounts: [{name: cache, mountPath: /cache}]
    resources: {requests: {cpu: 1, memory: 2Gi}}
  podTemplateSpec:
    spec:
      securityContext: {runAsUser: 1000680000}
      nodeSelector: {pool: ci, disk: ssd}
      tolerations: [{key: ci, operator: Exists}]
      volumes: [{name: cache, emptyDir: {}}, {name: tmp, emptyDir: {}}]

# Pools render in the order of their keys, so the last shows that the first left the defaults alone.
pools:
  changed:
    metadata: {name: "123", namespace: kube-public, labels: {team: web}}
    tokenRef: null
    minRunners: 0
    ephemeral: false
    labels: [web]
    scaling:
      scaleSet: null
      queue: {}
      schedules: [{name: day, idleRunners: 0}]
    podTemplateSpec:
      spec:
        nodeSelector: {disk: null}
        tolerations: []
        containers:
          - {name: proxy, image: "proxy:1"}
          - name: runner
            env:
              - {name: D, value: ""}
              - {name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}
              - {name: B, $patch: delete}
            volumeMounts: [{name: cache, mountPath: /more}]
            resources: {requests: {cpu: 4}}
        volumes: [{name: cache, persistentVolumeClaim: {claimName: cache}}]
  disabled: {enabled: false}
  plain: {}
