# What the operator of commit d877f2d made of pools.yaml. To capture it again:
#   go test ./test/integration/upgrade -run FromTheReleased -update
- budget:
    metadata:
      creationTimestamp: "2026-12-26T08:59:17Z"
      generation: 1
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-garo-template
      name: acme-platform-integration-tests-linux-medium-garo-template-busy
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-garo-template
        uid: 51f6962c-b4d2-4def-ab8c-b55258de05ba
      uid: a74013ea-5cb4-4513-898e-3c68f11fd484
    spec:
      minAvailable: 3
      selector:
        matchLabels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-garo-template
    status:
      currentHealthy: 0
      desiredHealthy: 0
      disruptionsAllowed: 0
      expectedPods: 0
  busy:
    labels:
    - self-hosted
    - Linux
    - X64
    - garo
    pod:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          garo.tietoevry.com/registration: Token
          garo.tietoevry.com/template-hash: v1-e820bc5368a6a732
          karpenter.sh/do-not-disrupt: "true"
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 1
        labels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-garo-template
        name: acme-platform-integration-tests-linux-medium-ga-b0a5ed43-xgc2zq
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-garo-template
          uid: 51f6962c-b4d2-4def-ab8c-b55258de05ba
        uid: a0bef569-05b2-4767-a945-de2f787dcfb3
      spec:
        containers:
        - env:
          - name: GH_ORG
            value: acme
          - name: ACTIONS_RUNNER_INPUT_LABELS
            value: garo
          - name: RUNNER_LABELS
            value: $(ACTIONS_RUNNER_INPUT_LABELS)
          envFrom:
          - secretRef:
              name: acme-platform-integration-tests-linux-medium-garo-template-regtoken
          image: quay.io/evryfs/github-actions-runner:master
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            name: kube-api-access-nchkh
            readOnly: true
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - name: kube-api-access-nchkh
          projected:
            defaultMode: 420
            sources:
            - serviceAccountToken:
                expirationSeconds: 3607
                path: token
            - configMap:
                items:
                - key: ca.crt
                  path: ca.crt
                name: kube-root-ca.crt
            - downwardAPI:
                items:
                - fieldRef:
                    apiVersion: v1
                    fieldPath: metadata.namespace
                  path: namespace
      status: {}
  idle:
    labels:
    - self-hosted
    - Linux
    - X64
    - garo
    pod:
      metadata:
        annotations:
          garo.tietoevry.com/registration: Token
          garo.tietoevry.com/template-hash: v1-e820bc5368a6a732
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 1
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-garo-template
        name: acme-platform-integration-tests-linux-medium-ga-b0a5ed43-v5twdg
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-garo-template
          uid: 51f6962c-b4d2-4def-ab8c-b55258de05ba
        uid: d0fbb165-ee89-435b-b643-de79203f2f72
      spec:
        containers:
        - env:
          - name: GH_ORG
            value: acme
          - name: ACTIONS_RUNNER_INPUT_LABELS
            value: garo
          - name: RUNNER_LABELS
            value: $(ACTIONS_RUNNER_INPUT_LABELS)
          envFrom:
          - secretRef:
              name: acme-platform-integration-tests-linux-medium-garo-template-regtoken
          image: quay.io/evryfs/github-actions-runner:master
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            name: kube-api-access-tmm8z
            readOnly: true
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - name: kube-api-access-tmm8z
          projected:
            defaultMode: 420
            sources:
            - serviceAccountToken:
                expirationSeconds: 3607
                path: token
            - configMap:
                items:
                - key: ca.crt
                  path: ca.crt
                name: kube-root-ca.crt
            - downwardAPI:
                items:
                - fieldRef:
                    apiVersion: v1
                    fieldPath: metadata.namespace
                  path: namespace
      status: {}
  pool:
    apiVersion: garo.tietoevry.com/v1alpha1
    kind: GithubActionRunner
    metadata:
      creationTimestamp: "2026-12-26T08:59:15Z"
      finalizers:
      - garo.tietoevry.com/pool-cleanup
      generation: 1
      name: acme-platform-integration-tests-linux-medium-garo-template
      uid: 51f6962c-b4d2-4def-ab8c-b55258de05ba
    spec:
      deletionOrder: LeastRecent
      drainTimeout: 1h
      labels:
      - garo
      maxRunners: 3
      minRunners: 2
      minTtl: 0m
      organization: acme
      podTemplateSpec:
        spec:
          containers:
          - env:
            - name: GH_ORG
              value: acme
            - name: ACTIONS_RUNNER_INPUT_LABELS
              value: garo
            envFrom:
            - secretRef:
                name: acme-platform-integration-tests-linux-medium-garo-template-regtoken
            image: quay.io/evryfs/github-actions-runner:master
            name: runner
            resources: {}
      reconciliationPeriod: 1s
      startTimeout: 10m
      tokenRef:
        key: token
        name: github
    status:
      busy: 1
      conditions:
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool serves jobs.
        observedGeneration: 1
        reason: Available
        status: "True"
        type: Ready
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool has the runners that it should.
        observedGeneration: 1
        reason: Settled
        status: "False"
        type: Progressing
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: Nothing holds the pool back.
        observedGeneration: 1
        reason: NotLimited
        status: "False"
        type: ScalingLimited
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: ""
        observedGeneration: 1
        reason: LastReconcileCycleSucceded
        status: "True"
        type: ReconcileSuccess
      currentSize: 2
      desired: 2
      observedGeneration: 1
      queuedJobs: 0
      ready: 2
      upToDate: 2
  token:
    data:
      RUNNER_TOKEN: ""
    metadata:
      annotations:
        garo.tietoevry.com/expiryTimestamp: "1798279155"
      creationTimestamp: "2026-12-26T08:59:15Z"
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-garo-template
      name: acme-platform-integration-tests-linux-medium-garo-template-regtoken
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-garo-template
        uid: 51f6962c-b4d2-4def-ab8c-b55258de05ba
      uid: 91680fc6-7887-4480-90e5-bddf88d92a00
    type: Opaque
