image: {repository: example/stream-dedup}
settings: {brokers: "kafka:9092", input_topic: [posts], output_topic: tagged}
