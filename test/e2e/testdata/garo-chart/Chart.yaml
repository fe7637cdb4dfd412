# A fake of GARO's chart, with its names, permissions, arguments and probes.
apiVersion: v2
name: github-actions-runner-operator
version: 2.8.1
