# Must happen: these values of ARC's gha-runner-scale-set-experimental chart become the pool "builds" with docker: {},
# or the error names that chart and says to convert its AutoscalingRunnerSet.
auth: {url: "https://github.com/acme", secretName: github}
scaleset: {name: builds, maxRunners: 5}
runner: {mode: dind}
