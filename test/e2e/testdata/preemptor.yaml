# A pod of higher priority that needs the node's only slot.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{.Name}}
value: 1000
---
apiVersion: v1
kind: Pod
metadata:
  name: preemptor
spec:
  priorityClassName: {{.Name}}
  containers:
    - name: preemptor
      image: localhost/e2e/pause:test
      resources:
        limits: {"{{.Slot}}": 1}
