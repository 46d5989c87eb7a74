"""Asks a Schema Registry, and reads what it describes. It needs the extra `registry`."""
