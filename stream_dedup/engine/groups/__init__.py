"""An original with its copies: their tally, and its summary."""
