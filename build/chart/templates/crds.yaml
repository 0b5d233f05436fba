{{- /* Not in crds/, which Helm never upgrades. They are kept, since deleting a CRD deletes all of its objects. */ -}}
{{- if .Values.crds }}
{{- range include "reeve.needed" (list . "generated/crds.yaml") | fromJsonArray }}
---
{{ merge . (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
