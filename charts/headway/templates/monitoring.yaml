{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: headway
  namespace: {{ quote $.Release.Namespace }}
  labels: { {{ template "headway.labels" $ }}{{ template "headway.moreLabels" .labels }} }
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: headway-metrics}
  endpoints:
    - {port: metrics, interval: {{ quote .interval }}}
    - {port: api-metrics, interval: {{ quote .interval }}}
{{- end }}
{{- end }}
{{- if .Values.metrics.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: headway
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }}{{ template "headway.moreLabels" .Values.metrics.alerts.labels }} }
spec: {{- .Files.Get "monitoring/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: headway-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }}{{ template "headway.moreLabels" .Values.metrics.dashboard.labels }} }
data:
  headway.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
