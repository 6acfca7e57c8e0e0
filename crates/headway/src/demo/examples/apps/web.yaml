apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
  namespace: argocd
  annotations:
    headway/soak: 1s
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - env: dev
          - env: staging
          - env: prod
  strategy:
    type: RollingSync
    rollingSync:
      steps:
        - matchExpressions: [{key: env, operator: In, values: [dev]}]
        - matchExpressions: [{key: env, operator: In, values: [staging]}]
        - matchExpressions: [{key: env, operator: In, values: [prod]}]
  template:
    metadata:
      name: "web-{{ .env }}"
      labels:
        env: "{{ .env }}"
    spec:
      project: default
      source:
        repoURL: "REPO_URL"
        targetRevision: main
        path: web
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{ .env }}"
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
        syncOptions:
          - CreateNamespace=true
