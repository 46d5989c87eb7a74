"""The processor: Kafka in, verdicts out, exactly once."""
