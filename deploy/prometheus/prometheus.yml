# For a Prometheus on the servers' own machine.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: klmcp
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:8642", "127.0.0.1:8643"]
