name: Bug report
description: The operator or one of its commands misbehaves, or GitHub does not behave as it assumes.
body:
  - type: textarea
    id: problem
    attributes:
      label: What happened, and what did you expect?
    validations:
      required: true
  - type: input
    id: versions
    attributes:
      label: Versions
      description: Of the operator and Kubernetes, and of GitHub Enterprise Server if you use it.
    validations:
      required: true
  - type: textarea
    id: verify
    attributes:
      label: How your GitHub behaves
      description: >-
        Paste the file that `kubectl gar verify POOL -n NAMESPACE -o json > verify.json` writes. It holds no secret and
        no private name. Add `--with-job` if jobs wait or are counted wrongly. The command creates and removes a
        temporary scale set, and asks first. docs/verify.md explains it.
      render: json
  - type: textarea
    id: pool
    attributes:
      label: The pool and its state
      description: >-
        The pool's manifest, and the output of `kubectl gar doctor POOL -n NAMESPACE`. These do name your organization
        and repositories, so remove what you do not want to publish.
      render: text
