# A namespace and job stand for one consumer group. docs/running/deployment.md says what to do about each alert.
groups:
  - name: stream-dedup
    rules:
      - alert: StreamDedupWorkerDown
        expr: up{job=~".*stream-dedup.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."

      # Looks back, because a deleted pod leaves no series to say that it is down. Each role that
      # the group has needs an active task. Shards do not count: without a head they decide nothing.
      - alert: StreamDedupNoActiveTask
        expr: |
          group by (namespace, job) (last_over_time(up{job=~".*stream-dedup.*"}[6h]))
          unless
          min by (namespace, job) (
            max by (namespace, job, role) (
              stream_dedup_task_info{role!="shard",state="active"}
              or
              stream_dedup_task_info{role!="shard"} * 0
            )
          ) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No worker of {{ $labels.job }} is processing its input."

      # A shard is also away when the head starts, and while it restores after a move.
      - alert: StreamDedupShardAway
        expr: max by (namespace, job) (stream_dedup_shards_away) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} tags nothing while it waits for {{ $value }} shard(s)."

      # A task that restores reports no lag, and the group's other tasks may be active.
      - alert: StreamDedupSlowRestore
        expr: stream_dedup_tasks{state="restoring"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been restoring for half an hour."

      - alert: StreamDedupKafkaUnreachable
        expr: stream_dedup_kafka_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from Kafka."

      - alert: StreamDedupLoopStuck
        expr: time() - stream_dedup_last_progress_timestamp_seconds > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The loop of {{ $labels.instance }} has stopped advancing."

      # By worker, so that a busy one cannot hide another under --scope key or --tasks. A head that
      # waits for a shard is not at fault, and has its own alert.
      - alert: StreamDedupStalled
        expr: |
          sum by (namespace, job, instance) (stream_dedup_consumer_lag_records) > 0
          and
          sum by (namespace, job, instance) (rate(stream_dedup_batch_duration_seconds_count[5m])) == 0
          unless on (namespace, job, instance)
          stream_dedup_shards_away > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has records waiting and commits none."

      - alert: StreamDedupIdle
        expr: sum by (namespace, job) (rate(stream_dedup_messages_total[5m])) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has tagged nothing for half an hour."

      # Goes by the trend, so that a backlog which is being worked off is no alarm. Under --tasks a
      # record waits in the input or in the repartition topic, so the sum counts it once.
      - alert: StreamDedupLagGrowing
        expr: |
          sum by (namespace, job) (stream_dedup_consumer_lag_records) > 10000
          and
          deriv(sum by (namespace, job) (stream_dedup_consumer_lag_records)[10m:30s]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is {{ $value | humanize }} records behind, and losing ground."

      - alert: StreamDedupDeadLetters
        expr: sum by (namespace, job, stage) (increase(stream_dedup_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has written dead letters at the stage {{ $labels.stage }}."

      - alert: StreamDedupDuplicateShareJumped
        expr: |
          (
              sum by (namespace, job) (rate(stream_dedup_messages_total{status="duplicate"}[10m]))
            / sum by (namespace, job) (rate(stream_dedup_messages_total[10m]))
          -
              sum by (namespace, job) (rate(stream_dedup_messages_total{status="duplicate"}[6h]))
            / sum by (namespace, job) (rate(stream_dedup_messages_total[6h]))
          ) > 0.2
          and
          sum by (namespace, job) (increase(stream_dedup_messages_total[10m])) > 500
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The duplicate share of {{ $labels.job }} is over 20 points above that of the last 6 hours.

      # Needs --metric-label. A wave from one small source does not move the share of the whole.
      - alert: StreamDedupWave
        expr: |
          (
              sum by (namespace, job, label) (rate(stream_dedup_labelled_messages_total{status="duplicate"}[5m]))
            / sum by (namespace, job, label) (rate(stream_dedup_labelled_messages_total[5m]))
          -
              sum by (namespace, job, label) (rate(stream_dedup_labelled_messages_total{status="duplicate"}[6h]))
            / sum by (namespace, job, label) (rate(stream_dedup_labelled_messages_total[6h]))
          ) > 0.3
          and
          sum by (namespace, job, label) (increase(stream_dedup_labelled_messages_total{status="duplicate"}[5m])) > 100
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} gets a wave of copies from {{ $labels.label }}."

      # Live originals get half of the limit, so eviction starts near 0.5, not 1. The limit is for
      # all tasks or shards together, and each counts once, however many copies it has.
      - alert: StreamDedupStateNearCap
        expr: |
          sum by (namespace, job) (max by (namespace, job, task) (stream_dedup_task_bytes))
          / max by (namespace, job) (stream_dedup_index_limit_bytes > 0)
          > 0.4
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The index of {{ $labels.job }} is at {{ $value | humanizePercentage }} of
            --max-state-size. Originals are dropped early from about half.

      - alert: StreamDedupEvicting
        expr: sum by (namespace, job) (increase(stream_dedup_evicted_originals_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} drops originals early, so their copies will pass as unique."

      - alert: StreamDedupMisdatedOriginals
        expr: sum by (namespace, job) (increase(stream_dedup_misdated_originals_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} drops originals early, as their times are far from the rest."

      - alert: StreamDedupKnownListsDiffer
        expr: count by (namespace, job) (count by (namespace, job, digest) (stream_dedup_known_rows)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The workers of {{ $labels.job }} have different lists of known texts."

      - alert: StreamDedupMissingOriginals
        expr: max by (namespace, job) (stream_dedup_missing_originals) > 0
        labels: {severity: warning}
        annotations:
          summary: "The changelog of {{ $labels.job }} has lost originals that are still live."
