{{- /*
Two releases that share a lease would look healthy while one of them never acts. Helm refuses a release with an object
that belongs to another, so this one is named after the lease. It cannot be the lease itself, which the operator of an
existing release has already made without Helm's labels.
*/}}
{{- $env := dict }}
{{- $unknown := false }}
{{- range include "runner-operator.env" . | fromYamlArray }}
  {{- $_ := set $env .name .value }}
  {{- if and .valueFrom (contains "LEADER_ELECTION" .name) }}{{ $unknown = true }}{{ end }}
{{- end }}
{{- if and (not $unknown) (has (toString $env.ENABLE_LEADER_ELECTION | lower) (list "true" "t" "1")) }}
{{- $lease := $env.LEADER_ELECTION_ID | default "4ef9cd91.tietoevry.com" }}
{{- $namespace := $env.LEADER_ELECTION_NAMESPACE | default .Release.Namespace }}
{{- /* Helm's error quotes the name, so the name gives the fix. */}}
{{- $name := printf "set-another-lease-name.%s" $lease }}
{{- if ne $namespace .Release.Namespace }}{{ $name = printf "%s.in.%s" $name $namespace }}{{ end }}
apiVersion: v1
kind: ConfigMap
{{ include "runner-operator.metadata" (dict "root" . "name" (trunc 253 $name | trimAll ".-")) }}
data:
  purpose: This release uses the lease {{ $namespace }}/{{ $lease }}. Another release in this namespace must set leaseName.
{{- end }}
