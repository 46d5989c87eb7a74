"""Sums up event times as a few spans. Times that lie far apart come from different sources."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Span(NamedTuple):
    """Persisted."""

    first_ms: int
    last_ms: int
    messages: int
    step: int  # the clock's, when the span last gained a message

    def covering(self, other: "Span") -> "Span":
        return Span(
            min(self.first_ms, other.first_ms),
            max(self.last_ms, other.last_ms),
            self.messages + other.messages,
            max(self.step, other.step),
        )


def spans_of(times_ms: NDArray[np.int64], gap_ms: int, step: int) -> list[Span]:
    """Cuts sorted times wherever two neighbours are more than `gap_ms` apart."""
    if not len(times_ms):
        return []
    cuts = np.flatnonzero(np.diff(times_ms) > gap_ms).tolist()
    return [
        Span(times_ms.item(before + 1), times_ms.item(last), last - before, step)
        for before, last in zip([-1, *cuts], [*cuts, len(times_ms) - 1], strict=True)
    ]


def joined(spans: Iterable[Span], gap_ms: int) -> list[Span]:
    """In the order of time, and as one where they come within `gap_ms` of each other."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.first_ms <= result[-1].last_ms + gap_ms:
            span = result.pop().covering(span)
        result.append(span)
    return result


def fullest_first(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=attrgetter("messages", "last_ms"), reverse=True)
