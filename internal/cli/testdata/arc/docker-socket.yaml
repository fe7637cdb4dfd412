# Must happen: after convert | render, the runner container has Docker's socket at /var/run/docker.sock, as under ARC,
# for tools that ignore DOCKER_HOST. At the least convert warns that it moved.
githubConfigUrl: https://github.com/acme
githubConfigSecret: github
runnerScaleSetName: docker
maxRunners: 5
containerMode: {type: dind}
