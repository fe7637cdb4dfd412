# Must happen: convert | render gives a runner container with these args and NO command, as under ARC: the image's own
# entrypoint starts a virtual machine, and the image has no /home/runner.
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata: {name: vm-large, namespace: ci}
spec:
  githubConfigUrl: https://github.com/acme
  githubConfigSecret: github
  maxRunners: 8
  template:
    spec:
      containers:
        - name: runner
          image: registry.acme.example/vm-launcher:3
          args: [--cores=8, --zone=north]
