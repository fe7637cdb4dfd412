# A registry in the place of Docker Hub.
apiVersion: v1
kind: Pod
metadata:
  name: hub
  labels: {app: hub}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: registry
      image: localhost/e2e/dind:test
      command: [sh, -c, "echo '{version: 0.1, storage: {inmemory: {}}, http: {addr: \":5000\"}}' >/hub.yml && exec registry serve /hub.yml"]
      readinessProbe: {tcpSocket: {port: 5000}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata:
  name: hub
spec:
  selector: {app: hub}
  ports: [{port: 5000}]
