{{/*
Merges the map .from into the map .into, in place. .path names .from in errors.
Helm's own merge functions replace lists, and treat false, 0 and null as unset.
*/}}
{{- define "runner-pools.merge" }}
  {{- $keys := dict "containers" "name" "initContainers" "name" "schedules" "name"
    "env" "name" "volumes" "name" "imagePullSecrets" "name" "volumeMounts" "mountPath" }}
  {{- range $field, $value := .from }}
    {{- $path := printf "%s.%s" $.path $field }}
    {{- if kindIs "invalid" $value }}
      {{- $_ := unset $.into $field }}
    {{- else if kindIs "map" $value }}
      {{- $_ := set $.into $field (get $.into $field | default dict) }}
      {{- include "runner-pools.merge" (dict "into" (get $.into $field) "from" $value "path" $path) }}
    {{- else if and (kindIs "slice" $value) $value (hasKey $keys $field) }}
      {{- include "runner-pools.mergeList" (dict "into" $.into "field" $field "key" (get $keys $field) "from" $value "path" $path) }}
    {{- else }}
      {{- $_ := set $.into $field $value }}
    {{- end }}
  {{- end }}
{{- end }}

{{/* Merges the list .from into the list .field of the map .into, matching items by .key. Items keep their order. */}}
{{- define "runner-pools.mergeList" }}
  {{- $inherited := get .into .field | default list }}
  {{- $items := $inherited }}
  {{- range $item := .from }}
    {{- $id := get $item $.key }}
    {{- if not $id }}
      {{- fail (printf "an item of %s has no %s, by which it is merged: give it one" $.path $.key) }}
    {{- end }}
    {{- $target := dict }}
    {{- range $inherited }}
      {{- if eq (get . $.key) $id }}{{ $target = . }}{{ end }}
    {{- end }}
    {{- if hasKey $item "$patch" }}
      {{- if not $target }}
        {{- fail (printf "%s deletes %q, which it does not inherit: correct the %s, or remove the item" $.path $id $.key) }}
      {{- end }}
      {{- $items = without $items $target }}
    {{- else }}
      {{- if not $target }}
        {{- $items = append $items $target }}
      {{- else if not (has $.field (list "containers" "initContainers" "schedules")) }}
        {{- /* A variable or a volume has one source, so a merge of two would be invalid. */}}
        {{- range keys $target }}{{ $_ := unset $target . }}{{ end }}
      {{- end }}
      {{- include "runner-pools.merge" (dict "into" $target "from" $item "path" (printf "%s[%s]" $.path $id)) }}
    {{- end }}
  {{- end }}
  {{- $_ := set .into .field $items }}
{{- end }}

{{/* Merges .from, which is the defaults or a pool, into .into, and expands its shorthand "runner". */}}
{{- define "runner-pools.apply" }}
  {{- include "runner-pools.merge" (dict "into" .into "from" (omit .from "runner") "path" .path) }}
  {{- with .from.runner }}
    {{- $containers := list (set (deepCopy .) "name" "runner") }}
    {{- $expanded := dict "podTemplateSpec" (dict "spec" (dict "containers" $containers)) }}
    {{- include "runner-pools.merge" (dict "into" $.into "from" $expanded "path" $.path) }}
  {{- end }}
{{- end }}
