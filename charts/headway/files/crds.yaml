apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: applications.argoproj.io
    app.kubernetes.io/part-of: headway
  name: applications.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: Application
    listKind: ApplicationList
    plural: applications
    shortNames:
    - app
    - apps
    singular: application
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.sync.status
      name: Sync Status
      type: string
    - jsonPath: .status.health.status
      name: Health Status
      type: string
    - jsonPath: .status.sync.revision
      name: Revision
      priority: 10
      type: string
    - jsonPath: .spec.project
      name: Project
      priority: 10
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Keeps a destination cluster in sync with the manifests that its sources declare.
        properties:
          apiVersion:
            description: '`argoproj.io/v1alpha1`.'
            type: string
          kind:
            type: string
          metadata:
            type: object
          operation:
            description: Writing this starts a sync. It is removed when the sync ends.
            properties:
              info:
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                  required:
                  - name
                  - value
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              initiatedBy:
                description: Who asked for the sync.
                properties:
                  automated:
                    type: boolean
                  username:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              retry:
                description: How a failed sync is repeated.
                properties:
                  backoff:
                    description: The waits between retries.
                    properties:
                      duration:
                        description: The first wait, as a duration or in seconds.
                        type: string
                      factor:
                        description: Each wait is this many times the last.
                        format: int64
                        type: integer
                      maxDuration:
                        description: The longest wait.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  limit:
                    description: The number of retries. A negative number means no limit.
                    format: int64
                    type: integer
                  refresh:
                    description: Retry with the newest revision.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sync:
                properties:
                  autoHealAttemptsCount:
                    description: How many times in a row drift has been healed.
                    format: int64
                    type: integer
                  dryRun:
                    description: Change nothing, and report what would happen.
                    type: boolean
                  manifests:
                    description: Manifests to sync in place of the source's.
                    items:
                      type: string
                    type: array
                  prune:
                    description: Delete the objects that are no longer declared.
                    type: boolean
                  resources:
                    description: Sync only these objects.
                    items:
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  revision:
                    description: The default is the source's `targetRevision`.
                    type: string
                  revisions:
                    description: One revision for each of several sources.
                    items:
                      type: string
                    type: array
                  source:
                    description: Takes the place of the spec's source, as in a rollback.
                    properties:
                      chart:
                        description: A chart of a chart repository.
                        type: string
                      directory:
                        description: Which files of a folder of plain manifests are read.
                        properties:
                          exclude:
                            description: Skip the files that match this glob.
                            type: string
                          include:
                            description: Read only the files that match this glob.
                            type: string
                          jsonnet:
                            properties:
                              extVars:
                                items:
                                  properties:
                                    code:
                                      description: The value is Jsonnet code, not a string.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              libs:
                                description: More folders to import from, relative to the root of the repository.
                                items:
                                  type: string
                                type: array
                              tlas:
                                description: Top-level arguments.
                                items:
                                  properties:
                                    code:
                                      description: The value is Jsonnet code, not a string.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          recurse:
                            description: Also read subfolders.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      helm:
                        description: The arguments of `helm template`.
                        properties:
                          apiVersions:
                            items:
                              type: string
                            type: array
                          fileParameters:
                            items:
                              properties:
                                name:
                                  type: string
                                path:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          ignoreMissingValueFiles:
                            type: boolean
                          kubeVersion:
                            type: string
                          namespace:
                            type: string
                          parameters:
                            items:
                              properties:
                                forceString:
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          passCredentials:
                            type: boolean
                          releaseName:
                            type: string
                          skipCrds:
                            type: boolean
                          skipSchemaValidation:
                            type: boolean
                          skipTests:
                            type: boolean
                          valueFiles:
                            items:
                              type: string
                            type: array
                          values:
                            description: Values as YAML text.
                            type: string
                          valuesObject:
                            description: Values as an object. It replaces `values`.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          version:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      kustomize:
                        description: Edits made to the kustomization before it is built.
                        properties:
                          apiVersions:
                            items:
                              type: string
                            type: array
                          commonAnnotations:
                            additionalProperties:
                              type: string
                            type: object
                          commonAnnotationsEnvsubst:
                            type: boolean
                          commonLabels:
                            additionalProperties:
                              type: string
                            type: object
                          components:
                            items:
                              type: string
                            type: array
                          forceCommonAnnotations:
                            type: boolean
                          forceCommonLabels:
                            type: boolean
                          ignoreMissingComponents:
                            type: boolean
                          images:
                            items:
                              type: string
                            type: array
                          kubeVersion:
                            type: string
                          labelIncludeTemplates:
                            type: boolean
                          labelWithoutSelector:
                            type: boolean
                          namePrefix:
                            type: string
                          nameSuffix:
                            type: string
                          namespace:
                            type: string
                          patches:
                            items:
                              properties:
                                options:
                                  additionalProperties:
                                    type: boolean
                                  type: object
                                patch:
                                  type: string
                                path:
                                  type: string
                                target:
                                  properties:
                                    annotationSelector:
                                      type: string
                                    group:
                                      type: string
                                    kind:
                                      type: string
                                    labelSelector:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    version:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          replicas:
                            items:
                              properties:
                                count:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: A number, or a string that holds one.
                                  x-kubernetes-int-or-string: true
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          version:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      name:
                        description: A name to show.
                        type: string
                      path:
                        description: A folder of the repository.
                        type: string
                      plugin:
                        description: A config management plugin and what is passed to it.
                        properties:
                          env:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          name:
                            type: string
                          parameters:
                            items:
                              properties:
                                array:
                                  items:
                                    type: string
                                  type: array
                                map:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                string:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ref:
                        description: The name by which other sources read this one's files, as `$name/path`.
                        type: string
                      repoURL:
                        description: A Git repository, a chart repository or an OCI registry.
                        type: string
                      tagPrefix:
                        description: Only tags with this prefix count for a version range.
                        type: string
                      targetRevision:
                        description: A branch, tag, commit or version range. The default is HEAD.
                        type: string
                    required:
                    - repoURL
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  sources:
                    items:
                      description: A repository, a revision and the way to turn it into manifests.
                      properties:
                        chart:
                          description: A chart of a chart repository.
                          type: string
                        directory:
                          description: Which files of a folder of plain manifests are read.
                          properties:
                            exclude:
                              description: Skip the files that match this glob.
                              type: string
                            include:
                              description: Read only the files that match this glob.
                              type: string
                            jsonnet:
                              properties:
                                extVars:
                                  items:
                                    properties:
                                      code:
                                        description: The value is Jsonnet code, not a string.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                libs:
                                  description: More folders to import from, relative to the root of the repository.
                                  items:
                                    type: string
                                  type: array
                                tlas:
                                  description: Top-level arguments.
                                  items:
                                    properties:
                                      code:
                                        description: The value is Jsonnet code, not a string.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            recurse:
                              description: Also read subfolders.
                              type: boolean
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        helm:
                          description: The arguments of `helm template`.
                          properties:
                            apiVersions:
                              items:
                                type: string
                              type: array
                            fileParameters:
                              items:
                                properties:
                                  name:
                                    type: string
                                  path:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            ignoreMissingValueFiles:
                              type: boolean
                            kubeVersion:
                              type: string
                            namespace:
                              type: string
                            parameters:
                              items:
                                properties:
                                  forceString:
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            passCredentials:
                              type: boolean
                            releaseName:
                              type: string
                            skipCrds:
                              type: boolean
                            skipSchemaValidation:
                              type: boolean
                            skipTests:
                              type: boolean
                            valueFiles:
                              items:
                                type: string
                              type: array
                            values:
                              description: Values as YAML text.
                              type: string
                            valuesObject:
                              description: Values as an object. It replaces `values`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            version:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kustomize:
                          description: Edits made to the kustomization before it is built.
                          properties:
                            apiVersions:
                              items:
                                type: string
                              type: array
                            commonAnnotations:
                              additionalProperties:
                                type: string
                              type: object
                            commonAnnotationsEnvsubst:
                              type: boolean
                            commonLabels:
                              additionalProperties:
                                type: string
                              type: object
                            components:
                              items:
                                type: string
                              type: array
                            forceCommonAnnotations:
                              type: boolean
                            forceCommonLabels:
                              type: boolean
                            ignoreMissingComponents:
                              type: boolean
                            images:
                              items:
                                type: string
                              type: array
                            kubeVersion:
                              type: string
                            labelIncludeTemplates:
                              type: boolean
                            labelWithoutSelector:
                              type: boolean
                            namePrefix:
                              type: string
                            nameSuffix:
                              type: string
                            namespace:
                              type: string
                            patches:
                              items:
                                properties:
                                  options:
                                    additionalProperties:
                                      type: boolean
                                    type: object
                                  patch:
                                    type: string
                                  path:
                                    type: string
                                  target:
                                    properties:
                                      annotationSelector:
                                        type: string
                                      group:
                                        type: string
                                      kind:
                                        type: string
                                      labelSelector:
                                        type: string
                                      name:
                                        type: string
                                      namespace:
                                        type: string
                                      version:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            replicas:
                              items:
                                properties:
                                  count:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: A number, or a string that holds one.
                                    x-kubernetes-int-or-string: true
                                  name:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            version:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: A name to show.
                          type: string
                        path:
                          description: A folder of the repository.
                          type: string
                        plugin:
                          description: A config management plugin and what is passed to it.
                          properties:
                            env:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            name:
                              type: string
                            parameters:
                              items:
                                properties:
                                  array:
                                    items:
                                      type: string
                                    type: array
                                  map:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    type: string
                                  string:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        ref:
                          description: The name by which other sources read this one's files, as `$name/path`.
                          type: string
                        repoURL:
                          description: A Git repository, a chart repository or an OCI registry.
                          type: string
                        tagPrefix:
                          description: Only tags with this prefix count for a version range.
                          type: string
                        targetRevision:
                          description: A branch, tag, commit or version range. The default is HEAD.
                          type: string
                      required:
                      - repoURL
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  syncOptions:
                    items:
                      type: string
                    type: array
                  syncStrategy:
                    properties:
                      apply:
                        description: Sync without hooks.
                        properties:
                          force:
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      hook:
                        properties:
                          force:
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          spec:
            description: What to deploy, where, and under which rules.
            properties:
              destination:
                description: A cluster, by `server` or by `name`.
                properties:
                  name:
                    type: string
                  namespace:
                    description: The namespace of the objects whose manifests name none.
                    type: string
                  server:
                    description: The URL of the API server. `https://kubernetes.default.svc` is the cluster that Headway runs against.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ignoreDifferences:
                items:
                  description: Fields whose differences do not make an object OutOfSync.
                  properties:
                    group:
                      type: string
                    jqPathExpressions:
                      items:
                        type: string
                      type: array
                    jsonPointers:
                      items:
                        type: string
                      type: array
                    kind:
                      type: string
                    managedFieldsManagers:
                      description: Ignore the fields that these managers own.
                      items:
                        type: string
                      type: array
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              info:
                description: Notes to show with the Application.
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                  required:
                  - name
                  - value
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              project:
                description: The AppProject whose rules apply.
                type: string
              revisionHistoryLimit:
                description: How many syncs `status.history` keeps. The default is 10.
                format: int64
                type: integer
              source:
                description: A repository, a revision and the way to turn it into manifests.
                properties:
                  chart:
                    description: A chart of a chart repository.
                    type: string
                  directory:
                    description: Which files of a folder of plain manifests are read.
                    properties:
                      exclude:
                        description: Skip the files that match this glob.
                        type: string
                      include:
                        description: Read only the files that match this glob.
                        type: string
                      jsonnet:
                        properties:
                          extVars:
                            items:
                              properties:
                                code:
                                  description: The value is Jsonnet code, not a string.
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          libs:
                            description: More folders to import from, relative to the root of the repository.
                            items:
                              type: string
                            type: array
                          tlas:
                            description: Top-level arguments.
                            items:
                              properties:
                                code:
                                  description: The value is Jsonnet code, not a string.
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      recurse:
                        description: Also read subfolders.
                        type: boolean
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  helm:
                    description: The arguments of `helm template`.
                    properties:
                      apiVersions:
                        items:
                          type: string
                        type: array
                      fileParameters:
                        items:
                          properties:
                            name:
                              type: string
                            path:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      ignoreMissingValueFiles:
                        type: boolean
                      kubeVersion:
                        type: string
                      namespace:
                        type: string
                      parameters:
                        items:
                          properties:
                            forceString:
                              type: boolean
                            name:
                              type: string
                            value:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      passCredentials:
                        type: boolean
                      releaseName:
                        type: string
                      skipCrds:
                        type: boolean
                      skipSchemaValidation:
                        type: boolean
                      skipTests:
                        type: boolean
                      valueFiles:
                        items:
                          type: string
                        type: array
                      values:
                        description: Values as YAML text.
                        type: string
                      valuesObject:
                        description: Values as an object. It replaces `values`.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  kustomize:
                    description: Edits made to the kustomization before it is built.
                    properties:
                      apiVersions:
                        items:
                          type: string
                        type: array
                      commonAnnotations:
                        additionalProperties:
                          type: string
                        type: object
                      commonAnnotationsEnvsubst:
                        type: boolean
                      commonLabels:
                        additionalProperties:
                          type: string
                        type: object
                      components:
                        items:
                          type: string
                        type: array
                      forceCommonAnnotations:
                        type: boolean
                      forceCommonLabels:
                        type: boolean
                      ignoreMissingComponents:
                        type: boolean
                      images:
                        items:
                          type: string
                        type: array
                      kubeVersion:
                        type: string
                      labelIncludeTemplates:
                        type: boolean
                      labelWithoutSelector:
                        type: boolean
                      namePrefix:
                        type: string
                      nameSuffix:
                        type: string
                      namespace:
                        type: string
                      patches:
                        items:
                          properties:
                            options:
                              additionalProperties:
                                type: boolean
                              type: object
                            patch:
                              type: string
                            path:
                              type: string
                            target:
                              properties:
                                annotationSelector:
                                  type: string
                                group:
                                  type: string
                                kind:
                                  type: string
                                labelSelector:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      replicas:
                        items:
                          properties:
                            count:
                              anyOf:
                              - type: integer
                              - type: string
                              description: A number, or a string that holds one.
                              x-kubernetes-int-or-string: true
                            name:
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      version:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  name:
                    description: A name to show.
                    type: string
                  path:
                    description: A folder of the repository.
                    type: string
                  plugin:
                    description: A config management plugin and what is passed to it.
                    properties:
                      env:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      name:
                        type: string
                      parameters:
                        items:
                          properties:
                            array:
                              items:
                                type: string
                              type: array
                            map:
                              additionalProperties:
                                type: string
                              type: object
                            name:
                              type: string
                            string:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ref:
                    description: The name by which other sources read this one's files, as `$name/path`.
                    type: string
                  repoURL:
                    description: A Git repository, a chart repository or an OCI registry.
                    type: string
                  tagPrefix:
                    description: Only tags with this prefix count for a version range.
                    type: string
                  targetRevision:
                    description: A branch, tag, commit or version range. The default is HEAD.
                    type: string
                required:
                - repoURL
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sourceHydrator:
                description: Renders one branch into another, and syncs from that.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sources:
                description: Several sources. Where there are any, `source` does not count.
                items:
                  description: A repository, a revision and the way to turn it into manifests.
                  properties:
                    chart:
                      description: A chart of a chart repository.
                      type: string
                    directory:
                      description: Which files of a folder of plain manifests are read.
                      properties:
                        exclude:
                          description: Skip the files that match this glob.
                          type: string
                        include:
                          description: Read only the files that match this glob.
                          type: string
                        jsonnet:
                          properties:
                            extVars:
                              items:
                                properties:
                                  code:
                                    description: The value is Jsonnet code, not a string.
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            libs:
                              description: More folders to import from, relative to the root of the repository.
                              items:
                                type: string
                              type: array
                            tlas:
                              description: Top-level arguments.
                              items:
                                properties:
                                  code:
                                    description: The value is Jsonnet code, not a string.
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        recurse:
                          description: Also read subfolders.
                          type: boolean
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    helm:
                      description: The arguments of `helm template`.
                      properties:
                        apiVersions:
                          items:
                            type: string
                          type: array
                        fileParameters:
                          items:
                            properties:
                              name:
                                type: string
                              path:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        ignoreMissingValueFiles:
                          type: boolean
                        kubeVersion:
                          type: string
                        namespace:
                          type: string
                        parameters:
                          items:
                            properties:
                              forceString:
                                type: boolean
                              name:
                                type: string
                              value:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        passCredentials:
                          type: boolean
                        releaseName:
                          type: string
                        skipCrds:
                          type: boolean
                        skipSchemaValidation:
                          type: boolean
                        skipTests:
                          type: boolean
                        valueFiles:
                          items:
                            type: string
                          type: array
                        values:
                          description: Values as YAML text.
                          type: string
                        valuesObject:
                          description: Values as an object. It replaces `values`.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kustomize:
                      description: Edits made to the kustomization before it is built.
                      properties:
                        apiVersions:
                          items:
                            type: string
                          type: array
                        commonAnnotations:
                          additionalProperties:
                            type: string
                          type: object
                        commonAnnotationsEnvsubst:
                          type: boolean
                        commonLabels:
                          additionalProperties:
                            type: string
                          type: object
                        components:
                          items:
                            type: string
                          type: array
                        forceCommonAnnotations:
                          type: boolean
                        forceCommonLabels:
                          type: boolean
                        ignoreMissingComponents:
                          type: boolean
                        images:
                          items:
                            type: string
                          type: array
                        kubeVersion:
                          type: string
                        labelIncludeTemplates:
                          type: boolean
                        labelWithoutSelector:
                          type: boolean
                        namePrefix:
                          type: string
                        nameSuffix:
                          type: string
                        namespace:
                          type: string
                        patches:
                          items:
                            properties:
                              options:
                                additionalProperties:
                                  type: boolean
                                type: object
                              patch:
                                type: string
                              path:
                                type: string
                              target:
                                properties:
                                  annotationSelector:
                                    type: string
                                  group:
                                    type: string
                                  kind:
                                    type: string
                                  labelSelector:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                  version:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        replicas:
                          items:
                            properties:
                              count:
                                anyOf:
                                - type: integer
                                - type: string
                                description: A number, or a string that holds one.
                                x-kubernetes-int-or-string: true
                              name:
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        version:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: A name to show.
                      type: string
                    path:
                      description: A folder of the repository.
                      type: string
                    plugin:
                      description: A config management plugin and what is passed to it.
                      properties:
                        env:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        name:
                          type: string
                        parameters:
                          items:
                            properties:
                              array:
                                items:
                                  type: string
                                type: array
                              map:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              string:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    ref:
                      description: The name by which other sources read this one's files, as `$name/path`.
                      type: string
                    repoURL:
                      description: A Git repository, a chart repository or an OCI registry.
                      type: string
                    tagPrefix:
                      description: Only tags with this prefix count for a version range.
                      type: string
                    targetRevision:
                      description: A branch, tag, commit or version range. The default is HEAD.
                      type: string
                  required:
                  - repoURL
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              syncPolicy:
                description: When and how to sync.
                properties:
                  automated:
                    description: Sync without being asked.
                    properties:
                      allowEmpty:
                        description: Prune even when nothing is declared.
                        type: boolean
                      enabled:
                        description: Only `false` turns automated sync off.
                        type: boolean
                      prune:
                        description: Delete the objects that are no longer declared.
                        type: boolean
                      selfHeal:
                        description: Undo changes made in the cluster.
                        type: boolean
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  managedNamespaceMetadata:
                    description: Put on the namespace that `CreateNamespace=true` makes.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  retry:
                    description: How a failed sync is repeated.
                    properties:
                      backoff:
                        description: The waits between retries.
                        properties:
                          duration:
                            description: The first wait, as a duration or in seconds.
                            type: string
                          factor:
                            description: Each wait is this many times the last.
                            format: int64
                            type: integer
                          maxDuration:
                            description: The longest wait.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      limit:
                        description: The number of retries. A negative number means no limit.
                        format: int64
                        type: integer
                      refresh:
                        description: Retry with the newest revision.
                        type: boolean
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  syncOptions:
                    description: Options such as `CreateNamespace=true`.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - destination
            - project
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: What the controller last saw and did.
            properties:
              conditions:
                description: What is wrong, and what to do about it.
                items:
                  properties:
                    lastTransitionTime:
                      description: When this last changed.
                      format: date-time
                      type: string
                    message:
                      type: string
                    type:
                      description: Ends in Error or Warning.
                      type: string
                  required:
                  - message
                  - type
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              controllerNamespace:
                type: string
              health:
                description: Whether what is deployed works.
                properties:
                  lastTransitionTime:
                    description: When this last changed.
                    format: date-time
                    type: string
                  message:
                    type: string
                  status:
                    description: Healthy, Suspended, Progressing, Missing, Degraded or Unknown.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              history:
                description: The successful syncs of the whole Application, newest last.
                items:
                  properties:
                    deployStartedAt:
                      description: When the sync began.
                      format: date-time
                      type: string
                    deployedAt:
                      description: When the sync ended.
                      format: date-time
                      type: string
                    id:
                      format: int64
                      type: integer
                    initiatedBy:
                      description: Who asked for the sync.
                      properties:
                        automated:
                          type: boolean
                        username:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    revision:
                      type: string
                    revisions:
                      items:
                        type: string
                      type: array
                    source:
                      description: A repository, a revision and the way to turn it into manifests.
                      properties:
                        chart:
                          description: A chart of a chart repository.
                          type: string
                        directory:
                          description: Which files of a folder of plain manifests are read.
                          properties:
                            exclude:
                              description: Skip the files that match this glob.
                              type: string
                            include:
                              description: Read only the files that match this glob.
                              type: string
                            jsonnet:
                              properties:
                                extVars:
                                  items:
                                    properties:
                                      code:
                                        description: The value is Jsonnet code, not a string.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                libs:
                                  description: More folders to import from, relative to the root of the repository.
                                  items:
                                    type: string
                                  type: array
                                tlas:
                                  description: Top-level arguments.
                                  items:
                                    properties:
                                      code:
                                        description: The value is Jsonnet code, not a string.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            recurse:
                              description: Also read subfolders.
                              type: boolean
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        helm:
                          description: The arguments of `helm template`.
                          properties:
                            apiVersions:
                              items:
                                type: string
                              type: array
                            fileParameters:
                              items:
                                properties:
                                  name:
                                    type: string
                                  path:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            ignoreMissingValueFiles:
                              type: boolean
                            kubeVersion:
                              type: string
                            namespace:
                              type: string
                            parameters:
                              items:
                                properties:
                                  forceString:
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            passCredentials:
                              type: boolean
                            releaseName:
                              type: string
                            skipCrds:
                              type: boolean
                            skipSchemaValidation:
                              type: boolean
                            skipTests:
                              type: boolean
                            valueFiles:
                              items:
                                type: string
                              type: array
                            values:
                              description: Values as YAML text.
                              type: string
                            valuesObject:
                              description: Values as an object. It replaces `values`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            version:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kustomize:
                          description: Edits made to the kustomization before it is built.
                          properties:
                            apiVersions:
                              items:
                                type: string
                              type: array
                            commonAnnotations:
                              additionalProperties:
                                type: string
                              type: object
                            commonAnnotationsEnvsubst:
                              type: boolean
                            commonLabels:
                              additionalProperties:
                                type: string
                              type: object
                            components:
                              items:
                                type: string
                              type: array
                            forceCommonAnnotations:
                              type: boolean
                            forceCommonLabels:
                              type: boolean
                            ignoreMissingComponents:
                              type: boolean
                            images:
                              items:
                                type: string
                              type: array
                            kubeVersion:
                              type: string
                            labelIncludeTemplates:
                              type: boolean
                            labelWithoutSelector:
                              type: boolean
                            namePrefix:
                              type: string
                            nameSuffix:
                              type: string
                            namespace:
                              type: string
                            patches:
                              items:
                                properties:
                                  options:
                                    additionalProperties:
                                      type: boolean
                                    type: object
                                  patch:
                                    type: string
                                  path:
                                    type: string
                                  target:
                                    properties:
                                      annotationSelector:
                                        type: string
                                      group:
                                        type: string
                                      kind:
                                        type: string
                                      labelSelector:
                                        type: string
                                      name:
                                        type: string
                                      namespace:
                                        type: string
                                      version:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            replicas:
                              items:
                                properties:
                                  count:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: A number, or a string that holds one.
                                    x-kubernetes-int-or-string: true
                                  name:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            version:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: A name to show.
                          type: string
                        path:
                          description: A folder of the repository.
                          type: string
                        plugin:
                          description: A config management plugin and what is passed to it.
                          properties:
                            env:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            name:
                              type: string
                            parameters:
                              items:
                                properties:
                                  array:
                                    items:
                                      type: string
                                    type: array
                                  map:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    type: string
                                  string:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        ref:
                          description: The name by which other sources read this one's files, as `$name/path`.
                          type: string
                        repoURL:
                          description: A Git repository, a chart repository or an OCI registry.
                          type: string
                        tagPrefix:
                          description: Only tags with this prefix count for a version range.
                          type: string
                        targetRevision:
                          description: A branch, tag, commit or version range. The default is HEAD.
                          type: string
                      required:
                      - repoURL
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    sources:
                      items:
                        description: A repository, a revision and the way to turn it into manifests.
                        properties:
                          chart:
                            description: A chart of a chart repository.
                            type: string
                          directory:
                            description: Which files of a folder of plain manifests are read.
                            properties:
                              exclude:
                                description: Skip the files that match this glob.
                                type: string
                              include:
                                description: Read only the files that match this glob.
                                type: string
                              jsonnet:
                                properties:
                                  extVars:
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  libs:
                                    description: More folders to import from, relative to the root of the repository.
                                    items:
                                      type: string
                                    type: array
                                  tlas:
                                    description: Top-level arguments.
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              recurse:
                                description: Also read subfolders.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          helm:
                            description: The arguments of `helm template`.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              fileParameters:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    path:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              ignoreMissingValueFiles:
                                type: boolean
                              kubeVersion:
                                type: string
                              namespace:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    forceString:
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              passCredentials:
                                type: boolean
                              releaseName:
                                type: string
                              skipCrds:
                                type: boolean
                              skipSchemaValidation:
                                type: boolean
                              skipTests:
                                type: boolean
                              valueFiles:
                                items:
                                  type: string
                                type: array
                              values:
                                description: Values as YAML text.
                                type: string
                              valuesObject:
                                description: Values as an object. It replaces `values`.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          kustomize:
                            description: Edits made to the kustomization before it is built.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              commonAnnotations:
                                additionalProperties:
                                  type: string
                                type: object
                              commonAnnotationsEnvsubst:
                                type: boolean
                              commonLabels:
                                additionalProperties:
                                  type: string
                                type: object
                              components:
                                items:
                                  type: string
                                type: array
                              forceCommonAnnotations:
                                type: boolean
                              forceCommonLabels:
                                type: boolean
                              ignoreMissingComponents:
                                type: boolean
                              images:
                                items:
                                  type: string
                                type: array
                              kubeVersion:
                                type: string
                              labelIncludeTemplates:
                                type: boolean
                              labelWithoutSelector:
                                type: boolean
                              namePrefix:
                                type: string
                              nameSuffix:
                                type: string
                              namespace:
                                type: string
                              patches:
                                items:
                                  properties:
                                    options:
                                      additionalProperties:
                                        type: boolean
                                      type: object
                                    patch:
                                      type: string
                                    path:
                                      type: string
                                    target:
                                      properties:
                                        annotationSelector:
                                          type: string
                                        group:
                                          type: string
                                        kind:
                                          type: string
                                        labelSelector:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        version:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              replicas:
                                items:
                                  properties:
                                    count:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: A number, or a string that holds one.
                                      x-kubernetes-int-or-string: true
                                    name:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          name:
                            description: A name to show.
                            type: string
                          path:
                            description: A folder of the repository.
                            type: string
                          plugin:
                            description: A config management plugin and what is passed to it.
                            properties:
                              env:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              name:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    array:
                                      items:
                                        type: string
                                      type: array
                                    map:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    string:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ref:
                            description: The name by which other sources read this one's files, as `$name/path`.
                            type: string
                          repoURL:
                            description: A Git repository, a chart repository or an OCI registry.
                            type: string
                          tagPrefix:
                            description: Only tags with this prefix count for a version range.
                            type: string
                          targetRevision:
                            description: A branch, tag, commit or version range. The default is HEAD.
                            type: string
                        required:
                        - repoURL
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                  required:
                  - id
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              operationState:
                description: The sync under way, or the last one.
                properties:
                  finishedAt:
                    description: 'While the phase is Running: when the attempt failed that is about to be retried.'
                    format: date-time
                    type: string
                  message:
                    description: What the sync waits for, or how it ended.
                    type: string
                  operation:
                    description: A request to sync.
                    properties:
                      info:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      initiatedBy:
                        description: Who asked for the sync.
                        properties:
                          automated:
                            type: boolean
                          username:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      retry:
                        description: How a failed sync is repeated.
                        properties:
                          backoff:
                            description: The waits between retries.
                            properties:
                              duration:
                                description: The first wait, as a duration or in seconds.
                                type: string
                              factor:
                                description: Each wait is this many times the last.
                                format: int64
                                type: integer
                              maxDuration:
                                description: The longest wait.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          limit:
                            description: The number of retries. A negative number means no limit.
                            format: int64
                            type: integer
                          refresh:
                            description: Retry with the newest revision.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      sync:
                        properties:
                          autoHealAttemptsCount:
                            description: How many times in a row drift has been healed.
                            format: int64
                            type: integer
                          dryRun:
                            description: Change nothing, and report what would happen.
                            type: boolean
                          manifests:
                            description: Manifests to sync in place of the source's.
                            items:
                              type: string
                            type: array
                          prune:
                            description: Delete the objects that are no longer declared.
                            type: boolean
                          resources:
                            description: Sync only these objects.
                            items:
                              properties:
                                group:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          revision:
                            description: The default is the source's `targetRevision`.
                            type: string
                          revisions:
                            description: One revision for each of several sources.
                            items:
                              type: string
                            type: array
                          source:
                            description: Takes the place of the spec's source, as in a rollback.
                            properties:
                              chart:
                                description: A chart of a chart repository.
                                type: string
                              directory:
                                description: Which files of a folder of plain manifests are read.
                                properties:
                                  exclude:
                                    description: Skip the files that match this glob.
                                    type: string
                                  include:
                                    description: Read only the files that match this glob.
                                    type: string
                                  jsonnet:
                                    properties:
                                      extVars:
                                        items:
                                          properties:
                                            code:
                                              description: The value is Jsonnet code, not a string.
                                              type: boolean
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      libs:
                                        description: More folders to import from, relative to the root of the repository.
                                        items:
                                          type: string
                                        type: array
                                      tlas:
                                        description: Top-level arguments.
                                        items:
                                          properties:
                                            code:
                                              description: The value is Jsonnet code, not a string.
                                              type: boolean
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  recurse:
                                    description: Also read subfolders.
                                    type: boolean
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              helm:
                                description: The arguments of `helm template`.
                                properties:
                                  apiVersions:
                                    items:
                                      type: string
                                    type: array
                                  fileParameters:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        path:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  ignoreMissingValueFiles:
                                    type: boolean
                                  kubeVersion:
                                    type: string
                                  namespace:
                                    type: string
                                  parameters:
                                    items:
                                      properties:
                                        forceString:
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  passCredentials:
                                    type: boolean
                                  releaseName:
                                    type: string
                                  skipCrds:
                                    type: boolean
                                  skipSchemaValidation:
                                    type: boolean
                                  skipTests:
                                    type: boolean
                                  valueFiles:
                                    items:
                                      type: string
                                    type: array
                                  values:
                                    description: Values as YAML text.
                                    type: string
                                  valuesObject:
                                    description: Values as an object. It replaces `values`.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  version:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              kustomize:
                                description: Edits made to the kustomization before it is built.
                                properties:
                                  apiVersions:
                                    items:
                                      type: string
                                    type: array
                                  commonAnnotations:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  commonAnnotationsEnvsubst:
                                    type: boolean
                                  commonLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  components:
                                    items:
                                      type: string
                                    type: array
                                  forceCommonAnnotations:
                                    type: boolean
                                  forceCommonLabels:
                                    type: boolean
                                  ignoreMissingComponents:
                                    type: boolean
                                  images:
                                    items:
                                      type: string
                                    type: array
                                  kubeVersion:
                                    type: string
                                  labelIncludeTemplates:
                                    type: boolean
                                  labelWithoutSelector:
                                    type: boolean
                                  namePrefix:
                                    type: string
                                  nameSuffix:
                                    type: string
                                  namespace:
                                    type: string
                                  patches:
                                    items:
                                      properties:
                                        options:
                                          additionalProperties:
                                            type: boolean
                                          type: object
                                        patch:
                                          type: string
                                        path:
                                          type: string
                                        target:
                                          properties:
                                            annotationSelector:
                                              type: string
                                            group:
                                              type: string
                                            kind:
                                              type: string
                                            labelSelector:
                                              type: string
                                            name:
                                              type: string
                                            namespace:
                                              type: string
                                            version:
                                              type: string
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  replicas:
                                    items:
                                      properties:
                                        count:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          description: A number, or a string that holds one.
                                          x-kubernetes-int-or-string: true
                                        name:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  version:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: A name to show.
                                type: string
                              path:
                                description: A folder of the repository.
                                type: string
                              plugin:
                                description: A config management plugin and what is passed to it.
                                properties:
                                  env:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  name:
                                    type: string
                                  parameters:
                                    items:
                                      properties:
                                        array:
                                          items:
                                            type: string
                                          type: array
                                        map:
                                          additionalProperties:
                                            type: string
                                          type: object
                                        name:
                                          type: string
                                        string:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              ref:
                                description: The name by which other sources read this one's files, as `$name/path`.
                                type: string
                              repoURL:
                                description: A Git repository, a chart repository or an OCI registry.
                                type: string
                              tagPrefix:
                                description: Only tags with this prefix count for a version range.
                                type: string
                              targetRevision:
                                description: A branch, tag, commit or version range. The default is HEAD.
                                type: string
                            required:
                            - repoURL
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          sources:
                            items:
                              description: A repository, a revision and the way to turn it into manifests.
                              properties:
                                chart:
                                  description: A chart of a chart repository.
                                  type: string
                                directory:
                                  description: Which files of a folder of plain manifests are read.
                                  properties:
                                    exclude:
                                      description: Skip the files that match this glob.
                                      type: string
                                    include:
                                      description: Read only the files that match this glob.
                                      type: string
                                    jsonnet:
                                      properties:
                                        extVars:
                                          items:
                                            properties:
                                              code:
                                                description: The value is Jsonnet code, not a string.
                                                type: boolean
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          type: array
                                        libs:
                                          description: More folders to import from, relative to the root of the repository.
                                          items:
                                            type: string
                                          type: array
                                        tlas:
                                          description: Top-level arguments.
                                          items:
                                            properties:
                                              code:
                                                description: The value is Jsonnet code, not a string.
                                                type: boolean
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          type: array
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    recurse:
                                      description: Also read subfolders.
                                      type: boolean
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                helm:
                                  description: The arguments of `helm template`.
                                  properties:
                                    apiVersions:
                                      items:
                                        type: string
                                      type: array
                                    fileParameters:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          path:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    ignoreMissingValueFiles:
                                      type: boolean
                                    kubeVersion:
                                      type: string
                                    namespace:
                                      type: string
                                    parameters:
                                      items:
                                        properties:
                                          forceString:
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    passCredentials:
                                      type: boolean
                                    releaseName:
                                      type: string
                                    skipCrds:
                                      type: boolean
                                    skipSchemaValidation:
                                      type: boolean
                                    skipTests:
                                      type: boolean
                                    valueFiles:
                                      items:
                                        type: string
                                      type: array
                                    values:
                                      description: Values as YAML text.
                                      type: string
                                    valuesObject:
                                      description: Values as an object. It replaces `values`.
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    version:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                kustomize:
                                  description: Edits made to the kustomization before it is built.
                                  properties:
                                    apiVersions:
                                      items:
                                        type: string
                                      type: array
                                    commonAnnotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    commonAnnotationsEnvsubst:
                                      type: boolean
                                    commonLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    components:
                                      items:
                                        type: string
                                      type: array
                                    forceCommonAnnotations:
                                      type: boolean
                                    forceCommonLabels:
                                      type: boolean
                                    ignoreMissingComponents:
                                      type: boolean
                                    images:
                                      items:
                                        type: string
                                      type: array
                                    kubeVersion:
                                      type: string
                                    labelIncludeTemplates:
                                      type: boolean
                                    labelWithoutSelector:
                                      type: boolean
                                    namePrefix:
                                      type: string
                                    nameSuffix:
                                      type: string
                                    namespace:
                                      type: string
                                    patches:
                                      items:
                                        properties:
                                          options:
                                            additionalProperties:
                                              type: boolean
                                            type: object
                                          patch:
                                            type: string
                                          path:
                                            type: string
                                          target:
                                            properties:
                                              annotationSelector:
                                                type: string
                                              group:
                                                type: string
                                              kind:
                                                type: string
                                              labelSelector:
                                                type: string
                                              name:
                                                type: string
                                              namespace:
                                                type: string
                                              version:
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    replicas:
                                      items:
                                        properties:
                                          count:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            description: A number, or a string that holds one.
                                            x-kubernetes-int-or-string: true
                                          name:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    version:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                name:
                                  description: A name to show.
                                  type: string
                                path:
                                  description: A folder of the repository.
                                  type: string
                                plugin:
                                  description: A config management plugin and what is passed to it.
                                  properties:
                                    env:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    name:
                                      type: string
                                    parameters:
                                      items:
                                        properties:
                                          array:
                                            items:
                                              type: string
                                            type: array
                                          map:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          string:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                ref:
                                  description: The name by which other sources read this one's files, as `$name/path`.
                                  type: string
                                repoURL:
                                  description: A Git repository, a chart repository or an OCI registry.
                                  type: string
                                tagPrefix:
                                  description: Only tags with this prefix count for a version range.
                                  type: string
                                targetRevision:
                                  description: A branch, tag, commit or version range. The default is HEAD.
                                  type: string
                              required:
                              - repoURL
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          syncOptions:
                            items:
                              type: string
                            type: array
                          syncStrategy:
                            properties:
                              apply:
                                description: Sync without hooks.
                                properties:
                                  force:
                                    type: boolean
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              hook:
                                properties:
                                  force:
                                    type: boolean
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  phase:
                    description: Running, Terminating, Succeeded, Failed or Error. Writing Terminating ends the sync.
                    type: string
                  retryCount:
                    format: int64
                    type: integer
                  startedAt:
                    description: When the sync began.
                    format: date-time
                    type: string
                  syncResult:
                    description: What the sync deployed, and what became of each object.
                    properties:
                      managedNamespaceMetadata:
                        description: Put on the namespace that `CreateNamespace=true` makes.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        items:
                          description: What a sync did to one object.
                          properties:
                            group:
                              type: string
                            hookPhase:
                              description: Set on plain objects too.
                              type: string
                            hookType:
                              type: string
                            images:
                              items:
                                type: string
                              type: array
                            kind:
                              type: string
                            message:
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                            status:
                              type: string
                            syncPhase:
                              type: string
                            version:
                              type: string
                          required:
                          - group
                          - kind
                          - name
                          - namespace
                          - version
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      revision:
                        description: Empty where there are several sources.
                        type: string
                      revisions:
                        items:
                          type: string
                        type: array
                      source:
                        description: A repository, a revision and the way to turn it into manifests.
                        properties:
                          chart:
                            description: A chart of a chart repository.
                            type: string
                          directory:
                            description: Which files of a folder of plain manifests are read.
                            properties:
                              exclude:
                                description: Skip the files that match this glob.
                                type: string
                              include:
                                description: Read only the files that match this glob.
                                type: string
                              jsonnet:
                                properties:
                                  extVars:
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  libs:
                                    description: More folders to import from, relative to the root of the repository.
                                    items:
                                      type: string
                                    type: array
                                  tlas:
                                    description: Top-level arguments.
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              recurse:
                                description: Also read subfolders.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          helm:
                            description: The arguments of `helm template`.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              fileParameters:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    path:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              ignoreMissingValueFiles:
                                type: boolean
                              kubeVersion:
                                type: string
                              namespace:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    forceString:
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              passCredentials:
                                type: boolean
                              releaseName:
                                type: string
                              skipCrds:
                                type: boolean
                              skipSchemaValidation:
                                type: boolean
                              skipTests:
                                type: boolean
                              valueFiles:
                                items:
                                  type: string
                                type: array
                              values:
                                description: Values as YAML text.
                                type: string
                              valuesObject:
                                description: Values as an object. It replaces `values`.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          kustomize:
                            description: Edits made to the kustomization before it is built.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              commonAnnotations:
                                additionalProperties:
                                  type: string
                                type: object
                              commonAnnotationsEnvsubst:
                                type: boolean
                              commonLabels:
                                additionalProperties:
                                  type: string
                                type: object
                              components:
                                items:
                                  type: string
                                type: array
                              forceCommonAnnotations:
                                type: boolean
                              forceCommonLabels:
                                type: boolean
                              ignoreMissingComponents:
                                type: boolean
                              images:
                                items:
                                  type: string
                                type: array
                              kubeVersion:
                                type: string
                              labelIncludeTemplates:
                                type: boolean
                              labelWithoutSelector:
                                type: boolean
                              namePrefix:
                                type: string
                              nameSuffix:
                                type: string
                              namespace:
                                type: string
                              patches:
                                items:
                                  properties:
                                    options:
                                      additionalProperties:
                                        type: boolean
                                      type: object
                                    patch:
                                      type: string
                                    path:
                                      type: string
                                    target:
                                      properties:
                                        annotationSelector:
                                          type: string
                                        group:
                                          type: string
                                        kind:
                                          type: string
                                        labelSelector:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        version:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              replicas:
                                items:
                                  properties:
                                    count:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: A number, or a string that holds one.
                                      x-kubernetes-int-or-string: true
                                    name:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          name:
                            description: A name to show.
                            type: string
                          path:
                            description: A folder of the repository.
                            type: string
                          plugin:
                            description: A config management plugin and what is passed to it.
                            properties:
                              env:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              name:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    array:
                                      items:
                                        type: string
                                      type: array
                                    map:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    string:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ref:
                            description: The name by which other sources read this one's files, as `$name/path`.
                            type: string
                          repoURL:
                            description: A Git repository, a chart repository or an OCI registry.
                            type: string
                          tagPrefix:
                            description: Only tags with this prefix count for a version range.
                            type: string
                          targetRevision:
                            description: A branch, tag, commit or version range. The default is HEAD.
                            type: string
                        required:
                        - repoURL
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      sources:
                        items:
                          description: A repository, a revision and the way to turn it into manifests.
                          properties:
                            chart:
                              description: A chart of a chart repository.
                              type: string
                            directory:
                              description: Which files of a folder of plain manifests are read.
                              properties:
                                exclude:
                                  description: Skip the files that match this glob.
                                  type: string
                                include:
                                  description: Read only the files that match this glob.
                                  type: string
                                jsonnet:
                                  properties:
                                    extVars:
                                      items:
                                        properties:
                                          code:
                                            description: The value is Jsonnet code, not a string.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    libs:
                                      description: More folders to import from, relative to the root of the repository.
                                      items:
                                        type: string
                                      type: array
                                    tlas:
                                      description: Top-level arguments.
                                      items:
                                        properties:
                                          code:
                                            description: The value is Jsonnet code, not a string.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                recurse:
                                  description: Also read subfolders.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            helm:
                              description: The arguments of `helm template`.
                              properties:
                                apiVersions:
                                  items:
                                    type: string
                                  type: array
                                fileParameters:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      path:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                ignoreMissingValueFiles:
                                  type: boolean
                                kubeVersion:
                                  type: string
                                namespace:
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      forceString:
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                passCredentials:
                                  type: boolean
                                releaseName:
                                  type: string
                                skipCrds:
                                  type: boolean
                                skipSchemaValidation:
                                  type: boolean
                                skipTests:
                                  type: boolean
                                valueFiles:
                                  items:
                                    type: string
                                  type: array
                                values:
                                  description: Values as YAML text.
                                  type: string
                                valuesObject:
                                  description: Values as an object. It replaces `values`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            kustomize:
                              description: Edits made to the kustomization before it is built.
                              properties:
                                apiVersions:
                                  items:
                                    type: string
                                  type: array
                                commonAnnotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                commonAnnotationsEnvsubst:
                                  type: boolean
                                commonLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                components:
                                  items:
                                    type: string
                                  type: array
                                forceCommonAnnotations:
                                  type: boolean
                                forceCommonLabels:
                                  type: boolean
                                ignoreMissingComponents:
                                  type: boolean
                                images:
                                  items:
                                    type: string
                                  type: array
                                kubeVersion:
                                  type: string
                                labelIncludeTemplates:
                                  type: boolean
                                labelWithoutSelector:
                                  type: boolean
                                namePrefix:
                                  type: string
                                nameSuffix:
                                  type: string
                                namespace:
                                  type: string
                                patches:
                                  items:
                                    properties:
                                      options:
                                        additionalProperties:
                                          type: boolean
                                        type: object
                                      patch:
                                        type: string
                                      path:
                                        type: string
                                      target:
                                        properties:
                                          annotationSelector:
                                            type: string
                                          group:
                                            type: string
                                          kind:
                                            type: string
                                          labelSelector:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                          version:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                replicas:
                                  items:
                                    properties:
                                      count:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: A number, or a string that holds one.
                                        x-kubernetes-int-or-string: true
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: A name to show.
                              type: string
                            path:
                              description: A folder of the repository.
                              type: string
                            plugin:
                              description: A config management plugin and what is passed to it.
                              properties:
                                env:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                name:
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      array:
                                        items:
                                          type: string
                                        type: array
                                      map:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      string:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            ref:
                              description: The name by which other sources read this one's files, as `$name/path`.
                              type: string
                            repoURL:
                              description: A Git repository, a chart repository or an OCI registry.
                              type: string
                            tagPrefix:
                              description: Only tags with this prefix count for a version range.
                              type: string
                            targetRevision:
                              description: A branch, tag, commit or version range. The default is HEAD.
                              type: string
                          required:
                          - repoURL
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    required:
                    - revision
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - operation
                - phase
                type: object
                x-kubernetes-preserve-unknown-fields: true
              reconciledAt:
                description: When the status last changed or a refresh was answered.
                format: date-time
                type: string
              resourceHealthSource:
                type: string
              resources:
                description: Every object that is declared or left over.
                items:
                  properties:
                    group:
                      type: string
                    health:
                      description: Whether what is deployed works.
                      properties:
                        lastTransitionTime:
                          description: When this last changed.
                          format: date-time
                          type: string
                        message:
                          type: string
                        status:
                          description: Healthy, Suspended, Progressing, Missing, Degraded or Unknown.
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    hook:
                      type: boolean
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    requiresDeletionConfirmation:
                      type: boolean
                    requiresPruning:
                      type: boolean
                    status:
                      type: string
                    syncWave:
                      format: int64
                      type: integer
                    version:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              sourceType:
                description: The tool that renders a source.
                type: string
              sourceTypes:
                items:
                  description: The tool that renders a source.
                  type: string
                type: array
              summary:
                description: What the live objects run and expose.
                properties:
                  externalURLs:
                    items:
                      type: string
                    type: array
                  images:
                    items:
                      type: string
                    type: array
                  isAppOfApps:
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sync:
                description: Whether the cluster matches the sources.
                properties:
                  comparedTo:
                    description: The parts of the spec that the comparison used.
                    properties:
                      destination:
                        description: A cluster, by `server` or by `name`.
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The namespace of the objects whose manifests name none.
                            type: string
                          server:
                            description: The URL of the API server. `https://kubernetes.default.svc` is the cluster that Headway runs against.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ignoreDifferences:
                        items:
                          description: Fields whose differences do not make an object OutOfSync.
                          properties:
                            group:
                              type: string
                            jqPathExpressions:
                              items:
                                type: string
                              type: array
                            jsonPointers:
                              items:
                                type: string
                              type: array
                            kind:
                              type: string
                            managedFieldsManagers:
                              description: Ignore the fields that these managers own.
                              items:
                                type: string
                              type: array
                            name:
                              type: string
                            namespace:
                              type: string
                          required:
                          - kind
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      source:
                        description: A repository, a revision and the way to turn it into manifests.
                        properties:
                          chart:
                            description: A chart of a chart repository.
                            type: string
                          directory:
                            description: Which files of a folder of plain manifests are read.
                            properties:
                              exclude:
                                description: Skip the files that match this glob.
                                type: string
                              include:
                                description: Read only the files that match this glob.
                                type: string
                              jsonnet:
                                properties:
                                  extVars:
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  libs:
                                    description: More folders to import from, relative to the root of the repository.
                                    items:
                                      type: string
                                    type: array
                                  tlas:
                                    description: Top-level arguments.
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              recurse:
                                description: Also read subfolders.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          helm:
                            description: The arguments of `helm template`.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              fileParameters:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    path:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              ignoreMissingValueFiles:
                                type: boolean
                              kubeVersion:
                                type: string
                              namespace:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    forceString:
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              passCredentials:
                                type: boolean
                              releaseName:
                                type: string
                              skipCrds:
                                type: boolean
                              skipSchemaValidation:
                                type: boolean
                              skipTests:
                                type: boolean
                              valueFiles:
                                items:
                                  type: string
                                type: array
                              values:
                                description: Values as YAML text.
                                type: string
                              valuesObject:
                                description: Values as an object. It replaces `values`.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          kustomize:
                            description: Edits made to the kustomization before it is built.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              commonAnnotations:
                                additionalProperties:
                                  type: string
                                type: object
                              commonAnnotationsEnvsubst:
                                type: boolean
                              commonLabels:
                                additionalProperties:
                                  type: string
                                type: object
                              components:
                                items:
                                  type: string
                                type: array
                              forceCommonAnnotations:
                                type: boolean
                              forceCommonLabels:
                                type: boolean
                              ignoreMissingComponents:
                                type: boolean
                              images:
                                items:
                                  type: string
                                type: array
                              kubeVersion:
                                type: string
                              labelIncludeTemplates:
                                type: boolean
                              labelWithoutSelector:
                                type: boolean
                              namePrefix:
                                type: string
                              nameSuffix:
                                type: string
                              namespace:
                                type: string
                              patches:
                                items:
                                  properties:
                                    options:
                                      additionalProperties:
                                        type: boolean
                                      type: object
                                    patch:
                                      type: string
                                    path:
                                      type: string
                                    target:
                                      properties:
                                        annotationSelector:
                                          type: string
                                        group:
                                          type: string
                                        kind:
                                          type: string
                                        labelSelector:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        version:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              replicas:
                                items:
                                  properties:
                                    count:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: A number, or a string that holds one.
                                      x-kubernetes-int-or-string: true
                                    name:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          name:
                            description: A name to show.
                            type: string
                          path:
                            description: A folder of the repository.
                            type: string
                          plugin:
                            description: A config management plugin and what is passed to it.
                            properties:
                              env:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              name:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    array:
                                      items:
                                        type: string
                                      type: array
                                    map:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    string:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ref:
                            description: The name by which other sources read this one's files, as `$name/path`.
                            type: string
                          repoURL:
                            description: A Git repository, a chart repository or an OCI registry.
                            type: string
                          tagPrefix:
                            description: Only tags with this prefix count for a version range.
                            type: string
                          targetRevision:
                            description: A branch, tag, commit or version range. The default is HEAD.
                            type: string
                        required:
                        - repoURL
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      sources:
                        items:
                          description: A repository, a revision and the way to turn it into manifests.
                          properties:
                            chart:
                              description: A chart of a chart repository.
                              type: string
                            directory:
                              description: Which files of a folder of plain manifests are read.
                              properties:
                                exclude:
                                  description: Skip the files that match this glob.
                                  type: string
                                include:
                                  description: Read only the files that match this glob.
                                  type: string
                                jsonnet:
                                  properties:
                                    extVars:
                                      items:
                                        properties:
                                          code:
                                            description: The value is Jsonnet code, not a string.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    libs:
                                      description: More folders to import from, relative to the root of the repository.
                                      items:
                                        type: string
                                      type: array
                                    tlas:
                                      description: Top-level arguments.
                                      items:
                                        properties:
                                          code:
                                            description: The value is Jsonnet code, not a string.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                recurse:
                                  description: Also read subfolders.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            helm:
                              description: The arguments of `helm template`.
                              properties:
                                apiVersions:
                                  items:
                                    type: string
                                  type: array
                                fileParameters:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      path:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                ignoreMissingValueFiles:
                                  type: boolean
                                kubeVersion:
                                  type: string
                                namespace:
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      forceString:
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                passCredentials:
                                  type: boolean
                                releaseName:
                                  type: string
                                skipCrds:
                                  type: boolean
                                skipSchemaValidation:
                                  type: boolean
                                skipTests:
                                  type: boolean
                                valueFiles:
                                  items:
                                    type: string
                                  type: array
                                values:
                                  description: Values as YAML text.
                                  type: string
                                valuesObject:
                                  description: Values as an object. It replaces `values`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            kustomize:
                              description: Edits made to the kustomization before it is built.
                              properties:
                                apiVersions:
                                  items:
                                    type: string
                                  type: array
                                commonAnnotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                commonAnnotationsEnvsubst:
                                  type: boolean
                                commonLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                components:
                                  items:
                                    type: string
                                  type: array
                                forceCommonAnnotations:
                                  type: boolean
                                forceCommonLabels:
                                  type: boolean
                                ignoreMissingComponents:
                                  type: boolean
                                images:
                                  items:
                                    type: string
                                  type: array
                                kubeVersion:
                                  type: string
                                labelIncludeTemplates:
                                  type: boolean
                                labelWithoutSelector:
                                  type: boolean
                                namePrefix:
                                  type: string
                                nameSuffix:
                                  type: string
                                namespace:
                                  type: string
                                patches:
                                  items:
                                    properties:
                                      options:
                                        additionalProperties:
                                          type: boolean
                                        type: object
                                      patch:
                                        type: string
                                      path:
                                        type: string
                                      target:
                                        properties:
                                          annotationSelector:
                                            type: string
                                          group:
                                            type: string
                                          kind:
                                            type: string
                                          labelSelector:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                          version:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                replicas:
                                  items:
                                    properties:
                                      count:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: A number, or a string that holds one.
                                        x-kubernetes-int-or-string: true
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: A name to show.
                              type: string
                            path:
                              description: A folder of the repository.
                              type: string
                            plugin:
                              description: A config management plugin and what is passed to it.
                              properties:
                                env:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                name:
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      array:
                                        items:
                                          type: string
                                        type: array
                                      map:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      string:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            ref:
                              description: The name by which other sources read this one's files, as `$name/path`.
                              type: string
                            repoURL:
                              description: A Git repository, a chart repository or an OCI registry.
                              type: string
                            tagPrefix:
                              description: Only tags with this prefix count for a version range.
                              type: string
                            targetRevision:
                              description: A branch, tag, commit or version range. The default is HEAD.
                              type: string
                          required:
                          - repoURL
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    required:
                    - destination
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  revision:
                    description: The revision last compared, which need not be the one deployed.
                    type: string
                  revisions:
                    items:
                      type: string
                    type: array
                  status:
                    description: Synced, OutOfSync or Unknown.
                    type: string
                required:
                - status
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: applicationsets.argoproj.io
    app.kubernetes.io/part-of: headway
  name: applicationsets.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: ApplicationSet
    listKind: ApplicationSetList
    plural: applicationsets
    shortNames:
    - appset
    - appsets
    singular: applicationset
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes one Application from a template for each set of parameters that its generators give.
        properties:
          apiVersion:
            description: '`argoproj.io/v1alpha1`.'
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which Applications to make, and how to change them.
            properties:
              applyNestedSelectors:
                description: 'Has no effect: selectors apply at every level.'
                type: boolean
              generators:
                description: Each gives sets of parameters, and each set makes one Application.
                items:
                  description: One source of parameters.
                  properties:
                    clusterDecisionResource:
                      description: Gives the clusters that the status of another resource lists.
                      properties:
                        configMapRef:
                          description: The ConfigMap that names the kind of the resource, and the keys of its status.
                          type: string
                        labelSelector:
                          description: Selects what matches all of its labels and expressions.
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: The resource, unless `labelSelector` finds it.
                          type: string
                        requeueAfterSeconds:
                          description: How often to look again.
                          format: int64
                          type: integer
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          description: More parameters, under `values`.
                          type: object
                      required:
                      - configMapRef
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    clusters:
                      description: Gives each registered cluster.
                      properties:
                        flatList:
                          description: Give one set of parameters, with all the clusters in a list.
                          type: boolean
                        selector:
                          description: Matches the labels of the clusters' Secrets.
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          description: More parameters, under `values`.
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    git:
                      description: Gives the folders of a Git repository, or the content of its files.
                      properties:
                        directories:
                          items:
                            properties:
                              exclude:
                                description: Leave out what matches.
                                type: boolean
                              path:
                                description: A glob.
                                type: string
                            required:
                            - path
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        files:
                          description: JSON or YAML files, each with an object or a list of objects.
                          items:
                            properties:
                              exclude:
                                description: Leave out what matches.
                                type: boolean
                              path:
                                description: A glob.
                                type: string
                            required:
                            - path
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        pathParamPrefix:
                          description: Puts the `path` parameters under this name.
                          type: string
                        repoURL:
                          type: string
                        requeueAfterSeconds:
                          description: How often to look again.
                          format: int64
                          type: integer
                        revision:
                          description: A branch, tag or commit.
                          type: string
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          description: More parameters, under `values`.
                          type: object
                      required:
                      - repoURL
                      - revision
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    list:
                      description: Gives each element as it is written.
                      properties:
                        elements:
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        elementsYaml:
                          description: More elements, as a YAML list.
                          type: string
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    matrix:
                      description: Gives every combination of the parameters of two generators.
                      properties:
                        generators:
                          description: The second may use the parameters of the first.
                          items:
                            description: A generator inside a matrix or a merge.
                            properties:
                              clusterDecisionResource:
                                description: Gives the clusters that the status of another resource lists.
                                properties:
                                  configMapRef:
                                    description: The ConfigMap that names the kind of the resource, and the keys of its status.
                                    type: string
                                  labelSelector:
                                    description: Selects what matches all of its labels and expressions.
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    description: The resource, unless `labelSelector` finds it.
                                    type: string
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                required:
                                - configMapRef
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              clusters:
                                description: Gives each registered cluster.
                                properties:
                                  flatList:
                                    description: Give one set of parameters, with all the clusters in a list.
                                    type: boolean
                                  selector:
                                    description: Matches the labels of the clusters' Secrets.
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                    x-kubernetes-preserve-unknown-fields: true
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              git:
                                description: Gives the folders of a Git repository, or the content of its files.
                                properties:
                                  directories:
                                    items:
                                      properties:
                                        exclude:
                                          description: Leave out what matches.
                                          type: boolean
                                        path:
                                          description: A glob.
                                          type: string
                                      required:
                                      - path
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  files:
                                    description: JSON or YAML files, each with an object or a list of objects.
                                    items:
                                      properties:
                                        exclude:
                                          description: Leave out what matches.
                                          type: boolean
                                        path:
                                          description: A glob.
                                          type: string
                                      required:
                                      - path
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  pathParamPrefix:
                                    description: Puts the `path` parameters under this name.
                                    type: string
                                  repoURL:
                                    type: string
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  revision:
                                    description: A branch, tag or commit.
                                    type: string
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                required:
                                - repoURL
                                - revision
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              list:
                                description: Gives each element as it is written.
                                properties:
                                  elements:
                                    items:
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  elementsYaml:
                                    description: More elements, as a YAML list.
                                    type: string
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              matrix:
                                description: A matrix generator. The API server does not check it.
                                x-kubernetes-preserve-unknown-fields: true
                              merge:
                                description: A merge generator. The API server does not check it.
                                x-kubernetes-preserve-unknown-fields: true
                              plugin:
                                description: Gives what an HTTP service answers.
                                properties:
                                  configMapRef:
                                    description: The ConfigMap with the address and the token of the service.
                                    properties:
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  input:
                                    description: What is sent to the service.
                                    properties:
                                      parameters:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  requeueAfterSeconds:
                                    description: How often to ask again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                required:
                                - configMapRef
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              pullRequest:
                                description: Gives each open pull request of a repository.
                                properties:
                                  azuredevops:
                                    properties:
                                      api:
                                        type: string
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      organization:
                                        type: string
                                      project:
                                        type: string
                                      repo:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - organization
                                    - project
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucket:
                                    properties:
                                      api:
                                        type: string
                                      basicAuth:
                                        properties:
                                          passwordRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          username:
                                            type: string
                                        required:
                                        - passwordRef
                                        - username
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      bearerToken:
                                        properties:
                                          tokenRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - tokenRef
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      owner:
                                        description: The workspace.
                                        type: string
                                      repo:
                                        type: string
                                    required:
                                    - owner
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucketServer:
                                    properties:
                                      api:
                                        type: string
                                      basicAuth:
                                        properties:
                                          passwordRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          username:
                                            type: string
                                        required:
                                        - passwordRef
                                        - username
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      bearerToken:
                                        properties:
                                          tokenRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - tokenRef
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      insecure:
                                        type: boolean
                                      project:
                                        type: string
                                      repo:
                                        type: string
                                    required:
                                    - api
                                    - project
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  continueOnRepoNotFoundError:
                                    description: Take a repository that is not found for one with no pull requests.
                                    type: boolean
                                  filters:
                                    description: A pull request must pass one of these.
                                    items:
                                      description: Passes what matches all of its regular expressions.
                                      properties:
                                        branchMatch:
                                          type: string
                                        targetBranchMatch:
                                          type: string
                                        titleMatch:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  gitea:
                                    properties:
                                      api:
                                        type: string
                                      insecure:
                                        type: boolean
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      owner:
                                        type: string
                                      repo:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - api
                                    - owner
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  github:
                                    properties:
                                      api:
                                        type: string
                                      appSecretName:
                                        description: A Secret with the credentials of a GitHub App.
                                        type: string
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      owner:
                                        type: string
                                      repo:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - owner
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  gitlab:
                                    properties:
                                      api:
                                        type: string
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      insecure:
                                        type: boolean
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      project:
                                        description: An id or a full path.
                                        type: string
                                      pullRequestState:
                                        description: Such as `opened` or `merged`.
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - project
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              scmProvider:
                                description: Gives each repository of an organization, or each of their branches.
                                properties:
                                  awsCodeCommit:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      region:
                                        type: string
                                      role:
                                        description: The IAM role to assume.
                                        type: string
                                      tagFilters:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - key
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  azureDevOps:
                                    properties:
                                      accessTokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      organization:
                                        type: string
                                      teamProject:
                                        type: string
                                    required:
                                    - accessTokenRef
                                    - organization
                                    - teamProject
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucket:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      appPasswordRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      owner:
                                        description: The workspace.
                                        type: string
                                      user:
                                        type: string
                                    required:
                                    - appPasswordRef
                                    - owner
                                    - user
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucketServer:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      basicAuth:
                                        properties:
                                          passwordRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          username:
                                            type: string
                                        required:
                                        - passwordRef
                                        - username
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      bearerToken:
                                        properties:
                                          tokenRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - tokenRef
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      insecure:
                                        type: boolean
                                      project:
                                        type: string
                                    required:
                                    - api
                                    - project
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  cloneProtocol:
                                    description: '`ssh` or `https`, for the `url` parameter.'
                                    type: string
                                  filters:
                                    description: A repository must pass one of these.
                                    items:
                                      description: Passes what meets all of its conditions. Those that end in `Match` are regular expressions.
                                      properties:
                                        branchMatch:
                                          type: string
                                        labelMatch:
                                          type: string
                                        pathsDoNotExist:
                                          items:
                                            type: string
                                          type: array
                                        pathsExist:
                                          items:
                                            type: string
                                          type: array
                                        repositoryMatch:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  gitea:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      excludeArchivedRepos:
                                        type: boolean
                                      insecure:
                                        type: boolean
                                      owner:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - api
                                    - owner
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  github:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      appSecretName:
                                        description: A Secret with the credentials of a GitHub App.
                                        type: string
                                      excludeArchivedRepos:
                                        type: boolean
                                      organization:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - organization
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  gitlab:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      group:
                                        description: An id or a full path.
                                        type: string
                                      includeArchivedRepos:
                                        type: boolean
                                      includeSharedProjects:
                                        type: boolean
                                      includeSubgroups:
                                        type: boolean
                                      insecure:
                                        type: boolean
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      topic:
                                        type: string
                                    required:
                                    - group
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              selector:
                                description: Keeps only the sets of parameters that match.
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - generators
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    merge:
                      description: Gives the parameters of the first generator, overridden by those of the others that match.
                      properties:
                        generators:
                          items:
                            description: A generator inside a matrix or a merge.
                            properties:
                              clusterDecisionResource:
                                description: Gives the clusters that the status of another resource lists.
                                properties:
                                  configMapRef:
                                    description: The ConfigMap that names the kind of the resource, and the keys of its status.
                                    type: string
                                  labelSelector:
                                    description: Selects what matches all of its labels and expressions.
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    description: The resource, unless `labelSelector` finds it.
                                    type: string
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                required:
                                - configMapRef
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              clusters:
                                description: Gives each registered cluster.
                                properties:
                                  flatList:
                                    description: Give one set of parameters, with all the clusters in a list.
                                    type: boolean
                                  selector:
                                    description: Matches the labels of the clusters' Secrets.
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                    x-kubernetes-preserve-unknown-fields: true
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              git:
                                description: Gives the folders of a Git repository, or the content of its files.
                                properties:
                                  directories:
                                    items:
                                      properties:
                                        exclude:
                                          description: Leave out what matches.
                                          type: boolean
                                        path:
                                          description: A glob.
                                          type: string
                                      required:
                                      - path
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  files:
                                    description: JSON or YAML files, each with an object or a list of objects.
                                    items:
                                      properties:
                                        exclude:
                                          description: Leave out what matches.
                                          type: boolean
                                        path:
                                          description: A glob.
                                          type: string
                                      required:
                                      - path
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  pathParamPrefix:
                                    description: Puts the `path` parameters under this name.
                                    type: string
                                  repoURL:
                                    type: string
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  revision:
                                    description: A branch, tag or commit.
                                    type: string
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                required:
                                - repoURL
                                - revision
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              list:
                                description: Gives each element as it is written.
                                properties:
                                  elements:
                                    items:
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  elementsYaml:
                                    description: More elements, as a YAML list.
                                    type: string
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              matrix:
                                description: A matrix generator. The API server does not check it.
                                x-kubernetes-preserve-unknown-fields: true
                              merge:
                                description: A merge generator. The API server does not check it.
                                x-kubernetes-preserve-unknown-fields: true
                              plugin:
                                description: Gives what an HTTP service answers.
                                properties:
                                  configMapRef:
                                    description: The ConfigMap with the address and the token of the service.
                                    properties:
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  input:
                                    description: What is sent to the service.
                                    properties:
                                      parameters:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  requeueAfterSeconds:
                                    description: How often to ask again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                required:
                                - configMapRef
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              pullRequest:
                                description: Gives each open pull request of a repository.
                                properties:
                                  azuredevops:
                                    properties:
                                      api:
                                        type: string
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      organization:
                                        type: string
                                      project:
                                        type: string
                                      repo:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - organization
                                    - project
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucket:
                                    properties:
                                      api:
                                        type: string
                                      basicAuth:
                                        properties:
                                          passwordRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          username:
                                            type: string
                                        required:
                                        - passwordRef
                                        - username
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      bearerToken:
                                        properties:
                                          tokenRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - tokenRef
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      owner:
                                        description: The workspace.
                                        type: string
                                      repo:
                                        type: string
                                    required:
                                    - owner
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucketServer:
                                    properties:
                                      api:
                                        type: string
                                      basicAuth:
                                        properties:
                                          passwordRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          username:
                                            type: string
                                        required:
                                        - passwordRef
                                        - username
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      bearerToken:
                                        properties:
                                          tokenRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - tokenRef
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      insecure:
                                        type: boolean
                                      project:
                                        type: string
                                      repo:
                                        type: string
                                    required:
                                    - api
                                    - project
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  continueOnRepoNotFoundError:
                                    description: Take a repository that is not found for one with no pull requests.
                                    type: boolean
                                  filters:
                                    description: A pull request must pass one of these.
                                    items:
                                      description: Passes what matches all of its regular expressions.
                                      properties:
                                        branchMatch:
                                          type: string
                                        targetBranchMatch:
                                          type: string
                                        titleMatch:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  gitea:
                                    properties:
                                      api:
                                        type: string
                                      insecure:
                                        type: boolean
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      owner:
                                        type: string
                                      repo:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - api
                                    - owner
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  github:
                                    properties:
                                      api:
                                        type: string
                                      appSecretName:
                                        description: A Secret with the credentials of a GitHub App.
                                        type: string
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      owner:
                                        type: string
                                      repo:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - owner
                                    - repo
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  gitlab:
                                    properties:
                                      api:
                                        type: string
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      insecure:
                                        type: boolean
                                      labels:
                                        items:
                                          type: string
                                        type: array
                                      project:
                                        description: An id or a full path.
                                        type: string
                                      pullRequestState:
                                        description: Such as `opened` or `merged`.
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - project
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              scmProvider:
                                description: Gives each repository of an organization, or each of their branches.
                                properties:
                                  awsCodeCommit:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      region:
                                        type: string
                                      role:
                                        description: The IAM role to assume.
                                        type: string
                                      tagFilters:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - key
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  azureDevOps:
                                    properties:
                                      accessTokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      organization:
                                        type: string
                                      teamProject:
                                        type: string
                                    required:
                                    - accessTokenRef
                                    - organization
                                    - teamProject
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucket:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      appPasswordRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      owner:
                                        description: The workspace.
                                        type: string
                                      user:
                                        type: string
                                    required:
                                    - appPasswordRef
                                    - owner
                                    - user
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  bitbucketServer:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      basicAuth:
                                        properties:
                                          passwordRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          username:
                                            type: string
                                        required:
                                        - passwordRef
                                        - username
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      bearerToken:
                                        properties:
                                          tokenRef:
                                            description: One key of a Secret in the namespace of the set.
                                            properties:
                                              key:
                                                type: string
                                              secretName:
                                                type: string
                                            required:
                                            - key
                                            - secretName
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - tokenRef
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      insecure:
                                        type: boolean
                                      project:
                                        type: string
                                    required:
                                    - api
                                    - project
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  cloneProtocol:
                                    description: '`ssh` or `https`, for the `url` parameter.'
                                    type: string
                                  filters:
                                    description: A repository must pass one of these.
                                    items:
                                      description: Passes what meets all of its conditions. Those that end in `Match` are regular expressions.
                                      properties:
                                        branchMatch:
                                          type: string
                                        labelMatch:
                                          type: string
                                        pathsDoNotExist:
                                          items:
                                            type: string
                                          type: array
                                        pathsExist:
                                          items:
                                            type: string
                                          type: array
                                        repositoryMatch:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  gitea:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      excludeArchivedRepos:
                                        type: boolean
                                      insecure:
                                        type: boolean
                                      owner:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - api
                                    - owner
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  github:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      appSecretName:
                                        description: A Secret with the credentials of a GitHub App.
                                        type: string
                                      excludeArchivedRepos:
                                        type: boolean
                                      organization:
                                        type: string
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - organization
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  gitlab:
                                    properties:
                                      allBranches:
                                        type: boolean
                                      api:
                                        type: string
                                      caRef:
                                        description: One key of a ConfigMap, with the certificates to trust.
                                        properties:
                                          configMapName:
                                            type: string
                                          key:
                                            type: string
                                        required:
                                        - configMapName
                                        - key
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      group:
                                        description: An id or a full path.
                                        type: string
                                      includeArchivedRepos:
                                        type: boolean
                                      includeSharedProjects:
                                        type: boolean
                                      includeSubgroups:
                                        type: boolean
                                      insecure:
                                        type: boolean
                                      tokenRef:
                                        description: One key of a Secret in the namespace of the set.
                                        properties:
                                          key:
                                            type: string
                                          secretName:
                                            type: string
                                        required:
                                        - key
                                        - secretName
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      topic:
                                        type: string
                                    required:
                                    - group
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  requeueAfterSeconds:
                                    description: How often to look again.
                                    format: int64
                                    type: integer
                                  template:
                                    description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                                    properties:
                                      metadata:
                                        description: The metadata of each Application.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          finalizers:
                                            items:
                                              type: string
                                            type: array
                                          labels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                          name:
                                            type: string
                                          namespace:
                                            description: 'Has no effect: Applications are made in the namespace of their set.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      spec:
                                        description: The same fields as the `spec` of the set's template.
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  values:
                                    additionalProperties:
                                      type: string
                                    description: More parameters, under `values`.
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              selector:
                                description: Keeps only the sets of parameters that match.
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        mergeKeys:
                          description: The parameters that must be equal for two sets to match.
                          items:
                            type: string
                          type: array
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - generators
                      - mergeKeys
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    plugin:
                      description: Gives what an HTTP service answers.
                      properties:
                        configMapRef:
                          description: The ConfigMap with the address and the token of the service.
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        input:
                          description: What is sent to the service.
                          properties:
                            parameters:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        requeueAfterSeconds:
                          description: How often to ask again.
                          format: int64
                          type: integer
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          description: More parameters, under `values`.
                          type: object
                      required:
                      - configMapRef
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    pullRequest:
                      description: Gives each open pull request of a repository.
                      properties:
                        azuredevops:
                          properties:
                            api:
                              type: string
                            labels:
                              items:
                                type: string
                              type: array
                            organization:
                              type: string
                            project:
                              type: string
                            repo:
                              type: string
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - organization
                          - project
                          - repo
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        bitbucket:
                          properties:
                            api:
                              type: string
                            basicAuth:
                              properties:
                                passwordRef:
                                  description: One key of a Secret in the namespace of the set.
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - key
                                  - secretName
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                username:
                                  type: string
                              required:
                              - passwordRef
                              - username
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            bearerToken:
                              properties:
                                tokenRef:
                                  description: One key of a Secret in the namespace of the set.
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - key
                                  - secretName
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - tokenRef
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            owner:
                              description: The workspace.
                              type: string
                            repo:
                              type: string
                          required:
                          - owner
                          - repo
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        bitbucketServer:
                          properties:
                            api:
                              type: string
                            basicAuth:
                              properties:
                                passwordRef:
                                  description: One key of a Secret in the namespace of the set.
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - key
                                  - secretName
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                username:
                                  type: string
                              required:
                              - passwordRef
                              - username
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            bearerToken:
                              properties:
                                tokenRef:
                                  description: One key of a Secret in the namespace of the set.
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - key
                                  - secretName
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - tokenRef
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            caRef:
                              description: One key of a ConfigMap, with the certificates to trust.
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            insecure:
                              type: boolean
                            project:
                              type: string
                            repo:
                              type: string
                          required:
                          - api
                          - project
                          - repo
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        continueOnRepoNotFoundError:
                          description: Take a repository that is not found for one with no pull requests.
                          type: boolean
                        filters:
                          description: A pull request must pass one of these.
                          items:
                            description: Passes what matches all of its regular expressions.
                            properties:
                              branchMatch:
                                type: string
                              targetBranchMatch:
                                type: string
                              titleMatch:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        gitea:
                          properties:
                            api:
                              type: string
                            insecure:
                              type: boolean
                            labels:
                              items:
                                type: string
                              type: array
                            owner:
                              type: string
                            repo:
                              type: string
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - api
                          - owner
                          - repo
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        github:
                          properties:
                            api:
                              type: string
                            appSecretName:
                              description: A Secret with the credentials of a GitHub App.
                              type: string
                            labels:
                              items:
                                type: string
                              type: array
                            owner:
                              type: string
                            repo:
                              type: string
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - owner
                          - repo
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        gitlab:
                          properties:
                            api:
                              type: string
                            caRef:
                              description: One key of a ConfigMap, with the certificates to trust.
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            insecure:
                              type: boolean
                            labels:
                              items:
                                type: string
                              type: array
                            project:
                              description: An id or a full path.
                              type: string
                            pullRequestState:
                              description: Such as `opened` or `merged`.
                              type: string
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - project
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        requeueAfterSeconds:
                          description: How often to look again.
                          format: int64
                          type: integer
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          description: More parameters, under `values`.
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    scmProvider:
                      description: Gives each repository of an organization, or each of their branches.
                      properties:
                        awsCodeCommit:
                          properties:
                            allBranches:
                              type: boolean
                            region:
                              type: string
                            role:
                              description: The IAM role to assume.
                              type: string
                            tagFilters:
                              items:
                                properties:
                                  key:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - key
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        azureDevOps:
                          properties:
                            accessTokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            organization:
                              type: string
                            teamProject:
                              type: string
                          required:
                          - accessTokenRef
                          - organization
                          - teamProject
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        bitbucket:
                          properties:
                            allBranches:
                              type: boolean
                            appPasswordRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            owner:
                              description: The workspace.
                              type: string
                            user:
                              type: string
                          required:
                          - appPasswordRef
                          - owner
                          - user
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        bitbucketServer:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            basicAuth:
                              properties:
                                passwordRef:
                                  description: One key of a Secret in the namespace of the set.
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - key
                                  - secretName
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                username:
                                  type: string
                              required:
                              - passwordRef
                              - username
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            bearerToken:
                              properties:
                                tokenRef:
                                  description: One key of a Secret in the namespace of the set.
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - key
                                  - secretName
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - tokenRef
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            caRef:
                              description: One key of a ConfigMap, with the certificates to trust.
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            insecure:
                              type: boolean
                            project:
                              type: string
                          required:
                          - api
                          - project
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cloneProtocol:
                          description: '`ssh` or `https`, for the `url` parameter.'
                          type: string
                        filters:
                          description: A repository must pass one of these.
                          items:
                            description: Passes what meets all of its conditions. Those that end in `Match` are regular expressions.
                            properties:
                              branchMatch:
                                type: string
                              labelMatch:
                                type: string
                              pathsDoNotExist:
                                items:
                                  type: string
                                type: array
                              pathsExist:
                                items:
                                  type: string
                                type: array
                              repositoryMatch:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        gitea:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            excludeArchivedRepos:
                              type: boolean
                            insecure:
                              type: boolean
                            owner:
                              type: string
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - api
                          - owner
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        github:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            appSecretName:
                              description: A Secret with the credentials of a GitHub App.
                              type: string
                            excludeArchivedRepos:
                              type: boolean
                            organization:
                              type: string
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - organization
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        gitlab:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            caRef:
                              description: One key of a ConfigMap, with the certificates to trust.
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            group:
                              description: An id or a full path.
                              type: string
                            includeArchivedRepos:
                              type: boolean
                            includeSharedProjects:
                              type: boolean
                            includeSubgroups:
                              type: boolean
                            insecure:
                              type: boolean
                            tokenRef:
                              description: One key of a Secret in the namespace of the set.
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - key
                              - secretName
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            topic:
                              type: string
                          required:
                          - group
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        requeueAfterSeconds:
                          description: How often to look again.
                          format: int64
                          type: integer
                        template:
                          description: Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
                          properties:
                            metadata:
                              description: The metadata of each Application.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  description: 'Has no effect: Applications are made in the namespace of their set.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: The same fields as the `spec` of the set's template.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          description: More parameters, under `values`.
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    selector:
                      description: Keeps only the sets of parameters that match.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              goTemplate:
                description: Use Go templates, not plain `{{name}}` replacement.
                type: boolean
              goTemplateOptions:
                description: Options such as `missingkey=error`.
                items:
                  type: string
                type: array
              ignoreApplicationDifferences:
                items:
                  description: Fields of the Applications that updates leave alone.
                  properties:
                    jqPathExpressions:
                      items:
                        type: string
                      type: array
                    jsonPointers:
                      items:
                        type: string
                      type: array
                    name:
                      description: One Application. The default is all.
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              preservedFields:
                description: The annotations and labels of the Applications that updates leave alone.
                properties:
                  annotations:
                    items:
                      type: string
                    type: array
                  labels:
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              strategy:
                description: The order in which the Applications are synced.
                properties:
                  deletionOrder:
                    description: '`AllAtOnce`, the default, or `Reverse` to delete from the last step to the first.'
                    type: string
                  rollingSync:
                    description: Syncs the Applications in steps.
                    properties:
                      steps:
                        description: Each step waits for those before it.
                        items:
                          properties:
                            matchExpressions:
                              description: Selects the Applications whose labels match all of these.
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    description: '`In` or `NotIn`.'
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            maxUpdate:
                              anyOf:
                              - type: integer
                              - type: string
                              description: How many of them may sync at once, as a number or a percentage. The default is all.
                              x-kubernetes-int-or-string: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: '`AllAtOnce`, the default, or `RollingSync`.'
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              syncPolicy:
                description: What the set may do to its Applications.
                properties:
                  applicationsSync:
                    description: Which of creating, updating and deleting are allowed. The default is `sync`, which allows all.
                    enum:
                    - create-only
                    - create-update
                    - create-delete
                    - sync
                    type: string
                  preserveResourcesOnDeletion:
                    description: Leave the objects of a deleted Application in the cluster.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              template:
                description: An Application whose strings may hold parameters.
                properties:
                  metadata:
                    description: The metadata of each Application.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      finalizers:
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      namespace:
                        description: 'Has no effect: Applications are made in the namespace of their set.'
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    description: What to deploy, where, and under which rules.
                    properties:
                      destination:
                        description: A cluster, by `server` or by `name`.
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The namespace of the objects whose manifests name none.
                            type: string
                          server:
                            description: The URL of the API server. `https://kubernetes.default.svc` is the cluster that Headway runs against.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ignoreDifferences:
                        items:
                          description: Fields whose differences do not make an object OutOfSync.
                          properties:
                            group:
                              type: string
                            jqPathExpressions:
                              items:
                                type: string
                              type: array
                            jsonPointers:
                              items:
                                type: string
                              type: array
                            kind:
                              type: string
                            managedFieldsManagers:
                              description: Ignore the fields that these managers own.
                              items:
                                type: string
                              type: array
                            name:
                              type: string
                            namespace:
                              type: string
                          required:
                          - kind
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      info:
                        description: Notes to show with the Application.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      project:
                        description: The AppProject whose rules apply.
                        type: string
                      revisionHistoryLimit:
                        description: How many syncs `status.history` keeps. The default is 10.
                        format: int64
                        type: integer
                      source:
                        description: A repository, a revision and the way to turn it into manifests.
                        properties:
                          chart:
                            description: A chart of a chart repository.
                            type: string
                          directory:
                            description: Which files of a folder of plain manifests are read.
                            properties:
                              exclude:
                                description: Skip the files that match this glob.
                                type: string
                              include:
                                description: Read only the files that match this glob.
                                type: string
                              jsonnet:
                                properties:
                                  extVars:
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  libs:
                                    description: More folders to import from, relative to the root of the repository.
                                    items:
                                      type: string
                                    type: array
                                  tlas:
                                    description: Top-level arguments.
                                    items:
                                      properties:
                                        code:
                                          description: The value is Jsonnet code, not a string.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              recurse:
                                description: Also read subfolders.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          helm:
                            description: The arguments of `helm template`.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              fileParameters:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    path:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              ignoreMissingValueFiles:
                                type: boolean
                              kubeVersion:
                                type: string
                              namespace:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    forceString:
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              passCredentials:
                                type: boolean
                              releaseName:
                                type: string
                              skipCrds:
                                type: boolean
                              skipSchemaValidation:
                                type: boolean
                              skipTests:
                                type: boolean
                              valueFiles:
                                items:
                                  type: string
                                type: array
                              values:
                                description: Values as YAML text.
                                type: string
                              valuesObject:
                                description: Values as an object. It replaces `values`.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          kustomize:
                            description: Edits made to the kustomization before it is built.
                            properties:
                              apiVersions:
                                items:
                                  type: string
                                type: array
                              commonAnnotations:
                                additionalProperties:
                                  type: string
                                type: object
                              commonAnnotationsEnvsubst:
                                type: boolean
                              commonLabels:
                                additionalProperties:
                                  type: string
                                type: object
                              components:
                                items:
                                  type: string
                                type: array
                              forceCommonAnnotations:
                                type: boolean
                              forceCommonLabels:
                                type: boolean
                              ignoreMissingComponents:
                                type: boolean
                              images:
                                items:
                                  type: string
                                type: array
                              kubeVersion:
                                type: string
                              labelIncludeTemplates:
                                type: boolean
                              labelWithoutSelector:
                                type: boolean
                              namePrefix:
                                type: string
                              nameSuffix:
                                type: string
                              namespace:
                                type: string
                              patches:
                                items:
                                  properties:
                                    options:
                                      additionalProperties:
                                        type: boolean
                                      type: object
                                    patch:
                                      type: string
                                    path:
                                      type: string
                                    target:
                                      properties:
                                        annotationSelector:
                                          type: string
                                        group:
                                          type: string
                                        kind:
                                          type: string
                                        labelSelector:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        version:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              replicas:
                                items:
                                  properties:
                                    count:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: A number, or a string that holds one.
                                      x-kubernetes-int-or-string: true
                                    name:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              version:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          name:
                            description: A name to show.
                            type: string
                          path:
                            description: A folder of the repository.
                            type: string
                          plugin:
                            description: A config management plugin and what is passed to it.
                            properties:
                              env:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              name:
                                type: string
                              parameters:
                                items:
                                  properties:
                                    array:
                                      items:
                                        type: string
                                      type: array
                                    map:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    string:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          ref:
                            description: The name by which other sources read this one's files, as `$name/path`.
                            type: string
                          repoURL:
                            description: A Git repository, a chart repository or an OCI registry.
                            type: string
                          tagPrefix:
                            description: Only tags with this prefix count for a version range.
                            type: string
                          targetRevision:
                            description: A branch, tag, commit or version range. The default is HEAD.
                            type: string
                        required:
                        - repoURL
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      sourceHydrator:
                        description: Renders one branch into another, and syncs from that.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      sources:
                        description: Several sources. Where there are any, `source` does not count.
                        items:
                          description: A repository, a revision and the way to turn it into manifests.
                          properties:
                            chart:
                              description: A chart of a chart repository.
                              type: string
                            directory:
                              description: Which files of a folder of plain manifests are read.
                              properties:
                                exclude:
                                  description: Skip the files that match this glob.
                                  type: string
                                include:
                                  description: Read only the files that match this glob.
                                  type: string
                                jsonnet:
                                  properties:
                                    extVars:
                                      items:
                                        properties:
                                          code:
                                            description: The value is Jsonnet code, not a string.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    libs:
                                      description: More folders to import from, relative to the root of the repository.
                                      items:
                                        type: string
                                      type: array
                                    tlas:
                                      description: Top-level arguments.
                                      items:
                                        properties:
                                          code:
                                            description: The value is Jsonnet code, not a string.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                recurse:
                                  description: Also read subfolders.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            helm:
                              description: The arguments of `helm template`.
                              properties:
                                apiVersions:
                                  items:
                                    type: string
                                  type: array
                                fileParameters:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      path:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                ignoreMissingValueFiles:
                                  type: boolean
                                kubeVersion:
                                  type: string
                                namespace:
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      forceString:
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                passCredentials:
                                  type: boolean
                                releaseName:
                                  type: string
                                skipCrds:
                                  type: boolean
                                skipSchemaValidation:
                                  type: boolean
                                skipTests:
                                  type: boolean
                                valueFiles:
                                  items:
                                    type: string
                                  type: array
                                values:
                                  description: Values as YAML text.
                                  type: string
                                valuesObject:
                                  description: Values as an object. It replaces `values`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            kustomize:
                              description: Edits made to the kustomization before it is built.
                              properties:
                                apiVersions:
                                  items:
                                    type: string
                                  type: array
                                commonAnnotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                commonAnnotationsEnvsubst:
                                  type: boolean
                                commonLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                components:
                                  items:
                                    type: string
                                  type: array
                                forceCommonAnnotations:
                                  type: boolean
                                forceCommonLabels:
                                  type: boolean
                                ignoreMissingComponents:
                                  type: boolean
                                images:
                                  items:
                                    type: string
                                  type: array
                                kubeVersion:
                                  type: string
                                labelIncludeTemplates:
                                  type: boolean
                                labelWithoutSelector:
                                  type: boolean
                                namePrefix:
                                  type: string
                                nameSuffix:
                                  type: string
                                namespace:
                                  type: string
                                patches:
                                  items:
                                    properties:
                                      options:
                                        additionalProperties:
                                          type: boolean
                                        type: object
                                      patch:
                                        type: string
                                      path:
                                        type: string
                                      target:
                                        properties:
                                          annotationSelector:
                                            type: string
                                          group:
                                            type: string
                                          kind:
                                            type: string
                                          labelSelector:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                          version:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                replicas:
                                  items:
                                    properties:
                                      count:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: A number, or a string that holds one.
                                        x-kubernetes-int-or-string: true
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                version:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: A name to show.
                              type: string
                            path:
                              description: A folder of the repository.
                              type: string
                            plugin:
                              description: A config management plugin and what is passed to it.
                              properties:
                                env:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                name:
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      array:
                                        items:
                                          type: string
                                        type: array
                                      map:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      string:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            ref:
                              description: The name by which other sources read this one's files, as `$name/path`.
                              type: string
                            repoURL:
                              description: A Git repository, a chart repository or an OCI registry.
                              type: string
                            tagPrefix:
                              description: Only tags with this prefix count for a version range.
                              type: string
                            targetRevision:
                              description: A branch, tag, commit or version range. The default is HEAD.
                              type: string
                          required:
                          - repoURL
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      syncPolicy:
                        description: When and how to sync.
                        properties:
                          automated:
                            description: Sync without being asked.
                            properties:
                              allowEmpty:
                                description: Prune even when nothing is declared.
                                type: boolean
                              enabled:
                                description: Only `false` turns automated sync off.
                                type: boolean
                              prune:
                                description: Delete the objects that are no longer declared.
                                type: boolean
                              selfHeal:
                                description: Undo changes made in the cluster.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          managedNamespaceMetadata:
                            description: Put on the namespace that `CreateNamespace=true` makes.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          retry:
                            description: How a failed sync is repeated.
                            properties:
                              backoff:
                                description: The waits between retries.
                                properties:
                                  duration:
                                    description: The first wait, as a duration or in seconds.
                                    type: string
                                  factor:
                                    description: Each wait is this many times the last.
                                    format: int64
                                    type: integer
                                  maxDuration:
                                    description: The longest wait.
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              limit:
                                description: The number of retries. A negative number means no limit.
                                format: int64
                                type: integer
                              refresh:
                                description: Retry with the newest revision.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          syncOptions:
                            description: Options such as `CreateNamespace=true`.
                            items:
                              type: string
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - destination
                    - project
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - metadata
                - spec
                type: object
                x-kubernetes-preserve-unknown-fields: true
              templatePatch:
                description: A template of a YAML patch, which is applied to each Application.
                type: string
            required:
            - generators
            - template
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: What the controller last saw and did.
            properties:
              applicationStatus:
                description: Where each Application is in the rollout.
                items:
                  properties:
                    application:
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      type: string
                    status:
                      description: Waiting, Pending, Progressing or Healthy.
                      type: string
                    step:
                      description: From 1, or -1 where no step selects the Application.
                      type: string
                    targetRevisions:
                      items:
                        type: string
                      type: array
                  required:
                  - application
                  - message
                  - status
                  - step
                  - targetRevisions
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    type:
                      type: string
                  required:
                  - message
                  - reason
                  - status
                  - type
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              health:
                description: Whether what is deployed works.
                properties:
                  lastTransitionTime:
                    description: When this last changed.
                    format: date-time
                    type: string
                  message:
                    type: string
                  status:
                    description: Healthy, Suspended, Progressing, Missing, Degraded or Unknown.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              resources:
                description: The Applications of the set. A long list may be cut short.
                items:
                  properties:
                    group:
                      type: string
                    health:
                      description: Whether what is deployed works.
                      properties:
                        lastTransitionTime:
                          description: When this last changed.
                          format: date-time
                          type: string
                        message:
                          type: string
                        status:
                          description: Healthy, Suspended, Progressing, Missing, Degraded or Unknown.
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    hook:
                      type: boolean
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    requiresDeletionConfirmation:
                      type: boolean
                    requiresPruning:
                      type: boolean
                    status:
                      type: string
                    syncWave:
                      format: int64
                      type: integer
                    version:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              resourcesCount:
                description: How many Applications the set has.
                format: int64
                type: integer
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: appprojects.argoproj.io
    app.kubernetes.io/part-of: headway
  name: appprojects.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: AppProject
    listKind: AppProjectList
    plural: appprojects
    shortNames:
    - appproj
    - appprojs
    singular: appproject
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Limits what a group of Applications may deploy, from where and to where.
        properties:
          apiVersion:
            description: '`argoproj.io/v1alpha1`.'
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the project's Applications may do, and who may act on them.
            properties:
              clusterResourceBlacklist:
                items:
                  description: Globs for a kind of object. The core group is empty.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              clusterResourceWhitelist:
                description: The cluster-scoped kinds that are allowed. The default is none.
                items:
                  description: Globs for a kind of object. The core group is empty.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              description:
                type: string
              destinationServiceAccounts:
                items:
                  description: The account that syncs to a destination act as.
                  properties:
                    defaultServiceAccount:
                      type: string
                    namespace:
                      type: string
                    server:
                      type: string
                  required:
                  - defaultServiceAccount
                  - server
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              destinations:
                description: Globs for the clusters and namespaces that may be deployed to. `!` in front denies.
                items:
                  description: A cluster, by `server` or by `name`.
                  properties:
                    name:
                      type: string
                    namespace:
                      description: The namespace of the objects whose manifests name none.
                      type: string
                    server:
                      description: The URL of the API server. `https://kubernetes.default.svc` is the cluster that Headway runs against.
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              namespaceResourceBlacklist:
                items:
                  description: Globs for a kind of object. The core group is empty.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              namespaceResourceWhitelist:
                description: The namespaced kinds that are allowed. The default is all.
                items:
                  description: Globs for a kind of object. The core group is empty.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              orphanedResources:
                description: Reports the objects of a destination namespace that no Application manages.
                properties:
                  ignore:
                    items:
                      description: Globs for a kind of object. The core group is empty.
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  warn:
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              permitOnlyProjectScopedClusters:
                type: boolean
              roles:
                items:
                  description: Permissions within the project, for groups and tokens.
                  properties:
                    description:
                      type: string
                    groups:
                      items:
                        type: string
                      type: array
                    jwtTokens:
                      items:
                        properties:
                          exp:
                            format: int64
                            type: integer
                          iat:
                            format: int64
                            type: integer
                          id:
                            type: string
                        required:
                        - iat
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    name:
                      type: string
                    policies:
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              signatureKeys:
                items:
                  description: A GnuPG key that commits may be signed with.
                  properties:
                    keyID:
                      type: string
                  required:
                  - keyID
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              sourceIntegrity:
                description: Which signatures the sources must have.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sourceNamespaces:
                description: The other namespaces whose Applications may use this project.
                items:
                  type: string
                type: array
              sourceRepos:
                description: Globs for the repositories that may be deployed from. `!` in front denies.
                items:
                  type: string
                type: array
              syncWindows:
                items:
                  description: A time in which syncs are allowed or denied.
                  properties:
                    andOperator:
                      type: boolean
                    applications:
                      items:
                        type: string
                      type: array
                    clusters:
                      items:
                        type: string
                      type: array
                    description:
                      type: string
                    duration:
                      type: string
                    kind:
                      description: '`allow` or `deny`.'
                      type: string
                    manualSync:
                      type: boolean
                    namespaces:
                      items:
                        type: string
                      type: array
                    schedule:
                      type: string
                    syncOverrun:
                      type: boolean
                    timeZone:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              jwtTokensByRole:
                additionalProperties:
                  properties:
                    items:
                      items:
                        properties:
                          exp:
                            format: int64
                            type: integer
                          iat:
                            format: int64
                            type: integer
                          id:
                            type: string
                        required:
                        - iat
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: object
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
