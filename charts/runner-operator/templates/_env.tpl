{{/* The operator's variables, as a list. */}}
{{- define "runner-operator.env" -}}
{{- $values := dict
  "ENABLE_LEADER_ELECTION" "true"
  "LEADER_ELECTION_ID" .Values.leaseName
  "WATCH_NAMESPACE" (include "runner-operator.watched" .)
  "GITHUB_V3_API_URL" .Values.github.apiEndpoint
  "GITHUB_HOSTS" (join "," .Values.github.hosts)
  "APP_ACCESS" (join "," .Values.githubapp.access)
  "RELATED_IMAGE_RUNNER" .Values.runnerImage
  "RELATED_IMAGE_DOCKER" .Values.dockerImage
  "METRICS_JOB_LABELS" (join "," .Values.metrics.jobLabels)
  "ZAP_LOG_LEVEL" .Values.logLevel
  "HTTP_PROXY" .Values.proxy.http
  "HTTPS_PROXY" .Values.proxy.https
}}
{{- if or .Values.proxy.http .Values.proxy.https .Values.proxy.existingSecret .Values.proxy.noProxy }}
  {{- /* Clients in a pod reach the API server by address, which the kubelet fills in here. */}}
  {{- $direct := list "$(KUBERNETES_SERVICE_HOST)" ".svc" ".cluster.local" }}
  {{- $_ := set $values "NO_PROXY" (concat $direct (.Values.proxy.noProxy | default list) | join ",") }}
{{- end }}
{{- if eq (toString .Values.jobHistory) "false" }}
  {{- $_ := set $values "JOB_HISTORY" "false" }}
{{- end }}
{{- with .Values.metrics.jobLabelLimit }}
  {{- $_ := set $values "METRICS_JOB_LABEL_LIMIT" (toString .) }}
{{- end }}
{{- if .Values.debugPools }}
  {{- /* The page has no authentication, so only a port-forward reaches it. */}}
  {{- $_ := set $values "DEBUG_ADDR" "127.0.0.1:8083" }}
{{- end }}
{{- if or .Values.caBundle.pem .Values.caBundle.existingConfigMap }}
  {{- $_ := set $values "SSL_CERT_DIR" "/etc/ssl/certs:/etc/runner-operator/ca" }}
{{- end }}

{{- $env := dict "POD_IP" (dict "valueFrom" (dict "fieldRef" (dict "fieldPath" "status.podIP"))) }}
{{- if .Values.webhook.enabled }}
  {{- $_ := set $values "WEBHOOK_ADDR" ":8082" }}
  {{- $secret := .Values.webhook.existingSecret | default (printf "%s-webhook" (include "runner-operator.fullname" .)) }}
  {{- $_ := set $env "GITHUB_WEBHOOK_SECRET" (dict "valueFrom" (dict "secretKeyRef" (dict "name" $secret "key" "GITHUB_WEBHOOK_SECRET"))) }}
{{- end }}
{{- range $name, $value := $values }}
  {{- if $value }}{{ $_ := set $env $name (dict "value" $value) }}{{ end }}
{{- end }}

{{- /* Server-side apply refuses two variables of one name. */}}
{{- range .Values.extraEnv }}{{ $_ := unset $env .name }}{{ end }}
{{- $list := list }}
{{- range $name, $source := $env }}{{ $list = append $list (set $source "name" $name) }}{{ end }}
{{- concat $list (.Values.extraEnv | default list) | toYaml }}
{{- end }}
