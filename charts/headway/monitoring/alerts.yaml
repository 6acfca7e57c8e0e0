# A Prometheus rules file, which is also the `spec` of a PrometheusRule.
#
# The rules drop `instance` and `pod`, so an alert lasts when another replica takes its subject over. Prometheus moves
# our label `namespace` to `exported_namespace` unless it honours labels, so they keep both.
groups:
  - name: headway
    rules:
      - alert: HeadwayDown
        expr: absent(headway_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Headway is not running, or is not scraped
          description: Nothing is deployed or healed while it is down. Check its Pods and its ServiceMonitor.
      - alert: HeadwayNotReady
        expr: headway_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica of Headway cannot follow its inputs
          description: "/readyz of {{ $labels.instance }} says which, and so does its log."
      - alert: HeadwayIdle
        expr: sum by (namespace) (headway_shares{kind="cluster"}) == 0 unless on (namespace) headway_standby == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No replica of Headway works on any cluster
          description: Check that its account may write Leases in its namespace.
      - alert: HeadwayStandingBy
        expr: max by (namespace) (headway_standby) == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Headway has stood by for a day
          description: It writes nothing while Argo CD's application controller runs. Stop that, or remove Headway.
      - alert: HeadwayClusterUnreachable
        expr: max by (namespace, server) (argocd_cluster_connection_status) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.server }} cannot be used"
          description: Its Applications are neither compared nor synced. `headway cluster list` gives the cause.
      - alert: HeadwaySourcesUnreachable
        expr: count(headway_app_condition{condition="SourceUnreachableWarning"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Applications may be behind their sources"
          description: Drift is still healed, but new commits are not seen. Their conditions name the repository.
      - alert: HeadwayNotificationsFailing
        expr: sum by (namespace, service, exported_service) (increase(argocd_notifications_deliveries_total{succeeded="false"}[15m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Notifications to {{ or $labels.exported_service $labels.service }} keep failing"
          description: Headway's log has the receiver's answer.

  - name: headway-applications
    rules:
      - alert: HeadwayApplicationError
        expr: max by (namespace, exported_namespace, name, project, condition) (headway_app_condition{condition=~".*Error"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} has a {{ $labels.condition }}"
          description: "Run `headway why {{ $labels.name }}`."
      - alert: HeadwayApplicationDegraded
        expr: max by (namespace, exported_namespace, name, project) (argocd_app_info{health_status="Degraded"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} is Degraded"
          description: "Run `headway why {{ $labels.name }}`."
      - alert: HeadwayApplicationOutOfSync
        expr: |
          max by (namespace, exported_namespace, name, project) (argocd_app_info{sync_status="OutOfSync", autosync_enabled="true"})
          unless on (namespace, exported_namespace, name)
          (headway_app_wait_seconds or headway_app_condition{condition=~".*Error"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} stays OutOfSync, though its syncs are automated"
          description: "Run `headway why {{ $labels.name }}`."
      - alert: HeadwayApplicationWaiting
        # A window is meant to last, and a dependency has an alert of its own.
        expr: max by (namespace, exported_namespace, name, project, reason) (headway_app_wait_seconds{reason!~"window|dependency|confirmation"}) > 1800
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} has waited for {{ $value | humanizeDuration }} ({{ $labels.reason }})"
          description: "Run `headway why {{ $labels.name }}`."
      - alert: HeadwayDeletionAwaitsConfirmation
        expr: max by (namespace, exported_namespace, name, project) (headway_app_wait_seconds{reason="confirmation"}) > 900
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.name }} waits for someone to confirm a deletion"
          description: "If it is meant, run `headway app confirm-deletion {{ $labels.name }}`."

  - name: headway-sets
    rules:
      - alert: HeadwaySetError
        expr: max by (namespace, exported_namespace, name) (headway_appset_wait_seconds{reason="error"}) > 900
        labels: {severity: warning}
        annotations:
          summary: "The ApplicationSet {{ $labels.name }} has an error"
          description: Its condition ErrorOccurred gives the cause.
      - alert: HeadwayRolloutHeld
        expr: max by (namespace, exported_namespace, name, reason) (headway_appset_wait_seconds{reason!~"approval|soak|error"}) > 1800
        labels: {severity: warning}
        annotations:
          summary: "The rollout of {{ $labels.name }} has not moved for {{ $value | humanizeDuration }} ({{ $labels.reason }})"
          description: "Run `headway rollout status {{ $labels.name }}`."
      - alert: HeadwayRolloutAwaitsApproval
        expr: max by (namespace, exported_namespace, name) (headway_appset_wait_seconds{reason="approval"}) > 900
        labels: {severity: info}
        annotations:
          summary: "The ApplicationSet {{ $labels.name }} waits for approval"
          description: "`headway rollout status {{ $labels.name }}` says what for."
