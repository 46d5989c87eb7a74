"""Which originals have expired, as the messages alone show it."""
