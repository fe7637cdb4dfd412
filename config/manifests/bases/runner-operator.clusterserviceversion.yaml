apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: runner-operator.v0.0.0
  namespace: placeholder
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  annotations:
    capabilities: Seamless Upgrades
    categories: Integration & Delivery,Developer Tools
    containerImage: ghcr.io/runneroperator/runner-operator:v0.1.0
    description: Autoscaled pools of self-hosted GitHub Actions runners, from one resource.
    # That claim needs every image by digest, and a pinned runner image stops working within weeks.
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/proxy-aware: "true"
    olm.skipRange: <0.1.0
    operatorframework.io/suggested-namespace: runner-operator
    repository: https://github.com/runneroperator/runner-operator
    support: Community
spec:
  displayName: Runner Operator for GitHub Actions
  description: |
    Runs self-hosted GitHub Actions runners as pods. One `GithubActionRunner` describes a whole pool: where its
    runners register, how it scales and what its pods look like.

    - Scales from zero, by GitHub's scale sets, by webhooks and polling, or on a schedule.
    - Lets running jobs finish through rollouts, node drains and upgrades.
    - Adds Docker, a proxy or a private CA with one setting each.
    - Says in the pool's status why a job waits, and what to do.
    - Serves repositories, organizations and enterprises, on github.com and GitHub Enterprise Server.

    ### First pool

    Store a token that may manage the organization's self-hosted runners, in the namespace of the pool:

    ```
    kubectl create secret generic github --from-literal=token=YOUR_TOKEN
    ```

    Create the example pool there, with your own `organization`. Workflows reach it with `runs-on: ci`.

    ### Settings

    Set variables in the Subscription's `spec.config.env`: `GITHUB_V3_API_URL` for GitHub Enterprise Server,
    `GITHUB_APP_INTEGRATION_ID` and `GITHUB_APP_PRIVATE_KEY` for an App that all pools share, and `WEBHOOK_ADDR=:8082`
    with `GITHUB_WEBHOOK_SECRET` for webhooks. The
    [manual](https://github.com/runneroperator/runner-operator/blob/main/docs/install.md) lists them all.

    Whoever may create a pool may run any pod in its namespace. Delete the pools before you uninstall the operator,
    so that it can remove their runners from GitHub.
  icon:
    - mediatype: image/svg+xml
      base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHBhdGggZD0iTTMyIDJsMjYgMTV2MzBMMzIgNjIgNiA0N1YxN3oiIGZpbGw9IiMxZjRlOGMiLz48cGF0aCBkPSJNMTggMjJsMTAgMTAtMTAgMTBNMzQgMjJsMTAgMTAtMTAgMTAiIGZpbGw9Im5vbmUiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI2IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiLz48L3N2Zz4=
  keywords: [github, actions, runner, self-hosted, ci, autoscaling]
  links:
    - name: Source
      url: https://github.com/runneroperator/runner-operator
    - name: Manual
      url: https://github.com/runneroperator/runner-operator/tree/main/docs
  maintainers:
    - name: The runner-operator project
      email: maintainers@users.noreply.runneroperator.example
  provider:
    name: The runner-operator project
    url: https://github.com/runneroperator/runner-operator
  maturity: alpha
  minKubeVersion: 1.30.0
  version: 0.0.0
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: true}
    - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
  customresourcedefinitions:
    owned:
      - name: githubactionrunners.garo.tietoevry.com
        kind: GithubActionRunner
        version: v1alpha1
        displayName: Runner pool
        description: A pool of self-hosted GitHub Actions runners.
        resources:
          - {kind: Pod, version: v1, name: ""}
          - {kind: Secret, version: v1, name: ""}
          - {kind: PodDisruptionBudget, version: v1, name: ""}
        specDescriptors:
          - path: organization
            displayName: Organization
            description: The organization that the runners serve, or the owner of the repository.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: repository
            displayName: Repository
            description: Limits the runners to one repository. A bare name, without the owner.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: enterprise
            displayName: Enterprise
            description: The enterprise that the runners serve, instead of an organization.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: githubURL
            displayName: GitHub URL
            description: The web address of a GitHub Enterprise Server or ghe.com host.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: tokenRef
            displayName: Token
            description: A Secret key that holds a GitHub token.
          - path: tokenRef.name
            displayName: Secret
            description: The Secret that holds the token.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes:Secret
          - path: credentialsRef
            displayName: Credentials
            description: A Secret that holds a token or a GitHub App, instead of the token above.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: credentialsRef.name
            displayName: Secret
            description: The Secret that holds the credentials.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes:Secret
          - path: minRunners
            displayName: Minimum runners
            description: The least number of runners, busy or idle.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:number
          - path: maxRunners
            displayName: Maximum runners
            description: No pod is created while the pool has this many.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:number
          - path: ephemeral
            displayName: Ephemeral
            description: Gives each job a pod of its own.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
          - path: labels
            displayName: Labels
            description: What runs-on asks for. The default is the name of the pool.
          - path: runnerGroup
            displayName: Runner group
            description: The runner group to join.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: scaling
            displayName: Scaling
            description: The source of demand, spare runners and schedules.
          - path: scaling.idleWindow
            displayName: Idle window
            description: Makes the spare runners follow the jobs of this recent time, such as 30m, up to idleRunners.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: docker
            displayName: Docker
            description: Adds a privileged Docker daemon to each pod.
          - path: cache
            displayName: Cache
            description: Volumes that pass from pod to pod. Every job can read what the others wrote.
          - path: rolloutStrategy
            displayName: Rollout strategy
            description: With Canary, a new spec must bring one runner online first, and jobs run on the last proven spec until then.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:Rolling
              - urn:alm:descriptor:com.tectonic.ui:select:Canary
          - path: suspend
            displayName: Suspend
            description: Lets running jobs finish, then holds the pool at zero runners.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
          - path: kubernetesJobs
            displayName: Kubernetes jobs
            description: Runs container jobs as pods, with no privilege.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: runnerFrom
            displayName: Runner from
            description: An image of GitHub's runner. Each pod copies the runner from it, so the template's image needs only the tools.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
          - path: kubernetesJobs.resources
            displayName: Job resources
            description: The resources of a job's container, and of each container action.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
          - path: kubernetesJobs.securityContext
            displayName: Job security context
            description: The security context of each container in a job pod.
          - path: kubernetesJobs.podSecurityContext
            displayName: Job pod security context
            description: The security context of a job pod.
          - path: launch
            displayName: Launch
            description: How the runner container starts when the template gives no command.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:Auto
              - urn:alm:descriptor:com.tectonic.ui:select:Entrypoint
              - urn:alm:descriptor:com.tectonic.ui:select:Official
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: disruptionBudget
            displayName: Disruption budget
            description: Makes node drains wait for running jobs.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: registration
            displayName: Registration
            description: JIT, or Token for images that run config.sh themselves.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:JIT
              - urn:alm:descriptor:com.tectonic.ui:select:Token
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: proxy
            displayName: Proxy
            description: The proxy of the runner and of Docker.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: caBundleRef
            displayName: CA bundle
            description: A ConfigMap key with certificates to trust beside the public roots.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: podTemplateSpec
            displayName: Pod template
            description: Merged by name over the default pod. It may be partial.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: fallback
            displayName: Fallback
            description: Where pods go while no node fits the template's placement.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: rerun
            displayName: Rerun
            description: Runs jobs again that were lost to preemption, eviction or a dead node.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: minTtl
            displayName: Minimum age
            description: The least age of a pod before scale-down may remove it.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: deletionOrder
            displayName: Deletion order
            description: Which idle runner scale-down removes first.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:select:LeastRecent
              - urn:alm:descriptor:com.tectonic.ui:select:MostRecent
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: reconciliationPeriod
            displayName: Reconciliation period
            description: How often GitHub is read while nothing happens.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: drainTimeout
            displayName: Drain timeout
            description: How long a running job is waited for when its pod or pool is deleted.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
          - path: startTimeout
            displayName: Start timeout
            description: How long a scheduled pod may take to come online.
            x-descriptors:
              - urn:alm:descriptor:com.tectonic.ui:text
              - urn:alm:descriptor:com.tectonic.ui:advanced
        statusDescriptors:
          - path: desired
            displayName: Desired
            description: The number of runners that the pool should have.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: currentSize
            displayName: Current
            description: The number of pods that count against the maximum.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: ready
            displayName: Ready
            description: The number of runners that are online.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: busy
            displayName: Busy
            description: The number of runners that have a job.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: upToDate
            displayName: Up to date
            description: The number of pods made from the current spec.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: queuedJobs
            displayName: Queued jobs
            description: The number of jobs that wait for this pool.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: cache
            displayName: Cache
            description: The cache volumes by state, and the warm and cold starts.
          - path: activeSchedule
            displayName: Active schedule
            description: The schedule in force.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: runnerVersion
            displayName: Runner version
            description: The release of GitHub's runner that the current spec last started.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: placement
            displayName: Placement
            description: Whether new pods get the first choice of nodes or the fallback.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: fallbackRunners
            displayName: Fallback runners
            description: The number of pods that have the fallback placement.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: spares.desired
            displayName: Spare runners
            description: The number of spare runners that idleWindow asks for.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: capacity
            displayName: Capacity
            description: The number of jobs that a scale set with yieldAfter asks GitHub for.
            x-descriptors:
              - urn:alm:descriptor:text
          - path: conditions
            displayName: Conditions
            description: Whether the pool is ready, and why jobs wait.
            x-descriptors:
              - urn:alm:descriptor:io.kubernetes.conditions
