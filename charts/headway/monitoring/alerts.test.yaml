# promtool test rules charts/headway/monitoring/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: what is well, or is meant to wait, raises nothing
    interval: 1m
    input_series:
      - {series: headway_build_info, values: 1x60}
      - {series: headway_ready, values: 1x60}
      - {series: headway_standby, values: 0x60}
      - {series: 'headway_shares{kind="cluster", pod="a"}', values: 1x60}
      - {series: 'headway_shares{kind="cluster", pod="b"}', values: 0x60}
      - {series: 'argocd_cluster_connection_status{server="s"}', values: 1x60}
      - {series: 'argocd_app_info{name="web", sync_status="OutOfSync", autosync_enabled="true"}', values: 1x60}
      - {series: 'headway_app_wait_seconds{name="web", reason="window"}', values: 0+60x60}
      - {series: 'headway_appset_wait_seconds{name="shop", reason="soak"}', values: 0+60x60}
      - {series: 'argocd_notifications_deliveries_total{service="slack", succeeded="false"}', values: 0x30 1x29}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: a standby is not idle
    interval: 5m
    input_series:
      - {series: headway_build_info, values: 1x300}
      - {series: headway_standby, values: 1x300}
      - {series: 'headway_shares{kind="cluster"}', values: 0x300}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples: [{labels: '{alertname="HeadwayStandingBy"}', value: 1}]

  - name: an alert lasts through a handover
    interval: 1m
    input_series:
      - {series: 'argocd_app_info{name="web", health_status="Degraded", pod="a"}', values: 1x9 stale}
      - {series: 'argocd_app_info{name="web", health_status="Degraded", pod="b"}', values: _x10 1x10}
    alert_rule_test:
      - alertname: HeadwayApplicationDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: {name: web, severity: warning}
            exp_annotations: {summary: web is Degraded, description: Run `headway why web`.}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: headway_ready, values: 0x60}
      - {series: headway_standby, values: 0x60}
      - {series: 'headway_shares{kind="cluster"}', values: 0x60}
      - {series: 'argocd_cluster_connection_status{server="s"}', values: 0x60}
      - {series: 'argocd_notifications_deliveries_total{service="slack", succeeded="false"}', values: 0+1x60}
      - {series: 'headway_app_condition{name="a", condition="SourceUnreachableWarning"}', values: 1x60}
      - {series: 'headway_app_condition{name="b", condition="SyncError"}', values: 1x60}
      - {series: 'argocd_app_info{name="b", sync_status="OutOfSync", autosync_enabled="true"}', values: 1x60}
      - {series: 'argocd_app_info{name="c", sync_status="OutOfSync", autosync_enabled="true"}', values: 1x60}
      - {series: 'headway_app_wait_seconds{name="d", reason="hook"}', values: 0+60x60}
      - {series: 'headway_app_wait_seconds{name="e", reason="confirmation"}', values: 0+60x60}
      - {series: 'headway_appset_wait_seconds{name="f", reason="error"}', values: 0+60x60}
      - {series: 'headway_appset_wait_seconds{name="g", reason="applications"}', values: 0+60x60}
      - {series: 'headway_appset_wait_seconds{name="h", reason="approval"}', values: 0+60x60}
    promql_expr_test:
      - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="HeadwayDown"}', value: 1}
          - {labels: '{alertname="HeadwayNotReady"}', value: 1}
          - {labels: '{alertname="HeadwayIdle"}', value: 1}
          - {labels: '{alertname="HeadwayClusterUnreachable"}', value: 1}
          - {labels: '{alertname="HeadwayNotificationsFailing"}', value: 1}
          - {labels: '{alertname="HeadwaySourcesUnreachable"}', value: 1}
          - {labels: '{alertname="HeadwayApplicationError", name="b"}', value: 1}
          - {labels: '{alertname="HeadwayApplicationOutOfSync", name="c"}', value: 1}
          - {labels: '{alertname="HeadwayApplicationWaiting", name="d"}', value: 1}
          - {labels: '{alertname="HeadwayDeletionAwaitsConfirmation", name="e"}', value: 1}
          - {labels: '{alertname="HeadwaySetError", name="f"}', value: 1}
          - {labels: '{alertname="HeadwayRolloutHeld", name="g"}', value: 1}
          - {labels: '{alertname="HeadwayRolloutAwaitsApproval", name="h"}', value: 1}
