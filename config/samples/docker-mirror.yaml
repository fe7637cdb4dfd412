# A pull-through cache of Docker Hub, and a pool that uses it. Each image then leaves Docker Hub once, and not once
# for every job. If the pool has a proxy, add docker-mirror to its noProxy.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: mirrored
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  scaling:
    scaleSet: {}
  docker:
    registryMirrors: ["http://docker-mirror:5000"]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: docker-mirror
data:
  config.yml: |
    version: 0.1
    http:
      addr: :5000
    proxy:
      remoteurl: https://registry-1.docker.io
    storage:
      filesystem: {rootdirectory: /var/lib/registry}
      # Lets the mirror remove what it has cached for a week.
      delete: {enabled: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: docker-mirror
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: docker-mirror}
  template:
    metadata:
      labels: {app.kubernetes.io/name: docker-mirror}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: registry
          image: docker.io/library/registry:3
          command: [registry, serve, /etc/mirror/config.yml]
          env:
            - {name: OTEL_TRACES_EXPORTER, value: none}
          # For Docker Hub's higher limits, create this Secret with the keys REGISTRY_PROXY_USERNAME and
          # REGISTRY_PROXY_PASSWORD. Whoever reaches the mirror can pull what that account can, so give it a token
          # for public images only.
          envFrom:
            - secretRef: {name: docker-mirror, optional: true}
          readinessProbe:
            httpGet: {path: /, port: 5000}
            periodSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/mirror}
            - {name: cache, mountPath: /var/lib/registry}
      volumes:
        - name: config
          configMap: {name: docker-mirror}
        # Past this size the pod is replaced, and starts empty. A PersistentVolumeClaim keeps the cache across restarts.
        - name: cache
          emptyDir: {sizeLimit: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: docker-mirror
spec:
  selector: {app.kubernetes.io/name: docker-mirror}
  ports: [{port: 5000}]
