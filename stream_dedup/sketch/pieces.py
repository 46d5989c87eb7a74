"""Cuts a huge text into pieces, for work that makes a Python object of each word, tag or line."""

import re
from collections.abc import Iterator
from typing import AnyStr

PIECE = 2**16


def pieces(text: AnyStr, boundary: re.Pattern[AnyStr]) -> Iterator[AnyStr]:
    """Each but the last is at least PIECE long, and ends where a match of `boundary` starts."""
    start = 0
    while len(text) > start + PIECE and (match := boundary.search(text, start + PIECE)):
        yield text[start : match.start()]
        start = match.start()
    yield text[start:]
