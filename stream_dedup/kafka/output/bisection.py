"""Finds the record that a broker rejects. It does not say which, so batches halve down to one."""

from collections.abc import Iterator
from contextlib import contextmanager

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.failures import Rejected
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.input.limits import MOST_ROWS


class Bisection:
    def __init__(self, dead_letter_topic: str) -> None:
        self.most_rows = MOST_ROWS
        self._dead_letter_topic = dead_letter_topic
        self._suspects = 0  # one of the next so many records is the one
        self._refused: dict[str, str] = {}  # the position of the last one found, and the cause

    @property
    def is_searching(self) -> bool:
        return self._suspects > 0

    def mark(self, batch: InputBatch) -> None:
        """Makes a dead letter of the record, if this batch has it."""
        for row, position in enumerate(batch.positions() if self._refused else ()):
            if cause := self._refused.get(position):
                batch.faults[row] = "produce", cause

    @contextmanager
    def watching(self, batch: InputBatch) -> Iterator[None]:
        try:
            yield
        except Rejected as cause:
            self._suspects = len(batch.values)
            self.most_rows = max(self._suspects // 2, 1)
            if len(batch.values) == 1 and batch.faults:
                raise BrokerError(
                    f"{self._dead_letter_topic} rejects the dead letter for "
                    f"{batch.position(0)}: {cause}. Raise that topic's limits and start again"
                ) from None
            if len(batch.values) == 1:
                self._refused = {batch.position(0): f"the broker rejected it: {cause}"}
            raise

    def note_committed(self, batch: InputBatch) -> None:
        self._suspects = max(self._suspects - len(batch.values), 0)
        if self._refused and any(batch.position(row) in self._refused for row in batch.faults):
            self._suspects, self._refused, self.most_rows = 0, {}, MOST_ROWS
        elif self._suspects:
            self.most_rows = max(self._suspects // 2, 1)
        else:  # slowly, in case it was the size of the batch that the broker minded
            self.most_rows = min(self.most_rows + self.most_rows // 4 + 1, MOST_ROWS)
