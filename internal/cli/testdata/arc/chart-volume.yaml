# Must happen: convert | render gives a pod that the API server accepts, with the 4Gi claim as the volume "work".
# The chart supplies that volume to a template that mounts it.
githubConfigUrl: https://github.com/acme
githubConfigSecret: github
runnerScaleSetName: hooks
maxRunners: 6
containerMode:
  type: kubernetes
  kubernetesModeWorkVolumeClaim:
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: 4Gi}}
template:
  spec:
    containers:
      - name: runner
        image: ghcr.io/actions/actions-runner:latest
        command: [/home/runner/run.sh]
        volumeMounts: [{name: work, mountPath: /home/runner/_work}]