- budget:
    metadata:
      creationTimestamp: "2026-12-26T08:59:17Z"
      generation: 1
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-jit-with-docker
      name: acme-platform-integration-tests-linux-medium-jit-with-docker-busy
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-jit-with-docker
        uid: 3ce63f30-52a7-4c83-9dc4-257af1850171
      uid: cd9ef173-b9c4-4d22-b1e2-a9b6957909fd
    spec:
      minAvailable: 3
      selector:
        matchLabels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-jit-with-docker
    status:
      currentHealthy: 0
      desiredHealthy: 0
      disruptionsAllowed: 0
      expectedPods: 0
  busy:
    jitConfig:
      data:
        jitconfig: ""
      metadata:
        creationTimestamp: "2026-12-26T08:59:15Z"
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-jit-with-docker
        name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xxd56z
        ownerReferences:
        - apiVersion: v1
          controller: true
          kind: Pod
          name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xxd56z
          uid: 67e98cbe-a0ef-459e-962c-f730eab19b24
        uid: 9276e58d-6149-4059-907e-1ad8adaa2f57
      type: Opaque
    labels:
    - self-hosted
    - linux
    - docker
    pod:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          garo.tietoevry.com/registration: JIT
          garo.tietoevry.com/runner-id: "109"
          garo.tietoevry.com/template-hash: v1-fa48b96f63291244
          karpenter.sh/do-not-disrupt: "true"
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 2
        labels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-jit-with-docker
          team: platform
        name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xxd56z
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-jit-with-docker
          uid: 3ce63f30-52a7-4c83-9dc4-257af1850171
        uid: 67e98cbe-a0ef-459e-962c-f730eab19b24
      spec:
        automountServiceAccountToken: false
        containers:
        - command:
          - /home/runner/run.sh
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: ACTIONS_RUNNER_INPUT_JITCONFIG
            valueFrom:
              secretKeyRef:
                key: jitconfig
                name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xxd56z
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: DOCKER_HOST
            value: unix:///run/docker-socket/docker.sock
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /run/docker-socket
            name: docker-socket
          - mountPath: /home/runner/_work
            name: work
        - image: exporter
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  beat=/dev/shm/runner-draining
                  last=
                  still=0
                  sleep 3
                  while [ -e "$beat" ] && [ "$still" -lt 30 ]; do
                    { read -r count <"$beat"; } 2>/dev/null
                    if [ "$count" = "$last" ]; then still=$((still + 1)); else still=0; fi
                    last=$count
                    sleep 1
                  done
                - wait-for-runner
          name: exporter
          ports:
          - containerPort: 9100
            protocol: TCP
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        initContainers:
        - command:
          - /bin/sh
          - -ec
          - |
            if [ -d "$EXTERNALS" ]; then cp -R "$EXTERNALS/." /setup/externals/; fi
          env:
          - name: EXTERNALS
            value: /home/runner/externals
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          name: runner-setup
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /setup/externals
            name: docker-externals
        - args:
          - dockerd
          - --host=unix:///run/docker-socket/docker.sock
          - --host=unix:///var/run/docker.sock
          - --group=123
          image: docker.io/library/docker:dind
          imagePullPolicy: IfNotPresent
          name: docker
          resources: {}
          restartPolicy: Always
          securityContext:
            privileged: true
          startupProbe:
            exec:
              command:
              - docker
              - --host=unix:///run/docker-socket/docker.sock
              - version
            failureThreshold: 120
            periodSeconds: 1
            successThreshold: 1
            timeoutSeconds: 10
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /var/lib/docker
            name: docker-storage
          - mountPath: /run/docker-socket
            name: docker-socket
          - mountPath: /home/runner/_work
            name: work
          - mountPath: /home/runner/externals
            name: docker-externals
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext:
          supplementalGroups:
          - 123
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - emptyDir: {}
          name: docker-storage
        - emptyDir: {}
          name: docker-socket
        - emptyDir: {}
          name: work
        - emptyDir: {}
          name: docker-externals
      status: {}
  idle:
    jitConfig:
      data:
        jitconfig: ""
      metadata:
        creationTimestamp: "2026-12-26T08:59:15Z"
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-jit-with-docker
        name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xtlwhj
        ownerReferences:
        - apiVersion: v1
          controller: true
          kind: Pod
          name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xtlwhj
          uid: 71a79f38-7d72-4e4f-b3b2-d68e6ce9fc1b
        uid: 1aeb188d-d3c2-4800-82e6-4a3415f481ab
      type: Opaque
    labels:
    - self-hosted
    - linux
    - docker
    pod:
      metadata:
        annotations:
          garo.tietoevry.com/registration: JIT
          garo.tietoevry.com/runner-id: "105"
          garo.tietoevry.com/template-hash: v1-fa48b96f63291244
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 2
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-jit-with-docker
          team: platform
        name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xtlwhj
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-jit-with-docker
          uid: 3ce63f30-52a7-4c83-9dc4-257af1850171
        uid: 71a79f38-7d72-4e4f-b3b2-d68e6ce9fc1b
      spec:
        automountServiceAccountToken: false
        containers:
        - command:
          - /home/runner/run.sh
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: ACTIONS_RUNNER_INPUT_JITCONFIG
            valueFrom:
              secretKeyRef:
                key: jitconfig
                name: acme-platform-integration-tests-linux-medium-ji-3ce08a6b-xtlwhj
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: DOCKER_HOST
            value: unix:///run/docker-socket/docker.sock
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /run/docker-socket
            name: docker-socket
          - mountPath: /home/runner/_work
            name: work
        - image: exporter
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  beat=/dev/shm/runner-draining
                  last=
                  still=0
                  sleep 3
                  while [ -e "$beat" ] && [ "$still" -lt 30 ]; do
                    { read -r count <"$beat"; } 2>/dev/null
                    if [ "$count" = "$last" ]; then still=$((still + 1)); else still=0; fi
                    last=$count
                    sleep 1
                  done
                - wait-for-runner
          name: exporter
          ports:
          - containerPort: 9100
            protocol: TCP
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        initContainers:
        - command:
          - /bin/sh
          - -ec
          - |
            if [ -d "$EXTERNALS" ]; then cp -R "$EXTERNALS/." /setup/externals/; fi
          env:
          - name: EXTERNALS
            value: /home/runner/externals
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          name: runner-setup
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /setup/externals
            name: docker-externals
        - args:
          - dockerd
          - --host=unix:///run/docker-socket/docker.sock
          - --host=unix:///var/run/docker.sock
          - --group=123
          image: docker.io/library/docker:dind
          imagePullPolicy: IfNotPresent
          name: docker
          resources: {}
          restartPolicy: Always
          securityContext:
            privileged: true
          startupProbe:
            exec:
              command:
              - docker
              - --host=unix:///run/docker-socket/docker.sock
              - version
            failureThreshold: 120
            periodSeconds: 1
            successThreshold: 1
            timeoutSeconds: 10
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /var/lib/docker
            name: docker-storage
          - mountPath: /run/docker-socket
            name: docker-socket
          - mountPath: /home/runner/_work
            name: work
          - mountPath: /home/runner/externals
            name: docker-externals
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext:
          supplementalGroups:
          - 123
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - emptyDir: {}
          name: docker-storage
        - emptyDir: {}
          name: docker-socket
        - emptyDir: {}
          name: work
        - emptyDir: {}
          name: docker-externals
      status: {}
  pool:
    apiVersion: garo.tietoevry.com/v1alpha1
    kind: GithubActionRunner
    metadata:
      creationTimestamp: "2026-12-26T08:59:15Z"
      finalizers:
      - garo.tietoevry.com/pool-cleanup
      generation: 1
      name: acme-platform-integration-tests-linux-medium-jit-with-docker
      uid: 3ce63f30-52a7-4c83-9dc4-257af1850171
    spec:
      deletionOrder: LeastRecent
      docker: {}
      drainTimeout: 1h
      ephemeral: true
      labels:
      - docker
      maxRunners: 3
      minRunners: 2
      minTtl: 0m
      organization: acme
      podTemplateSpec:
        metadata:
          labels:
            team: platform
        spec:
          containers:
          - name: runner
            resources:
              requests:
                cpu: 500m
                memory: 1Gi
          - image: exporter
            name: exporter
            ports:
            - containerPort: 9100
            resources: {}
      reconciliationPeriod: 1s
      startTimeout: 10m
      tokenRef:
        key: token
        name: github
    status:
      busy: 1
      conditions:
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool serves jobs.
        observedGeneration: 1
        reason: Available
        status: "True"
        type: Ready
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool has the runners that it should.
        observedGeneration: 1
        reason: Settled
        status: "False"
        type: Progressing
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: Nothing holds the pool back.
        observedGeneration: 1
        reason: NotLimited
        status: "False"
        type: ScalingLimited
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: ""
        observedGeneration: 1
        reason: LastReconcileCycleSucceded
        status: "True"
        type: ReconcileSuccess
      currentSize: 2
      desired: 2
      observedGeneration: 1
      queuedJobs: 0
      ready: 2
      upToDate: 2
