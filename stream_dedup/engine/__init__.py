"""From sketches to verdicts. Knows nothing of Kafka, files or Prometheus."""
