"""A batch of input records in columns, as they came and as the engine takes them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from confluent_kafka import Message
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME, SCOPE_SEPARATOR, Batch
from stream_dedup.formats.links import unless_empty
from stream_dedup.formats.values import Decoded, Headers
from stream_dedup.kafka.input.records import BAD_HEADER, UNREADABLE, Records


@dataclass
class InputBatch:
    records: Records
    values: list[bytes | None]
    keys: list[bytes | None]
    offsets: NDArray[np.int64]
    sources: NDArray[np.uint32]
    partitions: NDArray[np.int64]
    faults: dict[int, tuple[str, str]]  # the rows that become dead letters: a stage and a cause

    @classmethod
    def of(
        cls, records: Records, sources: NDArray[np.uint32], partitions: NDArray[np.int64]
    ) -> Self:
        messages, faults = records.messages, {}
        if UNREADABLE in records.headers:
            fault = "decode", f"{BAD_HEADER}, so the headers are left out here"
            faults = {row: fault for row, each in enumerate(records.headers) if each == UNREADABLE}
        offsets = np.fromiter(map(Message.offset, messages), np.int64, len(messages))
        values, keys = list(map(Message.value, messages)), list(map(Message.key, messages))
        return cls(records, values, keys, offsets, sources, partitions, faults)

    @property
    def headers(self) -> list[Headers]:
        return self.records.headers

    def position(self, row: int) -> str:
        message = self.records.messages[row]
        return f"{message.topic()}:{message.partition()}:{message.offset()}"

    def sound_rows(self) -> NDArray[np.intp]:
        return np.delete(np.arange(len(self.values)), list(self.faults))

    def messages(self, decoded: Decoded, rows: NDArray[np.intp], *, is_keyed: bool) -> Batch:
        stamps = np.where(self.records.times_ms < 0, NO_TIME, self.records.times_ms)
        if decoded.times_ms is not None:
            stamps = np.where(decoded.times_ms == NO_TIME, stamps, decoded.times_ms)
        ids: list[Any] = decoded.ids
        if None in ids:
            ids = [name or self.position(row) for row, name in enumerate(ids)]
        scopes = self._with_keys(decoded.scopes) if is_keyed else decoded.scopes
        return Batch(
            contents=pick(decoded.contents, rows),
            ids=pick(ids, rows),
            times_ms=stamps[rows],
            scopes=None if scopes is None else pick(scopes, rows),
            sources=self.sources[rows],
            offsets=self.offsets[rows],
            links=unless_empty(decoded.links and pick(decoded.links, rows)),
            is_exempt=None if decoded.is_exempt is None else decoded.is_exempt[rows],
            authors=None if decoded.authors is None else decoded.authors[rows],
        )

    def _with_keys(self, scopes: list[bytes] | None) -> list[bytes]:
        keys = [key or b"" for key in self.keys]
        return list(map(SCOPE_SEPARATOR.join, zip(scopes, keys, strict=True))) if scopes else keys


def pick(column: list[Any], rows: NDArray[np.intp]) -> list[Any]:
    """`rows` must rise."""
    return column if len(rows) == len(column) else list(map(column.__getitem__, rows.tolist()))
