{{/* The value of --controllers, from a list or a string. */}}
{{- define "reeve.controllersFlag" -}}
  {{- regexFindAll `[^\s,'"]+` (join "," .Values.controllers | lower) -1 | join "," -}}
{{- end -}}

{{/* The names of the controllers that are on. As in the daemon, a name outranks a group, and a group outranks "*". */}}
{{- define "reeve.controllers" -}}
  {{- $rows := .Files.Get "generated/controllers.yaml" | fromYaml -}}
  {{- $meanings := dict "*" "*" -}}
  {{- range $name, $row := $rows -}}
    {{- range $row.words }}{{ $_ := set $meanings . $name }}{{ end -}}
    {{- with $row.group }}{{ $_ := set $meanings . . }}{{ end -}}
  {{- end -}}

  {{- $wishes := dict -}}
  {{- range include "reeve.controllersFlag" . | splitList "," | compact -}}
    {{- $meaning := get $meanings (trimPrefix "-" .) -}}
    {{- $on := not (hasPrefix "-" .) -}}
    {{- if or (not $meaning) (eq . "builtin" "-*") -}}
      {{- fail (printf "controllers: the chart cannot run %q. It has %s" . (keys $rows | sortAlpha | join ", ")) -}}
    {{- else if ne (dig $meaning $on $wishes) $on -}}
      {{- fail (printf "controllers: %s is turned both on and off" $meaning) -}}
    {{- end -}}
    {{- $_ := set $wishes $meaning $on -}}
  {{- end -}}

  {{- $names := list -}}
  {{- range $name, $row := $rows -}}
    {{- if dig $name (dig $row.group (and $row.default (hasKey $wishes "*")) $wishes) $wishes -}}
      {{- $names = append $names $name -}}
    {{- end -}}
  {{- end -}}
  {{- join " " $names | required "controllers turns every controller off. Is '*' missing?" -}}
{{- end -}}

{{/* Given the context and a file, a JSON list of the objects that the daemon or a controller that is on needs. */}}
{{- define "reeve.needed" -}}
  {{- $users := append (include "reeve.controllers" (first .) | splitList " ") "daemon" -}}
  {{- $objects := list -}}
  {{- range regexSplit `(?m)^---\r?$` ((first .).Files.Get (last .)) -1 -}}
    {{- $object := fromYaml . -}}
    {{- range $users -}}
      {{- if hasKey $object.metadata.labels (print "controller.reeve.dev/" .) -}}
        {{- $objects = append $objects $object -}}
        {{- break -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- toJson $objects -}}
{{- end -}}
