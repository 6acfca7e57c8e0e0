{{- /*
Not in crds/, since Helm 4 applies that folder over the CRDs that exist, and those may be Argo CD's. Once created, a
CRD drops out of the release at the next upgrade, and its annotations keep it: deleting it would delete every Application.
*/ -}}
{{- if .Values.crds.install }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- if not ($.Capabilities.APIVersions.Has (printf "%s/v1alpha1/%s" $crd.spec.group $crd.spec.names.kind)) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false") }}
---
{{ toJson $crd }}
{{- end }}
{{- end }}
{{- end }}
