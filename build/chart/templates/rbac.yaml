{{- range include "reeve.needed" (list . "generated/rbac.yaml") | fromJsonArray }}
{{- if and (eq .kind "ServiceAccount") $.Values.serviceAccountAnnotations }}
  {{- $_ := set .metadata "annotations" $.Values.serviceAccountAnnotations }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
