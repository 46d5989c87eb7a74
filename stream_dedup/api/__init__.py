"""The filter as a library: `Deduplicator`, and the reading of its arguments."""
