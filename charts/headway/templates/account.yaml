apiVersion: v1
kind: ServiceAccount
metadata:
  name: headway
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }} }
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if and .Values.namespaces (not .Values.namespaced) }}
{{- fail "`namespaces` limits nothing without `namespaced`; set both or neither" }}
{{- end }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headway
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }} }
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [applicationsets/status, applicationsets/finalizers]
    verbs: [update, patch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, patch, delete]
  # To see whether Argo CD still runs.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headway
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headway}
subjects: {{ template "headway.subjects" . }}
{{- $name := printf "headway-deploy-%s" .Release.Namespace }}
{{- if .Values.namespaced }}
{{- range prepend .Values.namespaces .Release.Namespace | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels: { {{ template "headway.labels" $ }} }
rules: {{- toYaml $.Values.rbac.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels: { {{ template "headway.labels" $ }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: {{ template "headway.subjects" $ }}
{{- end }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: { {{ template "headway.labels" . }} }
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  {{- with .Values.rbac.rules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: { {{ template "headway.labels" . }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects: {{ template "headway.subjects" . }}
{{- end }}
{{- end }}
