"""The clients, the topics and the consumer group."""
