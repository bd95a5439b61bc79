# Prometheus alert rules. They go by the label `name`, so each pipeline needs a name of its own.
groups:
  - name: aftercommit
    rules:
      # A fault ends the process, and its metrics with it. A name that was retired fires for a day.
      - alert: AftercommitStopped
        expr: max by (name) (max_over_time(aftercommit_active[1d])) unless max by (name) (aftercommit_active == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No instance of {{ $labels.name }} is publishing. The end of its log has the cause and the fix."

      - alert: AftercommitStalled
        expr: min by (name) (aftercommit_healthy) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} is held up. Its /status says what it waits for."

      - alert: AftercommitLogAboutToBePurged
        expr: min by (name) (aftercommit_log_purge_seconds) < 4 * 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Within 4 hours MySQL may purge a log that {{ $labels.name }} needs. Raise binlog_expire_logs_seconds."

      - alert: AftercommitLagging
        expr: max by (name) (aftercommit_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The messages of {{ $labels.name }} are over a minute late."

      # Under steady load the gate is nearly always waiting a little, so the lag must be high too.
      - alert: AftercommitReaderBehind
        expr: >
          sum by (name, server) (rate(aftercommit_gate_wait_seconds_total[5m])) > 0.5
          and on (name) max by (name) (aftercommit_lag_seconds) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.server }} is behind, and holds back the messages of {{ $labels.name }}."

      - alert: AftercommitStandbyLost
        expr: >
          count by (name) (aftercommit_active) == 1
          and max_over_time(count by (name) (aftercommit_active)[1d:5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} had a standby, and has none now."

      - alert: AftercommitDeadLetters
        expr: sum by (name) (increase(aftercommit_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} could not send some rows. Its dead_letter topic describes them."

      - alert: AftercommitKeepsResending
        expr: sum by (name, rule) (increase(aftercommit_resends_total[15m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rule }} of {{ $labels.name }} has been resending for an hour. Look at its consumer."
