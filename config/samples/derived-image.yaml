# Long-lived runners from an image that is built on GitHub's. Such an image has no entrypoint, so the operator's script
# registers and starts the runner.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: derived-image
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  maxRunners: 4
  launch: Official
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          image: registry.acme.example/ci/runner-with-tools:1
          resources:
            requests: {cpu: "2", memory: 4Gi}