- budget:
    metadata:
      creationTimestamp: "2026-12-26T08:59:17Z"
      generation: 1
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-long.lived-runners
      name: acme-platform-integration-tests-linux-medium-long.lived-runners-busy
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-long.lived-runners
        uid: de707e9f-464a-45a7-966a-631c0d4a009c
      uid: d531a609-7392-483f-be4b-2daaf8141639
    spec:
      minAvailable: 3
      selector:
        matchLabels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-long.lived-runners
    status:
      currentHealthy: 0
      desiredHealthy: 0
      disruptionsAllowed: 0
      expectedPods: 0
  busy:
    labels:
    - self-hosted
    - Linux
    - X64
    - long-lived
    pod:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          garo.tietoevry.com/registration: Token
          garo.tietoevry.com/template-hash: v1-05094f52fc91f249
          karpenter.sh/do-not-disrupt: "true"
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 1
        labels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-long.lived-runners
        name: acme-platform-integration-tests-linux-medium-lo-e62ad467-k9cbns
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-long.lived-runners
          uid: de707e9f-464a-45a7-966a-631c0d4a009c
        uid: 4938c71a-a4ca-4457-a290-a7ba9d5fa44d
      spec:
        automountServiceAccountToken: false
        containers:
        - command:
          - /bin/bash
          - -c
          - |
            set -e
            trap 'exit 143' TERM INT
            cd /home/runner
            rm -f .runner .runner_migrated .credentials .credentials_rsaparams
            ./config.sh --unattended
            unset RUNNER_TOKEN ACTIONS_RUNNER_INPUT_TOKEN
            exec ./run.sh "$@"
          - runner
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_INPUT_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: RUNNER_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-long.lived-runners-regtoken
          - name: ACTIONS_RUNNER_INPUT_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-long.lived-runners-regtoken
          - name: ACTIONS_RUNNER_INPUT_UNATTENDED
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_REPLACE
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_URL
            value: http://github.invalid/acme
          - name: RUNNER_LABELS
            value: long-lived
          - name: ACTIONS_RUNNER_INPUT_LABELS
            value: long-lived
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: OnFailure
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
      status: {}
  idle:
    labels:
    - self-hosted
    - Linux
    - X64
    - long-lived
    pod:
      metadata:
        annotations:
          garo.tietoevry.com/registration: Token
          garo.tietoevry.com/template-hash: v1-05094f52fc91f249
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 1
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-long.lived-runners
        name: acme-platform-integration-tests-linux-medium-lo-e62ad467-dbdkdb
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-long.lived-runners
          uid: de707e9f-464a-45a7-966a-631c0d4a009c
        uid: 64d4f367-1007-4922-9011-0f996dc39c7d
      spec:
        automountServiceAccountToken: false
        containers:
        - command:
          - /bin/bash
          - -c
          - |
            set -e
            trap 'exit 143' TERM INT
            cd /home/runner
            rm -f .runner .runner_migrated .credentials .credentials_rsaparams
            ./config.sh --unattended
            unset RUNNER_TOKEN ACTIONS_RUNNER_INPUT_TOKEN
            exec ./run.sh "$@"
          - runner
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_INPUT_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: RUNNER_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-long.lived-runners-regtoken
          - name: ACTIONS_RUNNER_INPUT_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-long.lived-runners-regtoken
          - name: ACTIONS_RUNNER_INPUT_UNATTENDED
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_REPLACE
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_URL
            value: http://github.invalid/acme
          - name: RUNNER_LABELS
            value: long-lived
          - name: ACTIONS_RUNNER_INPUT_LABELS
            value: long-lived
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: OnFailure
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
      status: {}
  pool:
    apiVersion: garo.tietoevry.com/v1alpha1
    kind: GithubActionRunner
    metadata:
      creationTimestamp: "2026-12-26T08:59:15Z"
      finalizers:
      - garo.tietoevry.com/pool-cleanup
      generation: 1
      name: acme-platform-integration-tests-linux-medium-long.lived-runners
      uid: de707e9f-464a-45a7-966a-631c0d4a009c
    spec:
      deletionOrder: LeastRecent
      drainTimeout: 1h
      labels:
      - long-lived
      maxRunners: 3
      minRunners: 2
      minTtl: 0m
      organization: acme
      reconciliationPeriod: 1s
      startTimeout: 10m
      tokenRef:
        key: token
        name: github
    status:
      busy: 1
      conditions:
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool serves jobs.
        observedGeneration: 1
        reason: Available
        status: "True"
        type: Ready
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool has the runners that it should.
        observedGeneration: 1
        reason: Settled
        status: "False"
        type: Progressing
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: Nothing holds the pool back.
        observedGeneration: 1
        reason: NotLimited
        status: "False"
        type: ScalingLimited
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: ""
        observedGeneration: 1
        reason: LastReconcileCycleSucceded
        status: "True"
        type: ReconcileSuccess
      currentSize: 2
      desired: 2
      observedGeneration: 1
      queuedJobs: 0
      ready: 2
      upToDate: 2
  token:
    data:
      RUNNER_TOKEN: ""
    metadata:
      annotations:
        garo.tietoevry.com/expiryTimestamp: "1798279155"
      creationTimestamp: "2026-12-26T08:59:15Z"
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-long.lived-runners
      name: acme-platform-integration-tests-linux-medium-long.lived-runners-regtoken
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-long.lived-runners
        uid: de707e9f-464a-45a7-966a-631c0d4a009c
      uid: 92b44237-4ffa-4578-bb6b-4b4bf625c823
    type: Opaque
