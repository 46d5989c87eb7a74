# The global index spread over three pods, with a spare.
image: {repository: example/stream-dedup}
replicaCount: 4
settings: {brokers: "kafka:9092", input_topic: [posts], output_topic: tagged, shards: 3}
