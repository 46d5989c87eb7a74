"""Recipe 1, as released. An index keeps it until its last original without text has expired.

`shingles` and `tokens` define it in plain Python, and native/recipe1 holds its loops.
"""
