"""Stops a run in which nearly every record fails, before the whole feed becomes dead letters."""

from collections import Counter, deque

from stream_dedup.errors import InputError

_RECENT = 1000
_LEAST_AT_START = 10  # when no record has ever passed, so few already point to the settings


class CircuitBreaker:
    def __init__(self, most_share: float) -> None:
        self._most_share = most_share
        self._batches: deque[tuple[int, int]] = deque()
        self._rows = self._failed = 0

    def check(self, rows: int, causes: list[str], *, has_passed_any: bool) -> None:
        self._batches.append((rows, len(causes)))
        self._rows, self._failed = self._rows + rows, self._failed + len(causes)
        while self._rows - self._batches[0][0] >= _RECENT:
            old_rows, old_failed = self._batches.popleft()
            self._rows, self._failed = self._rows - old_rows, self._failed - old_failed
        least = _RECENT if has_passed_any or len(causes) < rows else _LEAST_AT_START
        if causes and self._rows >= least and self._failed > self._most_share * self._rows:
            [(cause, _)] = Counter(causes).most_common(1)
            raise InputError(
                f"{self._failed} of the last {self._rows} records cannot be read: {cause}. "
                "Mend the settings, or pass --max-invalid-share 1 to make dead letters of them"
            )
