apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: ci}
spec:
  organization: acme
  maxRunners: 10
  scaling:
    schedules: [{name: day, start: "0 8 * * *", duration: 10h}]
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          image: runner:1
          env: [{name: A, value: a}, {name: B, value: b}]
        - {name: proxy, image: "proxy:1"}
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns}
spec:
  template:
    spec:
      containers:
        - name: dns
          image: dns:1
          ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: dns}