- budget:
    metadata:
      creationTimestamp: "2026-12-26T08:59:17Z"
      generation: 1
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-one-job-by-token
      name: acme-platform-integration-tests-linux-medium-one-job-by-token-busy
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-one-job-by-token
        uid: eb1be16b-dc0f-4d7f-acc3-572f047b64cb
      uid: d091414f-3976-497e-a309-916c235c4c6d
    spec:
      minAvailable: 3
      selector:
        matchLabels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-one-job-by-token
    status:
      currentHealthy: 0
      desiredHealthy: 0
      disruptionsAllowed: 0
      expectedPods: 0
  busy:
    labels:
    - self-hosted
    - Linux
    - X64
    - one-job
    pod:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          garo.tietoevry.com/registration: Token
          garo.tietoevry.com/template-hash: v1-d3bb9946e7821318
          karpenter.sh/do-not-disrupt: "true"
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 1
        labels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-one-job-by-token
        name: acme-platform-integration-tests-linux-medium-on-dd5bdeae-cptl2r
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-one-job-by-token
          uid: eb1be16b-dc0f-4d7f-acc3-572f047b64cb
        uid: 08461a38-ec56-4753-9db5-81a2746d3388
      spec:
        automountServiceAccountToken: false
        containers:
        - env:
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_INPUT_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: RUNNER_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-one-job-by-token-regtoken
          - name: ACTIONS_RUNNER_INPUT_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-one-job-by-token-regtoken
          - name: ACTIONS_RUNNER_INPUT_UNATTENDED
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_REPLACE
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_URL
            value: http://github.invalid/acme
          - name: GH_API_ENDPOINT
            value: http://github.invalid
          - name: GH_ORG
            value: acme
          - name: GITHUB_HOST
            value: github.invalid
          - name: RUNNER_SCOPE
            value: org
          - name: ORG_NAME
            value: acme
          - name: GITHUB_URL
            value: http://github.invalid/
          - name: RUNNER_ORG
            value: acme
          - name: RUNNER_LABELS
            value: one-job
          - name: ACTIONS_RUNNER_INPUT_LABELS
            value: one-job
          - name: ACTIONS_RUNNER_INPUT_EPHEMERAL
            value: "true"
          - name: RUNNER_EPHEMERAL
            value: "true"
          - name: EPHEMERAL
            value: "true"
          image: myoung34/github-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /runner
            name: runner-home
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 1800
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - emptyDir: {}
          name: runner-home
      status: {}
  idle:
    labels:
    - self-hosted
    - Linux
    - X64
    - one-job
    pod:
      metadata:
        annotations:
          garo.tietoevry.com/registration: Token
          garo.tietoevry.com/template-hash: v1-d3bb9946e7821318
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 1
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-one-job-by-token
        name: acme-platform-integration-tests-linux-medium-on-dd5bdeae-h75fqp
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-one-job-by-token
          uid: eb1be16b-dc0f-4d7f-acc3-572f047b64cb
        uid: a016c7d6-3ea9-42e5-879a-883a91357468
      spec:
        automountServiceAccountToken: false
        containers:
        - env:
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_INPUT_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: RUNNER_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-one-job-by-token-regtoken
          - name: ACTIONS_RUNNER_INPUT_TOKEN
            valueFrom:
              secretKeyRef:
                key: RUNNER_TOKEN
                name: acme-platform-integration-tests-linux-medium-one-job-by-token-regtoken
          - name: ACTIONS_RUNNER_INPUT_UNATTENDED
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_REPLACE
            value: "true"
          - name: ACTIONS_RUNNER_INPUT_URL
            value: http://github.invalid/acme
          - name: GH_API_ENDPOINT
            value: http://github.invalid
          - name: GH_ORG
            value: acme
          - name: GITHUB_HOST
            value: github.invalid
          - name: RUNNER_SCOPE
            value: org
          - name: ORG_NAME
            value: acme
          - name: GITHUB_URL
            value: http://github.invalid/
          - name: RUNNER_ORG
            value: acme
          - name: RUNNER_LABELS
            value: one-job
          - name: ACTIONS_RUNNER_INPUT_LABELS
            value: one-job
          - name: ACTIONS_RUNNER_INPUT_EPHEMERAL
            value: "true"
          - name: RUNNER_EPHEMERAL
            value: "true"
          - name: EPHEMERAL
            value: "true"
          image: myoung34/github-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /runner
            name: runner-home
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 1800
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - emptyDir: {}
          name: runner-home
      status: {}
  pool:
    apiVersion: garo.tietoevry.com/v1alpha1
    kind: GithubActionRunner
    metadata:
      creationTimestamp: "2026-12-26T08:59:15Z"
      finalizers:
      - garo.tietoevry.com/pool-cleanup
      generation: 1
      name: acme-platform-integration-tests-linux-medium-one-job-by-token
      uid: eb1be16b-dc0f-4d7f-acc3-572f047b64cb
    spec:
      deletionOrder: LeastRecent
      drainTimeout: 30m
      ephemeral: true
      labels:
      - one-job
      maxRunners: 3
      minRunners: 2
      minTtl: 0m
      organization: acme
      podTemplateSpec:
        spec:
          containers:
          - image: myoung34/github-runner:latest
            name: runner
            resources: {}
      reconciliationPeriod: 1s
      registration: Token
      startTimeout: 10m
      tokenRef:
        key: token
        name: github
    status:
      busy: 1
      conditions:
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool serves jobs.
        observedGeneration: 1
        reason: Available
        status: "True"
        type: Ready
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool has the runners that it should.
        observedGeneration: 1
        reason: Settled
        status: "False"
        type: Progressing
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: Nothing holds the pool back.
        observedGeneration: 1
        reason: NotLimited
        status: "False"
        type: ScalingLimited
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: ""
        observedGeneration: 1
        reason: LastReconcileCycleSucceded
        status: "True"
        type: ReconcileSuccess
      currentSize: 2
      desired: 2
      observedGeneration: 1
      queuedJobs: 0
      ready: 2
      upToDate: 2
  token:
    data:
      RUNNER_TOKEN: ""
    metadata:
      annotations:
        garo.tietoevry.com/expiryTimestamp: "1798279155"
      creationTimestamp: "2026-12-26T08:59:15Z"
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-one-job-by-token
      name: acme-platform-integration-tests-linux-medium-one-job-by-token-regtoken
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-one-job-by-token
        uid: eb1be16b-dc0f-4d7f-acc3-572f047b64cb
      uid: ea1f61ca-ed5d-4a51-8fdf-00d503f9d73c
    type: Opaque
