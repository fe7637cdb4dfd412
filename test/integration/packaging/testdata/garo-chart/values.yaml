image: {repository: quay.io/evryfs/github-actions-runner-operator, tag: v0.11.1}
