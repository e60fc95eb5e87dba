# For `promtool test rules`. In each case, the instance `a` is in trouble and `b` is not.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="klmcp", instance="a"}', values: 0+0x60}
      - {series: 'up{job="klmcp", instance="b"}', values: 1+0x30 0+0x30}
    alert_rule_test:
      - {alertname: KlmcpDown, eval_time: 30m, exp_alerts: []}
      - alertname: KlmcpDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No klmcp server answers."}

  - interval: 1m
    input_series:
      - {series: 'klmcp_archive_readable{instance="a"}', values: 0+0x60}
      - {series: 'klmcp_archive_readable{instance="b"}', values: 1+0x60}
      - {series: 'klmcp_damaged_files{instance="a"}', values: 1+0x60}
      - {series: 'klmcp_damaged_files{instance="b"}', values: 0+0x60}
      - {series: 'klmcp_lag_seconds{instance="a"}', values: 7000+60x60}
      - {series: 'klmcp_lag_seconds{instance="b"}', values: 600+0x60}
      - {series: 'klmcp_generation{job="klmcp", instance="a"}', values: 7+0x60}
      - {series: 'klmcp_generation{job="klmcp", instance="b"}', values: 7+1x60}
    alert_rule_test:
      - alertname: KlmcpArchiveUnreadable
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The newest generation does not open; run klmcp verify."}
      - alertname: KlmcpDamaged
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The scrub has found a damaged file; run klmcp verify."}
      - alertname: KlmcpStale
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The newest mail is over two hours old; run klmcp status."}
      - alertname: KlmcpReplicaBehind
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, job: klmcp}
            exp_annotations: {summary: "This server lacks a generation that another had half an hour ago."}

  - interval: 1m
    input_series:
      - {series: 'klmcp_calls_total{instance="a"}', values: 0+100x60}
      - {series: 'klmcp_calls_total{instance="b"}', values: 0+100x60}
      - {series: 'klmcp_errors_total{instance="a", code="internal"}', values: 0+2x60}
      - {series: 'klmcp_errors_total{instance="a", code="busy"}', values: 0+20x60}
      - {series: 'klmcp_errors_total{instance="b", code="query_parse"}', values: 0+50x60}
      - {series: 'klmcp_refusals_total{instance="a", reason="connections"}', values: 0+60x60}
      - {series: 'klmcp_refusals_total{instance="b", reason="rate"}', values: 0+60x60}
    alert_rule_test:
      - alertname: KlmcpFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "Over 1% of calls fail inside the server."}
      - alertname: KlmcpBusy
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Over 10% of calls are turned away."}
      - alertname: KlmcpOutOfConnections
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: connections}
            exp_annotations: {summary: "Connections are being refused."}

  - interval: 1m
    input_series:
      - {series: 'klmcp_tier_duration_seconds_bucket{instance="a", tier="metadata", le="0.5"}', values: 0+5x60}
      - {series: 'klmcp_tier_duration_seconds_bucket{instance="a", tier="metadata", le="1.0"}', values: 0+10x60}
      - {series: 'klmcp_tier_duration_seconds_bucket{instance="a", tier="metadata", le="+Inf"}', values: 0+10x60}
      - {series: 'klmcp_tier_duration_seconds_bucket{instance="b", tier="metadata", le="0.5"}', values: 0+10x60}
      - {series: 'klmcp_tier_duration_seconds_bucket{instance="b", tier="metadata", le="+Inf"}', values: 0+10x60}
    alert_rule_test:
      - alertname: KlmcpSlow
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, tier: metadata}
            exp_annotations: {summary: "One plain look-up in ten takes over half a second."}

  - interval: 1m
    input_series:
      - {series: 'klmcp_pull_age_seconds{instance="a"}', values: 0+60x60}
      - {series: 'klmcp_pull_age_seconds{instance="b"}', values: 30+0x60}
    alert_rule_test:
      - alertname: KlmcpNotPulling
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "No pull has succeeded for half an hour, so takedowns do not arrive either."}