- budget:
    metadata:
      creationTimestamp: "2026-12-26T08:59:17Z"
      generation: 1
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-queue-by-polling
      name: acme-platform-integration-tests-linux-medium-queue-by-polling-busy
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-queue-by-polling
        uid: 73e8d0c4-abc9-49de-9199-f70a6951d3d7
      uid: 698d7e95-50c0-40f1-a281-0eb7d1dd7269
    spec:
      minAvailable: 3
      selector:
        matchLabels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-queue-by-polling
    status:
      currentHealthy: 0
      desiredHealthy: 0
      disruptionsAllowed: 0
      expectedPods: 0
  busy:
    jitConfig:
      data:
        jitconfig: ""
      metadata:
        creationTimestamp: "2026-12-26T08:59:15Z"
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-queue-by-polling
        name: acme-platform-integration-tests-linux-medium-qu-18ca9479-9xf7w2
        ownerReferences:
        - apiVersion: v1
          controller: true
          kind: Pod
          name: acme-platform-integration-tests-linux-medium-qu-18ca9479-9xf7w2
          uid: 335efcd3-75ac-487d-8d99-94b665280751
        uid: e5c8f753-3e09-4069-9320-c8b7f2eef286
      type: Opaque
    labels:
    - self-hosted
    - linux
    - queue
    pod:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          garo.tietoevry.com/job: build
          garo.tietoevry.com/job-url: http://github.invalid/acme/website/actions/runs/125/job/126
          garo.tietoevry.com/registration: JIT
          garo.tietoevry.com/repository: acme/website
          garo.tietoevry.com/run-id: "125"
          garo.tietoevry.com/runner-id: "107"
          garo.tietoevry.com/template-hash: v1-90513a8a4d4f641b
          garo.tietoevry.com/workflow: CI
          karpenter.sh/do-not-disrupt: "true"
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 2
        labels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-queue-by-polling
          garo.tietoevry.com/repository: acme.website
        name: acme-platform-integration-tests-linux-medium-qu-18ca9479-9xf7w2
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-queue-by-polling
          uid: 73e8d0c4-abc9-49de-9199-f70a6951d3d7
        uid: 335efcd3-75ac-487d-8d99-94b665280751
      spec:
        automountServiceAccountToken: false
        containers:
        - command:
          - /home/runner/run.sh
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: ACTIONS_RUNNER_INPUT_JITCONFIG
            valueFrom:
              secretKeyRef:
                key: jitconfig
                name: acme-platform-integration-tests-linux-medium-qu-18ca9479-9xf7w2
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
      status: {}
  idle:
    jitConfig:
      data:
        jitconfig: ""
      metadata:
        creationTimestamp: "2026-12-26T08:59:15Z"
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-queue-by-polling
        name: acme-platform-integration-tests-linux-medium-qu-18ca9479-dm4q9z
        ownerReferences:
        - apiVersion: v1
          controller: true
          kind: Pod
          name: acme-platform-integration-tests-linux-medium-qu-18ca9479-dm4q9z
          uid: 326d08a5-e125-4f6d-80d0-6c73b527cf55
        uid: c9cffe8a-04ee-4f08-bf20-a313b875a64f
      type: Opaque
    labels:
    - self-hosted
    - linux
    - queue
    pod:
      metadata:
        annotations:
          garo.tietoevry.com/registration: JIT
          garo.tietoevry.com/runner-id: "108"
          garo.tietoevry.com/template-hash: v1-90513a8a4d4f641b
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 2
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-queue-by-polling
        name: acme-platform-integration-tests-linux-medium-qu-18ca9479-dm4q9z
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-queue-by-polling
          uid: 73e8d0c4-abc9-49de-9199-f70a6951d3d7
        uid: 326d08a5-e125-4f6d-80d0-6c73b527cf55
      spec:
        automountServiceAccountToken: false
        containers:
        - command:
          - /home/runner/run.sh
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: ACTIONS_RUNNER_INPUT_JITCONFIG
            valueFrom:
              secretKeyRef:
                key: jitconfig
                name: acme-platform-integration-tests-linux-medium-qu-18ca9479-dm4q9z
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: default
        serviceAccountName: default
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
      status: {}
  pool:
    apiVersion: garo.tietoevry.com/v1alpha1
    kind: GithubActionRunner
    metadata:
      creationTimestamp: "2026-12-26T08:59:15Z"
      finalizers:
      - garo.tietoevry.com/pool-cleanup
      generation: 1
      name: acme-platform-integration-tests-linux-medium-queue-by-polling
      uid: 73e8d0c4-abc9-49de-9199-f70a6951d3d7
    spec:
      deletionOrder: LeastRecent
      drainTimeout: 1h
      ephemeral: true
      labels:
      - queue
      maxRunners: 3
      minRunners: 2
      minTtl: 0m
      organization: acme
      reconciliationPeriod: 1s
      scaling:
        queue:
          repositories:
          - website
        scaleDownDelay: 30s
      startTimeout: 10m
      tokenRef:
        key: token
        name: github
    status:
      busy: 1
      conditions:
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool serves jobs.
        observedGeneration: 1
        reason: Available
        status: "True"
        type: Ready
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool has the runners that it should.
        observedGeneration: 1
        reason: Settled
        status: "False"
        type: Progressing
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: Nothing holds the pool back.
        observedGeneration: 1
        reason: NotLimited
        status: "False"
        type: ScalingLimited
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: ""
        observedGeneration: 1
        reason: LastReconcileCycleSucceded
        status: "True"
        type: ReconcileSuccess
      currentSize: 2
      desired: 2
      observedGeneration: 1
      queuedJobs: 0
      ready: 2
      upToDate: 2
