"""A batch of input records in columns, as they came and as the engine takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME, SCOPE_SEPARATOR, Batch, Deletion
from stream_dedup.kafka.cluster.topics import Partition, label_of
from stream_dedup.kafka.headers import BAD_HEADER, Unpacked
from stream_dedup.kafka.input.records import Records
from stream_dedup.sketch.columns import ByteColumn, TextColumn, are_filled

_ALL = slice(None)


class Origin(NamedTuple):
    """The input partition that a record came from."""

    partition: Partition
    source: int  # for `Batch.sources`


@dataclass
class InputBatch:
    records: Records
    origins: list[Origin]
    owners: NDArray[np.intp]  # the place of each row's origin
    faults: dict[int, tuple[str, str]]  # the rows that become dead letters: a stage and a cause
    is_silent: bool = False  # it is only learnt from, in a warm-up
    # Rows that the spreader has made up, with what to forget there, if any. None comes out.
    notices: dict[int, Deletion | None] = field(default_factory=dict)
    # In a take-over: the rows that may not become originals, and the summaries that notices name.
    is_unshown: NDArray[np.bool_] | None = None
    old_summaries: list[str] = field(default_factory=list)
    is_released: NDArray[np.bool_] | None = None  # by the old group
    is_unlisted: NDArray[np.bool_] | None = None  # it names these no more, or never did
    erasures: list[int] = field(default_factory=list)  # authors that notices ask to forget

    @classmethod
    def of(cls, records: Records, origins: list[Origin], owners: NDArray[np.intp]) -> Self:
        fault = "decode", f"{BAD_HEADER}, so the headers are left out here"
        faults = dict.fromkeys(np.flatnonzero(records.headers.is_null).tolist(), fault)
        return cls(records, origins, owners, faults)

    @property
    def values(self) -> ByteColumn:
        return self.records.values

    @property
    def keys(self) -> ByteColumn:
        return self.records.keys

    @property
    def headers(self) -> Unpacked:
        return Unpacked.of(self.records.headers)

    @property
    def topics(self) -> TextColumn:
        return TextColumn.of([each.partition[0] for each in self.origins])[self.owners]

    @property
    def partitions(self) -> NDArray[np.int64]:
        return np.array([each.partition[1] for each in self.origins])[self.owners]

    @property
    def sources(self) -> NDArray[np.uint32]:
        return np.array([each.source for each in self.origins], np.uint32)[self.owners]

    def place(self, row: int) -> tuple[str, int, int]:
        """A topic, a partition and an offset."""
        topic, partition = self.origins[int(self.owners[row])].partition
        return topic, partition, int(self.records.offsets[row])

    def position(self, row: int) -> str:
        return self.positions([row])[0]

    def positions(self, rows: list[int] | slice = _ALL) -> list[str]:
        labels = [label_of(each.partition) for each in self.origins]
        places = zip(self.owners[rows].tolist(), self.records.offsets[rows].tolist(), strict=True)
        return [f"{labels[owner]}:{offset}" for owner, offset in places]

    def sound_rows(self) -> NDArray[np.intp]:
        return np.delete(np.arange(len(self.values)), [*self.faults, *self.notices])

    def messages(self, decoded: Batch, *, scoped_by_key: bool) -> Batch:
        """Completes what was decoded of each row with what its record says."""
        stamps = np.where(self.records.times_ms < 0, NO_TIME, self.records.times_ms)
        if decoded.times_ms is not None:
            stamps = np.where(decoded.times_ms == NO_TIME, stamps, decoded.times_ms)
        ids = decoded.ids
        if not are_filled(ids):
            ids = [id or place for id, place in zip(ids, self.positions(), strict=True)]
        return replace(
            decoded,
            ids=ids,
            times_ms=stamps,
            scopes=self._with_keys(decoded.scopes) if scoped_by_key else decoded.scopes,
            sources=self.sources,
            offsets=self.records.offsets,
            is_unshown=self.is_unshown,
            is_released=self.is_released,
            is_unlisted=self.is_unlisted,
        )

    def _with_keys(self, scopes: Sequence[bytes] | None) -> ByteColumn:
        separators = ByteColumn.repeated(SCOPE_SEPARATOR if scopes else b"", len(self.keys))
        return ByteColumn.zipped(
            [*([ByteColumn.of(scopes)] if scopes else []), separators, self.keys]
        )
