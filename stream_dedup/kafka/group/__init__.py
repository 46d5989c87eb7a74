"""Which worker has which task. The consumer group is all that the workers share for that."""
