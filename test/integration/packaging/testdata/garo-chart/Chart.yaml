# A fake of GARO's chart, with what matters to an upgrade: names, selector, strategy and the App's Secret.
apiVersion: v2
name: github-actions-runner-operator
version: 2.8.1