- budget:
    metadata:
      creationTimestamp: "2026-12-26T08:59:17Z"
      generation: 1
      labels:
        garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-scale-set-job-pods
      name: acme-platform-integration-tests-linux-medium-scale-set-job-pods-busy
      ownerReferences:
      - apiVersion: garo.tietoevry.com/v1alpha1
        blockOwnerDeletion: true
        controller: true
        kind: GithubActionRunner
        name: acme-platform-integration-tests-linux-medium-scale-set-job-pods
        uid: 0e459158-3b72-4ac3-93ba-b9fa3aae96a7
      uid: c03f0ac1-59a5-4eef-8531-8292cb3610d5
    spec:
      minAvailable: 3
      selector:
        matchLabels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-scale-set-job-pods
    status:
      currentHealthy: 0
      desiredHealthy: 0
      disruptionsAllowed: 0
      expectedPods: 0
  busy:
    jitConfig:
      data:
        jitconfig: ""
      metadata:
        creationTimestamp: "2026-12-26T08:59:15Z"
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-scale-set-job-pods
        name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-t6qhbv
        ownerReferences:
        - apiVersion: v1
          controller: true
          kind: Pod
          name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-t6qhbv
          uid: 3540d05a-09e7-4745-8e21-57887512c711
        uid: e9c62268-e12a-4aeb-95be-0be31bd3f91a
      type: Opaque
    labels:
    - acme-platform-integration-tests-linux-medium-scale-set-job-pods
    - scale-set
    pod:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          garo.tietoevry.com/job: build
          garo.tietoevry.com/job-url: http://github.invalid/acme/website/actions/runs/127
          garo.tietoevry.com/registration: JIT
          garo.tietoevry.com/repository: acme/website
          garo.tietoevry.com/run-id: "127"
          garo.tietoevry.com/runner-id: "106"
          garo.tietoevry.com/template-hash: v1-a93349276c94a013
          garo.tietoevry.com/workflow: CI
          karpenter.sh/do-not-disrupt: "true"
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 2
        labels:
          garo.tietoevry.com/busy: "true"
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-scale-set-job-pods
          garo.tietoevry.com/repository: acme.website
        name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-t6qhbv
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-scale-set-job-pods
          uid: 0e459158-3b72-4ac3-93ba-b9fa3aae96a7
        uid: 3540d05a-09e7-4745-8e21-57887512c711
      spec:
        containers:
        - command:
          - /home/runner/run.sh
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: ACTIONS_RUNNER_INPUT_JITCONFIG
            valueFrom:
              secretKeyRef:
                key: jitconfig
                name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-t6qhbv
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_IMAGE
            value: ghcr.io/actions/actions-runner:latest
          - name: ACTIONS_RUNNER_CONTAINER_HOOKS
            value: /home/runner/k8s-novolume/index.js
          - name: ACTIONS_RUNNER_POD_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER
            value: "true"
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /home/runner/_work
            name: work
          - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            name: kube-api-access-cdpxw
            readOnly: true
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: jobs
        serviceAccountName: jobs
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - emptyDir: {}
          name: work
        - name: kube-api-access-cdpxw
          projected:
            defaultMode: 420
            sources:
            - serviceAccountToken:
                expirationSeconds: 3607
                path: token
            - configMap:
                items:
                - key: ca.crt
                  path: ca.crt
                name: kube-root-ca.crt
            - downwardAPI:
                items:
                - fieldRef:
                    apiVersion: v1
                    fieldPath: metadata.namespace
                  path: namespace
      status: {}
  idle:
    jitConfig:
      data:
        jitconfig: ""
      metadata:
        creationTimestamp: "2026-12-26T08:59:15Z"
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-scale-set-job-pods
        name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-pk9dbb
        ownerReferences:
        - apiVersion: v1
          controller: true
          kind: Pod
          name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-pk9dbb
          uid: bc193bef-32e4-4404-bde8-14f458178fff
        uid: d44840e0-b781-4697-8c0a-54c2dfd7ea50
      type: Opaque
    labels:
    - acme-platform-integration-tests-linux-medium-scale-set-job-pods
    - scale-set
    pod:
      metadata:
        annotations:
          garo.tietoevry.com/registration: JIT
          garo.tietoevry.com/runner-id: "110"
          garo.tietoevry.com/template-hash: v1-a93349276c94a013
        creationTimestamp: "2026-12-26T08:59:15Z"
        generation: 2
        labels:
          garo.tietoevry.com/pool: acme-platform-integration-tests-linux-medium-scale-set-job-pods
        name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-pk9dbb
        ownerReferences:
        - apiVersion: garo.tietoevry.com/v1alpha1
          blockOwnerDeletion: true
          controller: true
          kind: GithubActionRunner
          name: acme-platform-integration-tests-linux-medium-scale-set-job-pods
          uid: 0e459158-3b72-4ac3-93ba-b9fa3aae96a7
        uid: bc193bef-32e4-4404-bde8-14f458178fff
      spec:
        containers:
        - command:
          - /home/runner/run.sh
          env:
          - name: RUNNER_MANUALLY_TRAP_SIG
            value: "1"
          - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
            value: "1"
          - name: ACTIONS_RUNNER_INPUT_JITCONFIG
            valueFrom:
              secretKeyRef:
                key: jitconfig
                name: acme-platform-integration-tests-linux-medium-sc-47ee1cfb-pk9dbb
          - name: RUNNER_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_IMAGE
            value: ghcr.io/actions/actions-runner:latest
          - name: ACTIONS_RUNNER_CONTAINER_HOOKS
            value: /home/runner/k8s-novolume/index.js
          - name: ACTIONS_RUNNER_POD_NAME
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.name
          - name: ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER
            value: "true"
          image: ghcr.io/actions/actions-runner:latest
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command:
                - /bin/sh
                - -c
                - |
                  pids() {
                    found=
                    for dir in /proc/[0-9]*; do
                      read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                        read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
                    done 2>/dev/null
                    [ -n "$found" ]
                  }
                  beat=/dev/shm/runner-draining
                  count=0
                  while pids Runner.Worker; do
                    count=$((count + 1))
                    { echo "$count" >"$beat"; } 2>/dev/null
                    sleep 0.2 2>/dev/null || sleep 1
                  done
                  rm -f "$beat" 2>/dev/null || true
                  if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
                - wait-for-job
          name: runner
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /home/runner/_work
            name: work
          - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
            name: kube-api-access-lzd2l
            readOnly: true
        dnsPolicy: ClusterFirst
        enableServiceLinks: true
        nodeName: fake-node
        preemptionPolicy: PreemptLowerPriority
        priority: 0
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: jobs
        serviceAccountName: jobs
        terminationGracePeriodSeconds: 3600
        tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
        volumes:
        - emptyDir: {}
          name: work
        - name: kube-api-access-lzd2l
          projected:
            defaultMode: 420
            sources:
            - serviceAccountToken:
                expirationSeconds: 3607
                path: token
            - configMap:
                items:
                - key: ca.crt
                  path: ca.crt
                name: kube-root-ca.crt
            - downwardAPI:
                items:
                - fieldRef:
                    apiVersion: v1
                    fieldPath: metadata.namespace
                  path: namespace
      status: {}
  pool:
    apiVersion: garo.tietoevry.com/v1alpha1
    kind: GithubActionRunner
    metadata:
      creationTimestamp: "2026-12-26T08:59:15Z"
      finalizers:
      - garo.tietoevry.com/pool-cleanup
      generation: 1
      name: acme-platform-integration-tests-linux-medium-scale-set-job-pods
      uid: 0e459158-3b72-4ac3-93ba-b9fa3aae96a7
    spec:
      deletionOrder: LeastRecent
      drainTimeout: 1h
      ephemeral: true
      kubernetesJobs: {}
      labels:
      - scale-set
      maxRunners: 3
      minRunners: 2
      minTtl: 0m
      organization: acme
      podTemplateSpec:
        spec:
          containers: null
          serviceAccountName: jobs
      reconciliationPeriod: 1s
      scaling:
        scaleDownDelay: 30s
        scaleSet: {}
      startTimeout: 10m
      tokenRef:
        key: token
        name: github
    status:
      busy: 1
      conditions:
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool serves jobs.
        observedGeneration: 1
        reason: Available
        status: "True"
        type: Ready
      - lastTransitionTime: "2026-12-26T08:59:16Z"
        message: The pool has the runners that it should.
        observedGeneration: 1
        reason: Settled
        status: "False"
        type: Progressing
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: Nothing holds the pool back.
        observedGeneration: 1
        reason: NotLimited
        status: "False"
        type: ScalingLimited
      - lastTransitionTime: "2026-12-26T08:59:15Z"
        message: ""
        observedGeneration: 1
        reason: LastReconcileCycleSucceded
        status: "True"
        type: ReconcileSuccess
      currentSize: 2
      desired: 2
      observedGeneration: 1
      queuedJobs: 0
      ready: 2
      upToDate: 2
  scaleSet:
    labels:
    - acme-platform-integration-tests-linux-medium-scale-set-job-pods
    - scale-set
    name: acme-platform-integration-tests-linux-medium-scale-set-job-pods
