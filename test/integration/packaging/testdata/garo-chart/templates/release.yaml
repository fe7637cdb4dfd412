{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) }}
{{- $selector := dict "name" .Chart.Name "app.kubernetes.io/name" .Chart.Name "app.kubernetes.io/instance" .Release.Name }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}}
stringData: {GITHUB_APP_INTEGRATION_ID: {{ quote .Values.githubapp.integrationId }}}
data: {GITHUB_APP_PRIVATE_KEY: {{ b64enc .Values.githubapp.privateKey }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {{ toJson $selector }}}
  template:
    metadata: {labels: {{ toJson $selector }}}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: {{ .Chart.Name }}
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          command: [/manager, --enable-leader-election]
