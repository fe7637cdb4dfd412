# GitHub Enterprise Server behind a proxy and a private CA. The host must be the operator's own or be in its
# --github-hosts, and the operator takes its proxy from its own environment. The pool needs:
#   kubectl create configmap acme-ca --from-file=ca.crt
#   kubectl create secret generic proxy-login --from-literal=username=NAME --from-literal=password=URL_ENCODED
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: onprem
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    scaleSet: {}
  githubURL: https://git.acme.example
  docker: {}
  proxy:
    http: http://proxy.acme.example:3128
    https: http://proxy.acme.example:3128
    noProxy: [.svc, .cluster.local, 10.0.0.0/8]
    secretRef: {name: proxy-login}
  caBundleRef: {name: acme-ca, key: ca.crt}
