apiVersion: 1
providers:
  - name: stream-dedup
    type: file
    options:
      path: /etc/grafana/dashboards
