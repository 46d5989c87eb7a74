# More copies of each shard than there are shards, spread over zones.
image: {repository: example/stream-dedup}
settings: {brokers: "kafka:9092", input_topic: [posts], output_topic: tagged, shards: 2, replicas: 3}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: ScheduleAnyway
    labelSelector: {matchLabels: {app.kubernetes.io/name: stream-dedup}}
