# Settings are not values. They live in argocd-cm, argocd-rbac-cm and argocd-secret, which this chart never writes.

# No image is published: build the Dockerfile, push the result and name it here. Empty is headway:<version>.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# More than one also gives a PodDisruptionBudget, and spreads the Pods over nodes and zones.
replicas: 1

# Have no cluster-wide rights, and deploy only to the own namespace, to `namespaces` and to other clusters.
namespaced: false
namespaces: []

# Serve plain HTTP, behind something else that ends TLS.
insecure: false

crds:
  # Create those that the cluster lacks. None is ever changed or deleted.
  install: true

rbac:
  create: true
  # What Headway may deploy: in the whole cluster, or with `namespaced` in each of its namespaces.
  rules:
    - apiGroups: ["*"]
      resources: ["*"]
      verbs: ["*"]

serviceAccount:
  annotations: {}

service:
  type: ClusterIP
  annotations: {}
  # Also create argocd-server and its two metrics Services, in a namespace that no longer has Argo CD's.
  argocdNames: false

ingress:
  enabled: false
  className: ""
  host: ""
  path: /
  tlsSecret: ""
  annotations: {}

metrics:
  # Not beside a ServiceMonitor for Argo CD's Services, once those lead to Headway: each series would count twice.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # A PrometheusRule.
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# helm, kustomize and git run in this container, and need more than Headway itself.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    cpu: "2"
    memory: 2Gi

# The cache of repositories and renders. It may be lost at any time, and replicas must not share it.
dataVolume: {}

# Where the platform assigns the IDs, set runAsUser, runAsGroup and fsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 999
  runAsGroup: 999
  fsGroup: 999
  seccompProfile:
    type: RuntimeDefault

# Also for the sidecars and init containers that have none of their own.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
initContainers: []

# Containers of plugins, written as for Argo CD's repo server: the volume `var-files` has argocd-cmp-server, and
# `plugins` is for the sockets. They do not get Headway's token.
sidecars: []
