# Must happen: ARC's proxy Secret keeps working when its password is "a/b#c", or convert warns that it must now be
# stored URL-encoded. ARC encodes it; the pool pastes it into the URL.
githubConfigUrl: https://github.com/acme
githubConfigSecret: github
runnerScaleSetName: inside
maxRunners: 5
proxy:
  https: {url: "http://proxy.acme.example:3128", credentialSecretRef: proxy-login}
