"""From the input partitions to batches in the order of their timestamps."""
