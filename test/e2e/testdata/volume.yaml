apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{.name}}
  labels: {e2e.example/class: {{.class}}}
spec:
  storageClassName: {{.class}}
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/e2e-disks/{{.class}}/{{.name}}}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: e2e.example/{{.name}}, operator: Exists}]
