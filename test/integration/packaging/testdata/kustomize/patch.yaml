apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: ci}
spec:
  scaling:
    schedules: [{name: day, idleRunners: 5}]
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          env: [{name: B, value: new}]
          resources: {requests: {cpu: "4"}}
      volumes: [{name: more, emptyDir: {}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns}
spec:
  template:
    spec:
      containers: [{name: dns, resources: {requests: {cpu: "1"}}}]
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  ports: [{port: 53, protocol: UDP, name: udp}]
