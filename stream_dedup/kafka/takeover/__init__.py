"""`--take-over-from`: where the old group stopped, what it showed, and the summaries it left."""
