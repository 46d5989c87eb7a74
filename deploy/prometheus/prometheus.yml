global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # One job for each consumer group, with "stream-dedup" in its name: the alerts rely on both.
  - job_name: stream-dedup
    static_configs:
      - targets: ["processor:9464"]
