"""What is done with a copy once it is found, and which messages are never judged."""

from typing import NamedTuple


class Policy(NamedTuple):
    numbers_copies: bool = False
    allow: int = 1  # of an original and its copies, this many pass
    summarises: bool = False
    min_words: int = 0
