"""Makes JSON of Kafka values, whatever their framing."""
