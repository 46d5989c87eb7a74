"""When a message counts as a copy of an original. native/verify.c applies these numbers."""

from enum import IntFlag
from typing import NamedTuple


class Checks(IntFlag):
    """What is looked at besides resemblance. native/changes.h mirrors them."""

    NONE = 0
    RECIPE1_FACTS = 1
    WORDS = 2  # a message that says something else is `changed`
    REWORDING = 4  # with WORDS: a story may have plain words replaced
    NUMBERS = 8
    LINKS = 16  # the same links make a duplicate


class Rule(NamedTuple):
    threshold: float  # the least resemblance of `near`
    containment: float  # the least share of the new text in the original; 0 is off
    wrapping: float  # the least share of the original in the new text; 0 is off
    window_ms: int
    # A shorter text turns up inside unrelated ones by chance, unless it is marked as cut off.
    least_shingles: int = 8
    # A share that is estimated from fewer sampled shingles is too noisy to act on.
    least_evidence: int = 16
    # Past this growth the new text is an article that quotes the original, not a wrapping of it.
    most_growth: float = 3.0
    checks: Checks = Checks.NONE
    # With more than 0, each copy renews its original's window, and has it stored again if it was
    # last stored longer ago than this.
    renewal_ms: int = 0
    against_latest: bool = False  # only the newest original of a scope counts

    @property
    def retention_ms(self) -> int:
        """For how long a stored original may be needed."""
        return self.window_ms + self.renewal_ms
