"""An original with its copies, or a story: their tally, their members and their summary."""
