# The rules and the dashboard expect the job to be named tickwell, and to be one cluster.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: tickwell
    # The output of: tickwell tokens create prometheus '*:view'
    authorization: { credentials_file: tickwell-token }
    static_configs:
      - targets: ["node1:7490", "node2:7490", "node3:7490"]
