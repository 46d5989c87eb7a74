# Tables in the settings, and brokers that only a Secret knows.
image: {repository: example/stream-dedup}
settings:
  input_topic: [ads]
  output_topic: tagged
  threshold: 0.6
  features:
    - {field: title, shingle: "word:1", weight: 3}
    - {field: price, kind: number, radius: 50, step: 10}
secretEnv:
  STREAM_DEDUP_X_BOOTSTRAP_SERVERS: {name: kafka, key: brokers}
persistence: {storageClass: fast, sizeGiB: 2000}
