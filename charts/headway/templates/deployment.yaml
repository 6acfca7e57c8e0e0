{{- $values := .Values }}
{{- $image := $values.image | default (printf "headway:%s" .Chart.AppVersion) }}
{{- $isReplicated := gt (int $values.replicas) 1 }}
{{- $initContainers := $values.initContainers }}
{{- if $values.sidecars }}
{{- $copy := dict "name" "copy-plugin-server" "image" $image "imagePullPolicy" $values.imagePullPolicy "resources" $values.resources }}
{{- $_ := set $copy "command" (list "cp" "/usr/local/bin/headway" "/var/run/argocd/argocd-cmp-server") }}
{{- $_ := set $copy "volumeMounts" (list (dict "name" "var-files" "mountPath" "/var/run/argocd")) }}
{{- $initContainers = prepend $initContainers $copy }}
{{- end }}
{{- range concat $initContainers $values.sidecars }}
{{- if not (hasKey . "securityContext") }}
{{- $_ := set . "securityContext" $values.securityContext }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headway
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }} }
spec:
  replicas: {{ int $values.replicas }}
  selector:
    matchLabels: {{ template "headway.selector" . }}
  # Leases keep an old Pod and its successor from writing at once.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {{- merge (dict "app.kubernetes.io/name" "headway") $values.podLabels (dict "app.kubernetes.io/part-of" "headway") | toYaml | nindent 8 }}
      annotations: {{- merge (dict) $values.podAnnotations (dict "kubectl.kubernetes.io/default-container" "headway") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: headway
      # Only Headway's own container gets the token, since plugins run code from repositories.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml $values.podSecurityContext | nindent 8 }}
      nodeSelector: {{- merge (dict) $values.nodeSelector (dict "kubernetes.io/os" "linux") | toYaml | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- with get $values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if and $isReplicated (not $values.topologySpreadConstraints) }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ template "headway.selector" $ }}
        {{- end }}
      {{- end }}
      {{- with $initContainers }}
      initContainers: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: headway
          image: {{ quote $image }}
          imagePullPolicy: {{ $values.imagePullPolicy }}
          args:
            - serve
            - --namespace={{ .Release.Namespace }}
            - --data-dir=/var/cache/headway
            {{- if $values.namespaced }}
            - --managed-namespaces={{ prepend $values.namespaces .Release.Namespace | uniq | join "," }}
            {{- end }}
            {{- if $values.insecure }}
            - --insecure
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: HOME
              value: /home/headway
            - name: HEADWAY_METRICS_LISTEN
              value: ":8082"
            - name: HEADWAY_API_METRICS_LISTEN
              value: ":8083"
            - name: HEADWAY_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- with $values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $values.extraEnvFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: server, containerPort: 8080}
            - {name: metrics, containerPort: 8082}
            - {name: api-metrics, containerPort: 8083}
          # Both answer in plain HTTP, with or without TLS.
          readinessProbe:
            httpGet: {path: /readyz, port: server}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: server}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml $values.resources | nindent 12 }}
          securityContext: {{- toYaml $values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: headway-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: headway-data, mountPath: /var/cache/headway}
            - {name: headway-home, mountPath: /home/headway}
            - {name: headway-tmp, mountPath: /tmp}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            {{- with $values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with $values.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: headway-token
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3607}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        - name: headway-data
          {{- $values.dataVolume | default (dict "emptyDir" (dict)) | toYaml | nindent 10 }}
        - {name: headway-home, emptyDir: {}}
        - {name: headway-tmp, emptyDir: {}}
        - {name: plugins, emptyDir: {}}
        {{- if $values.sidecars }}
        - {name: var-files, emptyDir: {}}
        {{- end }}
        {{- with $values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if $isReplicated }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headway
  namespace: {{ quote .Release.Namespace }}
  labels: { {{ template "headway.labels" . }} }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ template "headway.selector" . }}
{{- end }}
