{{- /*
`headway install` renders these templates too, without Helm, so they cannot use `include`, `tpl` or `required`.
Each helper is one line, which fits at any indentation.

No object has the label app.kubernetes.io/instance: under label tracking, an Application could take it for its own.
*/ -}}

{{- define "headway.labels" -}}
app.kubernetes.io/name: headway, app.kubernetes.io/part-of: headway, app.kubernetes.io/managed-by: {{ .Release.Service }}, headway/installation: {{ quote .Release.Namespace }}
{{- end -}}

{{- define "headway.selector" -}}
{app.kubernetes.io/name: headway}
{{- end -}}

{{- define "headway.subjects" -}}
[{kind: ServiceAccount, name: headway, namespace: {{ quote .Release.Namespace }}}]
{{- end -}}

{{- define "headway.moreLabels" -}}
{{ range $key, $value := . }}, {{ quote $key }}: {{ quote $value }}{{ end }}
{{- end -}}
