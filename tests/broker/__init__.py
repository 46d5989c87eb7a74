"""A real Apache Kafka broker for tests, benchmarks and `make broker`."""
