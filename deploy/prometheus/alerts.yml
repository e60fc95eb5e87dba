# Alerts for servers that Prometheus scrapes as the job `klmcp`. docs/hosting.md has the remedies.
groups:
  - name: klmcp
    rules:
      # Not for each instance: of a blue/green pair, one is always stopped.
      - alert: KlmcpDown
        expr: absent(up{job="klmcp"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No klmcp server answers.

      - alert: KlmcpArchiveUnreadable
        expr: klmcp_archive_readable == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The newest generation does not open; run klmcp verify.

      - alert: KlmcpDamaged
        expr: klmcp_damaged_files > 0
        labels: {severity: critical}
        annotations:
          summary: The scrub has found a damaged file; run klmcp verify.

      # All of lore is never quiet for so long. Raise it for an archive of a few small lists.
      - alert: KlmcpStale
        expr: klmcp_lag_seconds > 2 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The newest mail is over two hours old; run klmcp status.

      - alert: KlmcpReplicaBehind
        expr: klmcp_generation < on (job) group_left max by (job) (klmcp_generation offset 30m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: This server lacks a generation that another had half an hour ago.

      - alert: KlmcpNotPulling
        expr: klmcp_pull_age_seconds > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No pull has succeeded for half an hour, so takedowns do not arrive either.

      - alert: KlmcpFailing
        expr: >-
          sum by (instance) (rate(klmcp_errors_total{code=~"internal|bad_archive"}[10m]))
          / sum by (instance) (rate(klmcp_calls_total[10m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls fail inside the server.

      - alert: KlmcpBusy
        expr: >-
          sum by (instance) (rate(klmcp_errors_total{code="busy"}[10m]))
          / sum by (instance) (rate(klmcp_calls_total[10m])) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of calls are turned away.

      - alert: KlmcpOutOfConnections
        expr: rate(klmcp_refusals_total{reason="connections"}[10m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Connections are being refused.

      # These queries scan nothing, so they are slow only if the machine is.
      - alert: KlmcpSlow
        expr: >-
          histogram_quantile(0.9, rate(klmcp_tier_duration_seconds_bucket{tier="metadata"}[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One plain look-up in ten takes over half a second.
