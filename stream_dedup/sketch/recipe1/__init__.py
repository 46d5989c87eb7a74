"""Recipe 1, as released. Indexes that were written with it go on under it, so it never changes.

`shingles` and `tokens` define it in plain Python, and native/recipe1 holds its loops.
"""

from pathlib import Path

TABLE_PATH = Path(__file__).with_name("unicode.xz")
