"""Finds the record that a broker rejects. It does not say which, so batches halve down to one."""

from collections.abc import Iterator
from contextlib import contextmanager

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.failures import Rejected
from stream_dedup.kafka.inbox import MOST_ROWS
from stream_dedup.kafka.incoming import Incoming


class Narrowing:
    def __init__(self, dead_letter_topic: str) -> None:
        self.most_rows = MOST_ROWS
        self._dead_letter_topic = dead_letter_topic
        self._refused: dict[str, str] = {}  # the position of the last one found, and the cause

    def mark(self, incoming: Incoming) -> None:
        """Makes a dead letter of the record, if this batch has it."""
        for row in range(len(incoming.values)) if self._refused else ():
            if cause := self._refused.get(incoming.position(row)):
                incoming.faults[row] = "produce", cause

    @contextmanager
    def watching(self, incoming: Incoming) -> Iterator[None]:
        try:
            yield
        except Rejected as cause:
            self.most_rows = max(len(incoming.values) // 2, 1)
            if len(incoming.values) == 1 and incoming.faults:
                raise BrokerError(
                    f"{self._dead_letter_topic} rejects the dead letter for "
                    f"{incoming.position(0)}: {cause}. Raise that topic's limits and start again"
                ) from None
            if len(incoming.values) == 1:
                self._refused = {incoming.position(0): f"the broker rejected it: {cause}"}
            raise

    def widen(self) -> None:
        self.most_rows = min(self.most_rows + self.most_rows // 4 + 1, MOST_ROWS)
