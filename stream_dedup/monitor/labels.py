"""Counts verdicts by the value of a field, for a bounded number of values."""

from collections import Counter
from collections.abc import Sequence

from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.formats.causes import printable

MOST_VALUES = 100
LONGEST_VALUE = 100  # characters
_OTHER = "other"
_STATUSES = ("unique", "duplicate")


class LabelCounts:
    """The values that come first are kept: a counter must never fall."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self.counts: dict[tuple[str, str], int] = {}  # by value and status

    def add(self, labels: Sequence[str], verdicts: Verdicts) -> None:
        are_duplicates = (verdicts.reasons >= Reason.EXACT).tolist()
        pairs = Counter(zip(labels, are_duplicates, strict=True))
        for (label, is_duplicate), count in pairs.items():
            value = self._admitted(printable(label[:LONGEST_VALUE]))
            for status in _STATUSES:
                self.counts.setdefault((value, status), 0)
            self.counts[value, _STATUSES[is_duplicate]] += count

    def _admitted(self, value: str) -> str:
        if len(self._values) < MOST_VALUES and value != _OTHER:
            self._values.add(value)
        return value if value in self._values else _OTHER
