# For `promtool test rules`. Each alert has a case that fires, and near misses that must not.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a worker that stays down alerts, but not a restart or another program
    interval: 1m
    input_series:
      - {series: 'up{job="stream-dedup-news",instance="a"}', values: 1 0x20}
      - {series: 'up{job="stream-dedup-news",instance="b"}', values: 1 1 1 1 1 0 0 0 1x10}
      - {series: 'up{job="other",instance="c"}', values: 0x20}
    alert_rule_test:
      - alertname: StreamDedupWorkerDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: stream-dedup-news, instance: a}
            exp_annotations: {summary: a does not answer Prometheus.}

  - name: a group whose pods are gone or only restore alerts, but not one with a standby
    interval: 1m
    input_series:
      - {series: 'up{namespace="gone",job="stream-dedup",instance="a"}', values: 1 1 stale}
      - series: stream_dedup_task_info{namespace="gone",job="stream-dedup",instance="a",role="decider",state="active"}
        values: 1 1 stale
      - {series: 'up{namespace="slow",job="stream-dedup",instance="b"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="slow",job="stream-dedup",instance="b",role="decider",state="restoring"}
        values: 1x20
      - {series: 'up{namespace="fine",job="stream-dedup",instance="c"}', values: 1x20}
      - {series: 'up{namespace="fine",job="stream-dedup",instance="d"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="fine",job="stream-dedup",instance="c",role="decider",state="active"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="fine",job="stream-dedup",instance="d",role="decider",state="standby"}
        values: 1x20
    alert_rule_test:
      - {alertname: StreamDedupNoActiveTask, eval_time: 9m}
      - alertname: StreamDedupNoActiveTask
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: gone, job: stream-dedup}
            exp_annotations: &no-worker {summary: No worker of stream-dedup is processing its input.}
          - exp_labels: {severity: critical, namespace: slow, job: stream-dedup}
            exp_annotations: *no-worker

  - name: a spread group alerts without an active lead or any active decider, but not for a spare
    interval: 1m
    input_series:
      - {series: 'up{namespace="headless",job="stream-dedup"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="headless",job="stream-dedup",role="shard",state="active"}
        values: 1x20
      - {series: 'up{namespace="slow-head",job="stream-dedup"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="slow-head",job="stream-dedup",role="shard",state="active"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="slow-head",job="stream-dedup",role="head",state="restoring"}
        values: 1x20
      - {series: 'up{namespace="slow-spreader",job="stream-dedup"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="slow-spreader",job="stream-dedup",role="decider",state="active"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="slow-spreader",job="stream-dedup",role="spreader",state="restoring"}
        values: 1x20
      - {series: 'up{namespace="slow-deciders",job="stream-dedup"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="slow-deciders",job="stream-dedup",role="decider",state="restoring"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="slow-deciders",job="stream-dedup",role="spreader",state="active"}
        values: 1x20
      - {series: 'up{namespace="spare",job="stream-dedup"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="spare",job="stream-dedup",role="shard",state="active"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="spare",job="stream-dedup",role="head",state="active"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="spare",job="stream-dedup",role="head",state="standby"}
        values: 1x20
      - {series: 'up{namespace="partly",job="stream-dedup"}', values: 1x20}
      - series: stream_dedup_task_info{namespace="partly",job="stream-dedup",role="decider",state="active"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="partly",job="stream-dedup",role="decider",state="restoring"}
        values: 1x20
      - series: stream_dedup_task_info{namespace="partly",job="stream-dedup",role="spreader",state="active"}
        values: 1x20
    alert_rule_test:
      - alertname: StreamDedupNoActiveTask
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: headless, job: stream-dedup}
            exp_annotations: *no-worker
          - exp_labels: {severity: critical, namespace: slow-head, job: stream-dedup}
            exp_annotations: *no-worker
          - exp_labels: {severity: critical, namespace: slow-spreader, job: stream-dedup}
            exp_annotations: *no-worker
          - exp_labels: {severity: critical, namespace: slow-deciders, job: stream-dedup}
            exp_annotations: *no-worker

  - name: a shard that stays away alerts in the place of its stalled head, but not one that moves
    interval: 1m
    input_series:
      - {series: 'stream_dedup_shards_away{job="lost",instance="head"}', values: 0 1x20}
      - {series: 'stream_dedup_shards_away{job="lost",instance="other"}', values: 0x20}
      - {series: 'stream_dedup_consumer_lag_records{job="lost",instance="head"}', values: 5x20}
      - {series: 'stream_dedup_batch_duration_seconds_count{job="lost",instance="head"}', values: 9x20}
      - {series: 'stream_dedup_shards_away{job="moved",instance="head"}', values: 2 0x7 1x5 0x10}
    alert_rule_test:
      - {alertname: StreamDedupStalled, eval_time: 12m}
      - alertname: StreamDedupShardAway
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: lost}
            exp_annotations: {summary: lost tags nothing while it waits for 1 shard(s).}

  - name: a restore that goes on alerts, but not one that ends
    interval: 1m
    input_series:
      - {series: 'stream_dedup_tasks{instance="a",state="restoring"}', values: 1x40}
      - {series: 'stream_dedup_tasks{instance="b",state="restoring"}', values: 1x20 0x20}
      - {series: 'stream_dedup_tasks{instance="b",state="active"}', values: 1x40}
    alert_rule_test:
      - alertname: StreamDedupSlowRestore
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, state: restoring}
            exp_annotations: {summary: a has been restoring for half an hour.}

  - name: a lag that grows in the repartition topic alerts, but not a backlog that moves there
    interval: 1m
    input_series:
      - {series: 'stream_dedup_consumer_lag_records{job="losing",topic="in"}', values: 0x30}
      - {series: 'stream_dedup_consumer_lag_records{job="losing",topic="g-repartition"}', values: 0+2000x30}
      - {series: 'stream_dedup_consumer_lag_records{job="moving",topic="in"}', values: 900000-3000x30}
      - {series: 'stream_dedup_consumer_lag_records{job="moving",topic="g-repartition"}', values: 0+2000x30}
    alert_rule_test:
      - alertname: StreamDedupLagGrowing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: losing}
            exp_annotations: {summary: "losing is 50k records behind, and losing ground."}

  - name: a loop that stops alerts, but not one that advances
    interval: 1m
    input_series:
      - {series: 'stream_dedup_last_progress_timestamp_seconds{instance="a"}', values: 0 60x20}
      - {series: 'stream_dedup_last_progress_timestamp_seconds{instance="b"}', values: 0+60x20}
    alert_rule_test:
      - alertname: StreamDedupLoopStuck
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: The loop of a has stopped advancing.}

  - name: a worker with a backlog and no commits alerts beside a busy and an idle one
    interval: 1m
    input_series:
      - {series: 'stream_dedup_consumer_lag_records{job="j",instance="stuck"}', values: 5x20}
      - {series: 'stream_dedup_batch_duration_seconds_count{job="j",instance="stuck"}', values: 9x20}
      - {series: 'stream_dedup_shards_away{job="j",instance="stuck"}', values: 0x20}
      - {series: 'stream_dedup_consumer_lag_records{job="j",instance="busy"}', values: 5x20}
      - {series: 'stream_dedup_batch_duration_seconds_count{job="j",instance="busy"}', values: 0+9x20}
      - {series: 'stream_dedup_consumer_lag_records{job="j",instance="idle"}', values: 0x20}
      - {series: 'stream_dedup_batch_duration_seconds_count{job="j",instance="idle"}', values: 9x20}
    alert_rule_test:
      - alertname: StreamDedupStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: stuck}
            exp_annotations: {summary: stuck has records waiting and commits none.}

  - name: a silent group alerts after half an hour, but not for its standby
    interval: 1m
    input_series:
      - {series: 'stream_dedup_messages_total{job="silent",instance="a"}', values: 7x40}
      - {series: 'stream_dedup_messages_total{job="busy",instance="b"}', values: 0+9x40}
      - {series: 'stream_dedup_messages_total{job="busy",instance="standby"}', values: 0x40}
    alert_rule_test:
      - {alertname: StreamDedupIdle, eval_time: 25m}
      - alertname: StreamDedupIdle
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: silent}
            exp_annotations: {summary: silent has tagged nothing for half an hour.}

  - name: a large growing lag alerts, but not a small one or a backlog that shrinks
    interval: 1m
    input_series:
      - {series: 'stream_dedup_consumer_lag_records{job="losing",partition="0"}', values: 0+1000x30}
      - {series: 'stream_dedup_consumer_lag_records{job="losing",partition="1"}', values: 0+1000x30}
      - {series: 'stream_dedup_consumer_lag_records{job="small",partition="0"}', values: 0+10x30}
      - series: stream_dedup_consumer_lag_records{job="gaining",partition="0"}
        values: 900000-1000x30
    alert_rule_test:
      - alertname: StreamDedupLagGrowing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: losing}
            exp_annotations: {summary: "losing is 50k records behind, and losing ground."}

  - name: one dead letter alerts for a while, and a restart's reset does not
    interval: 1m
    input_series:
      - {series: 'stream_dedup_dead_letters_total{job="j",stage="decode"}', values: 0 0 1x30}
      - {series: 'stream_dedup_dead_letters_total{job="j",stage="produce"}', values: 4 4 0x30}
    alert_rule_test:
      - alertname: StreamDedupDeadLetters
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: j, stage: decode}
            exp_annotations: {summary: j has written dead letters at the stage decode.}
      - {alertname: StreamDedupDeadLetters, eval_time: 20m}

  - name: a jump in the duplicate share alerts, but not a steady high share or a trickle
    interval: 1m
    input_series:
      - series: stream_dedup_messages_total{job="jumped",status="duplicate"}
        values: 0+100x120 12700+700x30
      - series: stream_dedup_messages_total{job="jumped",status="unique"}
        values: 0+900x120 108300+300x30
      - {series: 'stream_dedup_messages_total{job="steady",status="duplicate"}', values: 0+900x150}
      - {series: 'stream_dedup_messages_total{job="steady",status="unique"}', values: 0+100x150}
      - {series: 'stream_dedup_messages_total{job="trickle",status="duplicate"}', values: 0x120 9+9x30}
      - {series: 'stream_dedup_messages_total{job="trickle",status="unique"}', values: 0+1x150}
    alert_rule_test:
      - {alertname: StreamDedupDuplicateShareJumped, eval_time: 120m}
      - alertname: StreamDedupDuplicateShareJumped
        eval_time: 140m
        exp_alerts:
          - exp_labels: {severity: warning, job: jumped}
            exp_annotations:
              summary: The duplicate share of jumped is over 20 points above that of the last 6 hours.

  - name: the size of spread tasks adds up, but not a replica's, and no limit means no alert
    interval: 1m
    input_series:
      - {series: 'stream_dedup_task_bytes{job="keyed",instance="a",task="0"}', values: 20x20}
      - {series: 'stream_dedup_task_bytes{job="keyed",instance="b",task="0"}', values: 19x20}
      - {series: 'stream_dedup_task_bytes{job="keyed",instance="b",task="1"}', values: 25x20}
      - {series: 'stream_dedup_index_limit_bytes{job="keyed",instance="a"}', values: 100x20}
      - {series: 'stream_dedup_index_limit_bytes{job="keyed",instance="b"}', values: 100x20}
      - {series: 'stream_dedup_task_bytes{job="global",instance="c",task="0"}', values: 30x20}
      - {series: 'stream_dedup_task_bytes{job="global",instance="d",task="0"}', values: 30x20}
      - {series: 'stream_dedup_index_limit_bytes{job="global",instance="c"}', values: 100x20}
      - {series: 'stream_dedup_index_limit_bytes{job="global",instance="d"}', values: 100x20}
      - {series: 'stream_dedup_task_bytes{job="unlimited",instance="e",task="0"}', values: 90x20}
      - {series: 'stream_dedup_index_limit_bytes{job="unlimited",instance="e"}', values: 0x20}
    alert_rule_test:
      - alertname: StreamDedupStateNearCap
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: keyed}
            exp_annotations:
              summary: >-
                The index of keyed is at 45% of --max-state-size.
                Originals are dropped early from about half.

  - name: a new eviction alerts, but not an old count
    interval: 1m
    input_series:
      - {series: 'stream_dedup_evicted_originals_total{job="full"}', values: 0 0 900x10}
      - {series: 'stream_dedup_evicted_originals_total{job="mended"}', values: 900x12}
    alert_rule_test:
      - alertname: StreamDedupEvicting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: full}
            exp_annotations:
              summary: full drops originals early, so their copies will pass as unique.

  - name: a worker that has lost Kafka alerts, but not one that is starting
    interval: 1m
    input_series:
      - {series: 'stream_dedup_kafka_connected{instance="a"}', values: 1 1 0x10}
      - {series: 'stream_dedup_kafka_connected{instance="b"}', values: 1 1 1 0 1x10}
    alert_rule_test:
      - alertname: StreamDedupKafkaUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a gets no answer from Kafka.}

  - name: originals that were dropped for their times or lost with the changelog alert
    interval: 1m
    input_series:
      - {series: 'stream_dedup_misdated_originals_total{job="skewed"}', values: 0 0 5x10}
      - {series: 'stream_dedup_misdated_originals_total{job="mended"}', values: 5x12}
      - {series: 'stream_dedup_missing_originals{job="cut"}', values: 5000x12}
      - {series: 'stream_dedup_missing_originals{job="mended"}', values: 5000 5000 0x10}
    alert_rule_test:
      - alertname: StreamDedupMisdatedOriginals
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: skewed}
            exp_annotations:
              summary: skewed drops originals early, as their times are far from the rest.
      - alertname: StreamDedupMissingOriginals
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: cut}
            exp_annotations: {summary: The changelog of cut has lost originals that are still live.}

  - name: workers with different known lists alert, but not during a restart
    interval: 1m
    input_series:
      - {series: 'stream_dedup_known_rows{job="odd",instance="a",digest="1"}', values: 9x20}
      - {series: 'stream_dedup_known_rows{job="odd",instance="b"}', values: 0x20}
      - {series: 'stream_dedup_known_rows{job="rolled",instance="a",digest="2"}', values: 9x20}
      - {series: 'stream_dedup_known_rows{job="rolled",instance="b",digest="1"}', values: 8x3 stale}
      - {series: 'stream_dedup_known_rows{job="rolled",instance="b",digest="2"}', values: _x4 9x16}
    alert_rule_test:
      - alertname: StreamDedupKnownListsDiffer
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, job: odd}
            exp_annotations: {summary: The workers of odd have different lists of known texts.}

  - name: a wave from one source alerts, but not a source that always repeats or a few copies
    interval: 1m
    input_series:
      - {series: 'stream_dedup_labelled_messages_total{job="a",label="api",status="unique"}', values: 0+50x200}
      - {series: 'stream_dedup_labelled_messages_total{job="a",label="api",status="duplicate"}', values: 0+5x190 1150+200x9}
      - {series: 'stream_dedup_labelled_messages_total{job="a",label="logs",status="unique"}', values: 0+1x200}
      - {series: 'stream_dedup_labelled_messages_total{job="a",label="logs",status="duplicate"}', values: 0+900x200}
      - {series: 'stream_dedup_labelled_messages_total{job="a",label="web",status="unique"}', values: 0+1x200}
      - {series: 'stream_dedup_labelled_messages_total{job="a",label="web",status="duplicate"}', values: 0x190 5+5x9}
    alert_rule_test:
      - alertname: StreamDedupWave
        eval_time: 198m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, label: api}
            exp_annotations: {summary: a gets a wave of copies from api.}
