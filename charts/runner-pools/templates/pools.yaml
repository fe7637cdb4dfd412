{{- $labels := dict
  "app.kubernetes.io/instance" .Release.Name
  "app.kubernetes.io/managed-by" .Release.Service
  "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-")
}}
{{- $taken := dict }}
{{- range $key, $pool := .Values.pools }}
{{- $path := printf "pools.%s" $key }}
{{- if not (kindIs "map" $pool) }}
  {{- /* Leaving the pool out would delete it, for what may be a slip of indentation. */}}
  {{- fail (printf "%s is empty: write {} for a pool with only the defaults, or {enabled: false} for no pool" $path) }}
{{- end }}
{{- $spec := dict }}
{{- include "runner-pools.apply" (dict "into" $spec "from" ($.Values.defaults | default dict) "path" "defaults") }}
{{- include "runner-pools.apply" (dict "into" $spec "from" $pool "path" $path) }}
{{- if dig "enabled" true $spec }}

{{- $metadata := merge ($spec.metadata | default dict) (dict "name" $key "namespace" $.Release.Namespace) }}
{{- $_ := set $metadata "labels" (merge (dict) $labels ($metadata.labels | default dict)) }}
{{- $id := printf "%s/%s" $metadata.namespace $metadata.name }}
{{- if hasKey $taken $id }}
  {{- fail (printf "%s and %s are both the pool %s: change metadata.name or metadata.namespace of one" (get $taken $id) $path $id) }}
{{- end }}
{{- $_ := set $taken $id $path }}
{{- if not $spec.maxRunners }}
  {{- fail (printf "%s has no maxRunners: set it there or in defaults" $path) }}
{{- end }}
{{- if eq (empty $spec.organization) (empty $spec.enterprise) }}
  {{- fail (printf "%s needs exactly one of organization and enterprise: set one there or in defaults, and any other to null" $path) }}
{{- end }}
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- omit $spec "metadata" "enabled" | toYaml | nindent 2 }}
{{- end }}
{{- end }}
