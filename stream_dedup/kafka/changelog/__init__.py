"""The durable copy of an index: its records, and the replica that they restore."""
