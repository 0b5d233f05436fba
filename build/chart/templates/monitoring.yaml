{{- range $kind, $on := omit .Values.monitoring "labels" }}
{{- if $on }}
{{- range regexSplit `(?m)^---\r?$` ($.Files.Get (printf "generated/%s.yaml" (lower $kind))) -1 }}
{{- $object := fromYaml . }}
{{- with $.Values.monitoring.labels }}{{ $_ := set $object.metadata "labels" . }}{{ end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
