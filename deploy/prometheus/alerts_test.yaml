# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: one node of two is down
    interval: 1m
    input_series:
      - series: up{job="tickwell", instance="a"}
        values: 0x10
      - series: up{job="tickwell", instance="b"}
        values: 1x10
    alert_rule_test:
      - { eval_time: 6m, alertname: TickwellDown }
      - eval_time: 6m
        alertname: TickwellNodeDown
        exp_alerts:
          - exp_labels: { severity: warning, job: tickwell, instance: a }
            exp_annotations:
              summary: a cannot be scraped.

  - name: every node is down
    interval: 1m
    input_series:
      - series: up{job="tickwell", instance="a"}
        values: 0x10
    alert_rule_test:
      - eval_time: 2m
        alertname: TickwellDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Tickwell node can be scraped.

  - name: a failover is no alert
    interval: 1m
    input_series:
      - series: tickwell_has_leader
        values: 1 1 0 1
      - series: tickwell_epoch
        values: 1 1 1 2
    alert_rule_test:
      - { eval_time: 2m, alertname: TickwellHasNoLeader }
      - { eval_time: 2m, alertname: TickwellLeaderKeepsChanging }

  - name: the cluster is unwell
    interval: 1m
    input_series:
      - series: tickwell_has_leader{instance="a"}
        values: 0x10
      - series: tickwell_epoch{instance="a"}
        values: 1+1x10
      - series: tickwell_database_up{instance="b"}
        values: 0x10
      - series: tickwell_clock_offset_seconds{instance="a"}
        values: -3x10
    alert_rule_test:
      - eval_time: 7m
        alertname: TickwellHasNoLeader
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No node leads, so no run is being started.
      - eval_time: 7m
        alertname: TickwellLeaderKeepsChanging
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The lead has moved 7 times in 15 minutes.
      - eval_time: 7m
        alertname: TickwellDatabaseUnreachable
        exp_alerts:
          - exp_labels: { severity: critical, instance: b }
            exp_annotations:
              summary: b cannot reach the database.
      - eval_time: 7m
        alertname: TickwellClockIsOff
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a is 3 s from the database's clock.

  - name: one app has no executor, one is behind and one is paused
    interval: 1m
    input_series:
      - series: tickwell_due_runs{app="mail", paused="false"}
        values: 5x10
      - series: tickwell_oldest_due_seconds{app="mail", paused="false"}
        values: 600x10
      - series: tickwell_due_runs{app="shop", paused="false"}
        values: 5x10
      - series: tickwell_oldest_due_seconds{app="shop", paused="false"}
        values: 600x10
      - series: tickwell_executors{app="shop", state="active"}
        values: 2x10
      - series: tickwell_due_runs{app="old", paused="true"}
        values: 5x10
    alert_rule_test:
      - eval_time: 6m
        alertname: TickwellAppHasNoExecutor
        exp_alerts:
          - exp_labels: { severity: critical, app: mail }
            exp_annotations:
              summary: Runs of mail are due, and it has no executor.
      - eval_time: 6m
        alertname: TickwellRunsAreLate
        exp_alerts:
          - exp_labels: { severity: warning, app: shop }
            exp_annotations:
              summary: A run of shop has been due for 10m 0s.

  - name: one app keeps failing, and another had one bad moment
    interval: 1m
    input_series:
      - series: tickwell_runs_total{app="shop", state="failed"}
        values: 0+10x30
      - series: tickwell_runs_total{app="shop", state="succeeded"}
        values: 0+30x30
      - series: tickwell_attempts_total{app="shop", outcome="lost"}
        values: 0+1x30
      - series: tickwell_runs_total{app="mail", state="failed"}
        values: 0x19 1x10
      - series: tickwell_runs_total{app="mail", state="succeeded"}
        values: 0+30x30
      - series: tickwell_attempts_total{app="mail", outcome="lost"}
        values: 0x19 50x10
    alert_rule_test:
      - eval_time: 25m
        alertname: TickwellRunsAreFailing
        exp_alerts:
          - exp_labels: { severity: warning, app: shop }
            exp_annotations:
              summary: 25% of the runs of shop fail for good.
      - eval_time: 25m
        alertname: TickwellAttemptsAreLost
        exp_alerts:
          - exp_labels: { severity: warning, app: shop }
            exp_annotations:
              summary: Executors of shop keep vanishing while they hold attempts.
