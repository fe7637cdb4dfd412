apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{.class}}
  labels: {e2e.example/class: {{.class}}}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
# The tests make the volumes' folders through this pod, which works on any cluster.
apiVersion: v1
kind: Pod
metadata: {name: disks}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: disks
      image: {{.image}}
      command: [sleep, "86400"]
      securityContext: {privileged: true, runAsUser: 0}
      volumeMounts: [{name: disks, mountPath: /disks, mountPropagation: Bidirectional}]
  volumes:
    - name: disks
      hostPath: {path: /var/lib/e2e-disks/{{.class}}, type: DirectoryOrCreate}
