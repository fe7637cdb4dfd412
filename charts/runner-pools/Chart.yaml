apiVersion: v2
name: runner-pools
description: Pools of self-hosted GitHub Actions runners for runner-operator, with shared defaults
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.30.0-0"
home: https://github.com/runneroperator/runner-operator
sources:
  - https://github.com/runneroperator/runner-operator
keywords: [github, actions, runner, self-hosted, ci, autoscaling]
icon: data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHBhdGggZD0iTTMyIDJsMjYgMTV2MzBMMzIgNjIgNiA0N1YxN3oiIGZpbGw9IiMxZjRlOGMiLz48cGF0aCBkPSJNMTggMjJsMTAgMTAtMTAgMTBNMzQgMjJsMTAgMTAtMTAgMTAiIGZpbGw9Im5vbmUiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI2IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiLz48L3N2Zz4=
