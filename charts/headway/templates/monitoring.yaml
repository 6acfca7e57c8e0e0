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
