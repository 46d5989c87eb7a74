# Scopes spread over as many pods as there are tasks.
image: {repository: example/stream-dedup}
settings: {brokers: "kafka:9092", input_topic: [posts], output_topic: tagged, scope: "field:site", tasks: 4}
