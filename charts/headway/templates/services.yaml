{{- $api := dict "headway" .Values.service }}
{{- $metrics := dict "headway-metrics" (dict "metrics" 8082 "api-metrics" 8083) }}
{{- if .Values.service.argocdNames }}
{{- $_ := set $api "argocd-server" (dict "type" "ClusterIP") }}
{{- $_ := set $metrics "argocd-metrics" (dict "metrics" 8082) }}
{{- $_ := set $metrics "argocd-server-metrics" (dict "metrics" 8083) }}
{{- end }}
{{- range $name, $service := $api }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: { {{ template "headway.labels" $ }} }
  {{- with $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  selector: {{ template "headway.selector" $ }}
  ports:
    - {name: http, port: 80, targetPort: 8080}
    - {name: https, port: 443, targetPort: 8080}
{{- end }}
{{- range $name, $ports := $metrics }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    # ServiceMonitors select by this.
    app.kubernetes.io/name: {{ $name }}
    app.kubernetes.io/part-of: headway
    app.kubernetes.io/managed-by: {{ $.Release.Service }}
    headway/installation: {{ quote $.Release.Namespace }}
spec:
  selector: {{ template "headway.selector" $ }}
  # A replica that is not ready has the most to tell.
  publishNotReadyAddresses: true
  ports:
    {{- range $portName, $port := $ports }}
    - {name: {{ $portName }}, port: {{ $port }}, targetPort: {{ $port }}}
    {{- end }}
{{- end }}
{{- with .Values.ingress }}
{{- if .enabled }}
{{- if not .host }}
{{- fail "ingress.host is empty; name the host that Headway is reached at" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: headway
  namespace: {{ quote $.Release.Namespace }}
  labels: { {{ template "headway.labels" $ }} }
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: {{ quote .path }}
            pathType: Prefix
            backend:
              service:
                name: headway
                port: {name: {{ ternary "http" "https" $.Values.insecure }}}
{{- end }}
{{- end }}
