{{- range .Values.extraArgs }}
  {{- if regexMatch `^\s*--(controllers|use[-_]service[-_]account[-_]credentials)\b` . }}
    {{- fail (printf "extraArgs: %s would not match the roles, which follow the value controllers" .) }}
  {{- end }}
{{- end }}
{{- $deployment := .Files.Get "generated/deployment.yaml" | fromYaml }}
{{- $_ := set $deployment.spec "replicas" .Values.replicas }}

{{- $pod := $deployment.spec.template }}
{{- with .Values.podAnnotations }}{{ $_ := set $pod.metadata "annotations" . }}{{ end }}
{{- range $field, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- if $value }}{{ $_ := mergeOverwrite $pod.spec (dict $field $value) }}{{ end }}
{{- end }}

{{- $container := first $pod.spec.containers }}
{{- $repository := trim .Values.image.repository | required "image.repository: name the registry and the repository that you have pushed Reeve's image to" }}
{{- $_ := set $container "image" (print $repository ":" (trim .Values.image.tag | default .Chart.AppVersion)) }}
{{- $flags := prepend .Values.extraArgs (print "--controllers=" (include "reeve.controllersFlag" .)) }}
{{- $_ := set $container "command" (prepend $flags (first $container.command)) }}
{{- range $field, $value := pick .Values "env" "envFrom" "resources" }}
  {{- if $value }}{{ $_ := mergeOverwrite $container (dict $field $value) }}{{ end }}
{{- end }}
{{ toYaml $deployment }}
---
{{ .Files.Get "generated/budget.yaml" }}
