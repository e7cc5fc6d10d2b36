# What Tickwell's own alerts cannot tell you, since it may be down, and what is about whole apps.
# Each node reports the cluster's gauges, so they take the max; counters are summed.
groups:
  - name: tickwell-cluster
    rules:
      - alert: TickwellDown
        expr: absent(up{job="tickwell"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No Tickwell node can be scraped.

      - alert: TickwellNodeDown
        expr: up{job="tickwell"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: TickwellHasNoLeader
        expr: max(tickwell_has_leader) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No node leads, so no run is being started.

      - alert: TickwellDatabaseUnreachable
        expr: tickwell_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database."

      # A rolling restart of three nodes moves the lead up to three times.
      - alert: TickwellLeaderKeepsChanging
        expr: max(max_over_time(tickwell_epoch[15m])) - min(min_over_time(tickwell_epoch[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: The lead has moved {{ $value }} times in 15 minutes.

      - alert: TickwellClockIsOff
        expr: abs(tickwell_clock_offset_seconds) > 2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} s from the database's clock."

  - name: tickwell-apps
    rules:
      - alert: TickwellAppHasNoExecutor
        expr: |
          max by (app) (tickwell_due_runs{paused="false"}) > 0
          unless max by (app) (tickwell_executors{state="active"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Runs of {{ $labels.app }} are due, and it has no executor.

      - alert: TickwellRunsAreLate
        expr: |
          max by (app) (tickwell_oldest_due_seconds{paused="false"}) > 300
          and max by (app) (tickwell_executors{state="active"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A run of {{ $labels.app }} has been due for {{ $value | humanizeDuration }}.

      - alert: TickwellRunsAreFailing
        expr: |
          sum by (app) (rate(tickwell_runs_total{state="failed"}[15m]))
          / sum by (app) (rate(tickwell_runs_total{state=~"failed|succeeded"}[15m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs of {{ $labels.app }} fail for good."

      - alert: TickwellAttemptsAreLost
        expr: sum by (app) (rate(tickwell_attempts_total{outcome="lost"}[10m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: Executors of {{ $labels.app }} keep vanishing while they hold attempts.
