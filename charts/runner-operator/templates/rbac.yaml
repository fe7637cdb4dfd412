{{- $fullname := include "runner-operator.fullname" . }}
{{- $watched := include "runner-operator.watched" . }}

{{- if .Values.rbac.create }}
  {{- $rules := dict }}
  {{- range .Files.Get "files/role.yaml" | splitList "---\n" | compact }}
    {{- $role := fromYaml . }}
    {{- $_ := set $rules $role.kind $role.rules }}
  {{- end }}
  {{- /* Only the history of jobs writes ConfigMaps. */}}
  {{- if eq (toString .Values.jobHistory) "false" }}
    {{- $needed := list (dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "get")) }}
    {{- range $rule := $rules.ClusterRole }}
      {{- with without $rule.resources "configmaps" }}
        {{- $needed = append $needed (set $rule "resources" .) }}
      {{- end }}
    {{- end }}
    {{- $_ := set $rules "ClusterRole" $needed }}
  {{- end }}
  {{- $operator := dict "root" . "account" (include "runner-operator.serviceAccountName" .) "accountNamespace" .Release.Namespace }}
  {{- include "runner-operator.grant" (merge (dict "name" (printf "%s-leader-election" $fullname) "rules" $rules.Role) $operator) }}
  {{- range splitList "," $watched }}
    {{- include "runner-operator.grant" (merge (dict "name" $fullname "rules" $rules.ClusterRole "namespace" . "clusterWide" (empty .)) $operator) }}
  {{- end }}
{{- end }}

{{- if kindIs "bool" .Values.rbac.userRoles | ternary .Values.rbac.userRoles (and .Values.rbac.create (empty $watched)) }}
{{- range .Files.Get "files/user_roles.yaml" | splitList "---\n" }}
{{- $role := fromYaml . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "runner-operator.metadata" (dict "root" $ "clusterWide" true "name" (replace "runner-operator" $fullname $role.metadata.name) "labels" $role.metadata.labels) }}
rules: {{- toYaml $role.rules | nindent 2 }}
{{- end }}
{{- end }}
