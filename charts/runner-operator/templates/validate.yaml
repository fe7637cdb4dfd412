{{- /* Errors for which the schema cannot give a useful message. Helm renders the last file by name first. */}}
{{- if not .Values.webhook }}
  {{- fail "the chart's defaults are missing, as happens with --reuse-values: use --reset-then-reuse-values" }}
{{- end }}
{{- if hasSuffix "evryfs/github-actions-runner-operator" .Values.image.repository }}
  {{- fail "image.repository names GARO's image: remove image.repository and image.tag from your values" }}
{{- end }}
{{- with .Values.githubapp }}
  {{- if and .enabled (not .existingSecret) (not (and .integrationId .privateKey)) }}
    {{- fail "githubapp.enabled needs githubapp.existingSecret, or both githubapp.integrationId and githubapp.privateKey" }}
  {{- end }}
{{- end }}
{{- with .Values.webhook }}
  {{- if and .enabled (eq (empty .secret) (empty .existingSecret)) }}
    {{- fail "webhook.enabled needs exactly one of webhook.secret and webhook.existingSecret" }}
  {{- end }}
  {{- if and .ingress.enabled (not (and .enabled .ingress.hosts)) }}
    {{- fail "webhook.ingress.enabled needs webhook.enabled and at least one item in webhook.ingress.hosts" }}
  {{- end }}
{{- end }}
{{- if and .Values.caBundle.pem .Values.caBundle.existingConfigMap }}
  {{- fail "set caBundle.pem or caBundle.existingConfigMap, not both" }}
{{- end }}
{{- if and .Values.metrics.serviceMonitor.enabled (not .Values.metrics.service.enabled) }}
  {{- fail "metrics.serviceMonitor.enabled needs metrics.service.enabled" }}
{{- end }}
