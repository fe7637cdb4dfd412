apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "garo.tietoevry.com/v1alpha1",
          "kind": "GithubActionRunner",
          "metadata": {
            "name": "ci"
          },
          "spec": {
            "ephemeral": true,
            "maxRunners": 50,
            "minRunners": 0,
            "organization": "acme",
            "podTemplateSpec": {
              "spec": {
                "containers": [
                  {
                    "name": "runner",
                    "resources": {
                      "requests": {
                        "cpu": "500m",
                        "memory": "1Gi"
                      }
                    }
                  }
                ]
              }
            },
            "scaling": {
              "scaleSet": {}
            },
            "tokenRef": {
              "key": "token",
              "name": "github"
            }
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: Integration & Delivery,Developer Tools
    containerImage: ghcr.io/runneroperator/runner-operator:v0.1.0
    createdAt: "1970-01-01T00:00:00Z"
    description: Autoscaled pools of self-hosted GitHub Actions runners, from one
      resource.
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/proxy-aware: "true"
    olm.skipRange: <0.1.0
    operatorframework.io/suggested-namespace: runner-operator
    operators.operatorframework.io/builder: operator-sdk-v1.42.0
    operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
    repository: https://github.com/runneroperator/runner-operator
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: runner-operator.v0.1.0
  namespace: placeholder
spec:
  apiservicedefinitions: {}
  customresourcedefinitions:
    owned:
    - description: A pool of self-hosted GitHub Actions runners.
      displayName: Runner pool
      kind: GithubActionRunner
      name: githubactionrunners.garo.tietoevry.com
      resources:
      - kind: Pod
        name: ""
        version: v1
      - kind: Secret
        name: ""
        version: v1
      - kind: PodDisruptionBudget
        name: ""
        version: v1
      specDescriptors:
      - description: The organization that the runners serve, or the owner of the
          repository.
        displayName: Organization
        path: organization
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Limits the runners to one repository. A bare name, without the
          owner.
        displayName: Repository
        path: repository
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The enterprise that the runners serve, instead of an organization.
        displayName: Enterprise
        path: enterprise
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The web address of a GitHub Enterprise Server or ghe.com host.
        displayName: GitHub URL
        path: githubURL
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: A Secret key that holds a GitHub token.
        displayName: Token
        path: tokenRef
      - description: The Secret that holds the token.
        displayName: Secret
        path: tokenRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: A Secret that holds a token or a GitHub App, instead of the token
          above.
        displayName: Credentials
        path: credentialsRef
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The Secret that holds the credentials.
        displayName: Secret
        path: credentialsRef.name
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: The least number of runners, busy or idle.
        displayName: Minimum runners
        path: minRunners
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: No pod is created while the pool has this many.
        displayName: Maximum runners
        path: maxRunners
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Gives each job a pod of its own.
        displayName: Ephemeral
        path: ephemeral
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: What runs-on asks for. The default is the name of the pool.
        displayName: Labels
        path: labels
      - description: The runner group to join.
        displayName: Runner group
        path: runnerGroup
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The source of demand, spare runners and schedules.
        displayName: Scaling
        path: scaling
      - description: Makes the spare runners follow the jobs of this recent time,
          such as 30m, up to idleRunners.
        displayName: Idle window
        path: scaling.idleWindow
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Adds a privileged Docker daemon to each pod.
        displayName: Docker
        path: docker
      - description: Volumes that pass from pod to pod. Every job can read what the
          others wrote.
        displayName: Cache
        path: cache
      - description: With Canary, a new spec must bring one runner online first, and
          jobs run on the last proven spec until then.
        displayName: Rollout strategy
        path: rolloutStrategy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Rolling
        - urn:alm:descriptor:com.tectonic.ui:select:Canary
      - description: Lets running jobs finish, then holds the pool at zero runners.
        displayName: Suspend
        path: suspend
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Runs container jobs as pods, with no privilege.
        displayName: Kubernetes jobs
        path: kubernetesJobs
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: An image of GitHub's runner. Each pod copies the runner from
          it, so the template's image needs only the tools.
        displayName: Runner from
        path: runnerFrom
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The resources of a job's container, and of each container action.
        displayName: Job resources
        path: kubernetesJobs.resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
      - description: The security context of each container in a job pod.
        displayName: Job security context
        path: kubernetesJobs.securityContext
      - description: The security context of a job pod.
        displayName: Job pod security context
        path: kubernetesJobs.podSecurityContext
      - description: How the runner container starts when the template gives no command.
        displayName: Launch
        path: launch
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Auto
        - urn:alm:descriptor:com.tectonic.ui:select:Entrypoint
        - urn:alm:descriptor:com.tectonic.ui:select:Official
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Makes node drains wait for running jobs.
        displayName: Disruption budget
        path: disruptionBudget
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: JIT, or Token for images that run config.sh themselves.
        displayName: Registration
        path: registration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:JIT
        - urn:alm:descriptor:com.tectonic.ui:select:Token
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The proxy of the runner and of Docker.
        displayName: Proxy
        path: proxy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: A ConfigMap key with certificates to trust beside the public
          roots.
        displayName: CA bundle
        path: caBundleRef
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Merged by name over the default pod. It may be partial.
        displayName: Pod template
        path: podTemplateSpec
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Where pods go while no node fits the template's placement.
        displayName: Fallback
        path: fallback
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Runs jobs again that were lost to preemption, eviction or a dead
          node.
        displayName: Rerun
        path: rerun
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The least age of a pod before scale-down may remove it.
        displayName: Minimum age
        path: minTtl
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Which idle runner scale-down removes first.
        displayName: Deletion order
        path: deletionOrder
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:LeastRecent
        - urn:alm:descriptor:com.tectonic.ui:select:MostRecent
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How often GitHub is read while nothing happens.
        displayName: Reconciliation period
        path: reconciliationPeriod
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How long a running job is waited for when its pod or pool is
          deleted.
        displayName: Drain timeout
        path: drainTimeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How long a scheduled pod may take to come online.
        displayName: Start timeout
        path: startTimeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: The number of runners that the pool should have.
        displayName: Desired
        path: desired
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of pods that count against the maximum.
        displayName: Current
        path: currentSize
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of runners that are online.
        displayName: Ready
        path: ready
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of runners that have a job.
        displayName: Busy
        path: busy
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of pods made from the current spec.
        displayName: Up to date
        path: upToDate
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of jobs that wait for this pool.
        displayName: Queued jobs
        path: queuedJobs
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The cache volumes by state, and the warm and cold starts.
        displayName: Cache
        path: cache
      - description: The schedule in force.
        displayName: Active schedule
        path: activeSchedule
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The release of GitHub's runner that the current spec last started.
        displayName: Runner version
        path: runnerVersion
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Whether new pods get the first choice of nodes or the fallback.
        displayName: Placement
        path: placement
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of pods that have the fallback placement.
        displayName: Fallback runners
        path: fallbackRunners
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of spare runners that idleWindow asks for.
        displayName: Spare runners
        path: spares.desired
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The number of jobs that a scale set with yieldAfter asks GitHub
          for.
        displayName: Capacity
        path: capacity
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Whether the pool is ready, and why jobs wait.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1alpha1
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
  displayName: Runner Operator for GitHub Actions
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHBhdGggZD0iTTMyIDJsMjYgMTV2MzBMMzIgNjIgNiA0N1YxN3oiIGZpbGw9IiMxZjRlOGMiLz48cGF0aCBkPSJNMTggMjJsMTAgMTAtMTAgMTBNMzQgMjJsMTAgMTAtMTAgMTAiIGZpbGw9Im5vbmUiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI2IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiLz48L3N2Zz4=
    mediatype: image/svg+xml
  install:
    spec:
      deployments:
      - label:
          app.kubernetes.io/name: runner-operator
        name: runner-operator
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/name: runner-operator
          strategy: {}
          template:
            metadata:
              labels:
                app.kubernetes.io/name: runner-operator
            spec:
              containers:
              - command:
                - /manager
                env:
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                - name: RELATED_IMAGE_RUNNER
                  value: ghcr.io/actions/actions-runner:latest
                - name: RELATED_IMAGE_DOCKER
                  value: docker.io/library/docker:dind
                - name: ENABLE_LEADER_ELECTION
                  value: "true"
                - name: POD_IP
                  valueFrom:
                    fieldRef:
                      fieldPath: status.podIP
                image: ghcr.io/runneroperator/runner-operator:v0.1.0
                imagePullPolicy: IfNotPresent
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: health
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 8080
                  name: metrics
                - containerPort: 8081
                  name: health
                - containerPort: 8082
                  name: webhook
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 5
                  timeoutSeconds: 5
                resources:
                  requests:
                    cpu: 50m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              nodeSelector:
                kubernetes.io/os: linux
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: runner-operator
      permissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
          - get
          - update
        - apiGroups:
          - ""
          resources:
          - configmaps
          - secrets
          verbs:
          - create
          - delete
          - get
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - ""
          resources:
          - persistentvolumeclaims
          verbs:
          - create
          - delete
          - list
          - patch
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - serviceaccounts
          verbs:
          - get
        - apiGroups:
          - apps
          resources:
          - controllerrevisions
          verbs:
          - create
          - delete
          - list
        - apiGroups:
          - authorization.k8s.io
          resources:
          - localsubjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - batch
          resources:
          - jobs
          verbs:
          - delete
          - list
        - apiGroups:
          - garo.tietoevry.com
          resources:
          - githubactionrunners
          verbs:
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - garo.tietoevry.com
          resources:
          - githubactionrunners/finalizers
          verbs:
          - update
        - apiGroups:
          - garo.tietoevry.com
          resources:
          - githubactionrunners/status
          verbs:
          - patch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - create
          - delete
          - get
          - update
        serviceAccountName: runner-operator
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - github
  - actions
  - runner
  - self-hosted
  - ci
  - autoscaling
  links:
  - name: Source
    url: https://github.com/runneroperator/runner-operator
  - name: Manual
    url: https://github.com/runneroperator/runner-operator/tree/main/docs
  maintainers:
  - email: maintainers@users.noreply.runneroperator.example
    name: The runner-operator project
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: The runner-operator project
    url: https://github.com/runneroperator/runner-operator
  relatedImages:
  - image: ghcr.io/runneroperator/runner-operator:v0.1.0
    name: manager
  - image: ghcr.io/actions/actions-runner:latest
    name: runner
  - image: docker.io/library/docker:dind
    name: docker
  version: 0.1.0
