# promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a busy pair with a takeover raises nothing
    interval: 1m
    input_series:
      - {series: 'aftercommit_active{name="o", instance="a"}', values: 1x10 stale _ 0x20}
      - {series: 'aftercommit_active{name="o", instance="b"}', values: 0x11 1x21}
      - {series: 'aftercommit_healthy{name="o", instance="b"}', values: 1x10 0 1x21}
      - {series: 'aftercommit_lag_seconds{name="o", instance="b"}', values: 0.01x33}
      - {series: 'aftercommit_log_purge_seconds{name="o", instance="b"}', values: 86400x33}
      - {series: 'aftercommit_gate_wait_seconds_total{name="o", server="r"}', values: 0+55x33}
      - {series: 'aftercommit_dead_letters_total{name="o"}', values: 3x33}
      - {series: 'aftercommit_resends_total{name="o", rule="x"}', values: 0x10 5x22}
    promql_expr_test:
      - {eval_time: 33m, expr: &fired 'count by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1d]))', exp_samples: []}

  - name: a fault ends both instances
    interval: 1m
    input_series:
      - {series: 'aftercommit_active{name="o", instance="a"}', values: 1x10 stale}
      - {series: 'aftercommit_active{name="o", instance="b"}', values: 0x10 stale}
    promql_expr_test:
      - eval_time: 14m
        expr: *fired
        exp_samples: [{labels: '{alertname="AftercommitStopped"}', value: 1}]

  - name: a replica stops until the log is nearly purged
    interval: 1m
    input_series:
      - {series: 'aftercommit_healthy{name="o"}', values: 0x20}
      - {series: 'aftercommit_lag_seconds{name="o"}', values: 0+60x20}
      - {series: 'aftercommit_gate_wait_seconds_total{name="o", server="r"}', values: 0+60x20}
      - {series: 'aftercommit_log_purge_seconds{name="o"}', values: 15000-60x20}
    promql_expr_test:
      - eval_time: 20m
        expr: *fired
        exp_samples:
          - {labels: '{alertname="AftercommitStalled"}', value: 1}
          - {labels: '{alertname="AftercommitLagging"}', value: 1}
          - {labels: '{alertname="AftercommitReaderBehind"}', value: 1}
          - {labels: '{alertname="AftercommitLogAboutToBePurged"}', value: 1}

  - name: the standby goes, a row cannot be sent, and a consumer is down
    interval: 1m
    input_series:
      - {series: 'aftercommit_active{name="o", instance="a"}', values: 1x70}
      - {series: 'aftercommit_active{name="o", instance="b"}', values: 0x10 stale}
      - {series: 'aftercommit_dead_letters_total{name="o"}', values: 0x10 1x59}
      - {series: 'aftercommit_resends_total{name="o", rule="x"}', values: 0+1x70}
    promql_expr_test:
      - eval_time: 70m
        expr: *fired
        exp_samples:
          - {labels: '{alertname="AftercommitStandbyLost"}', value: 1}
          - {labels: '{alertname="AftercommitDeadLetters"}', value: 1}
          - {labels: '{alertname="AftercommitKeepsResending"}', value: 1}
