# What every pool starts from. It takes each field of a GithubActionRunner's spec, and these three:
#
#   enabled:  false leaves the pool out.
#   metadata: the pool's name, namespace, labels and annotations. The name defaults to the pool's key, and the
#             namespace to the release's.
#   runner:   short for the container named "runner" in podTemplateSpec.spec.containers.
defaults: {}

# The pools by name, each with the same fields as defaults, and merged over them. A null removes what defaults set.
# examples/sizes.yaml has five pools.
pools: {}
