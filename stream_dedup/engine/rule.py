"""When a message counts as a copy of an original. native/verify.c applies these numbers."""

from typing import NamedTuple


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
    changes: int = 0
