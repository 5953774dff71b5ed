# The alerts expect jobs whose names begin with "pipit-".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: pipit-control
    static_configs:
      - targets: ["127.0.0.1:8082"]
  - job_name: pipit-edge
    static_configs:
      - targets: ["127.0.0.1:8083"]
