"""What `stream-dedup check` tries."""
