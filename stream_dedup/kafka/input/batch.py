"""A batch of input records in columns, as they came and as the engine takes them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME, SCOPE_SEPARATOR, Batch, Deletion
from stream_dedup.formats.fields.links import unless_empty
from stream_dedup.formats.values.decoder import Decoded
from stream_dedup.kafka.cluster.topics import Partition, label_of
from stream_dedup.kafka.input.headers import BAD_HEADER, PACKED_UNREADABLE, Unpacked
from stream_dedup.kafka.input.records import Records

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
        faults = {}
        if PACKED_UNREADABLE in filter(None, records.headers):
            fault = "decode", f"{BAD_HEADER}, so the headers are left out here"
            rows = enumerate(records.headers)
            faults = {row: fault for row, each in rows if each == PACKED_UNREADABLE}
        return cls(records, origins, owners, faults)

    @property
    def values(self) -> list[bytes | None]:
        return self.records.values

    @property
    def keys(self) -> list[bytes | None]:
        return self.records.keys

    @property
    def headers(self) -> Unpacked:
        return Unpacked(self.records.headers)

    @cached_property
    def topics(self) -> list[str]:
        names = np.array([each.partition[0] for each in self.origins], object)
        topics: list[str] = names[self.owners].tolist()
        return topics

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

    def messages(self, decoded: Decoded, rows: NDArray[np.intp], *, scoped_by_key: bool) -> Batch:
        stamps = np.where(self.records.times_ms < 0, NO_TIME, self.records.times_ms)
        if decoded.times_ms is not None:
            stamps = np.where(decoded.times_ms == NO_TIME, stamps, decoded.times_ms)
        ids: list[Any] = decoded.ids
        if not all(ids):
            ids = [id or place for id, place in zip(ids, self.positions(), strict=True)]
        scopes = self._with_keys(decoded.scopes) if scoped_by_key else decoded.scopes
        return Batch(
            contents=pick(decoded.contents, rows),
            ids=pick(ids, rows),
            times_ms=stamps[rows],
            scopes=None if scopes is None else pick(scopes, rows),
            sources=self.sources[rows],
            offsets=self.records.offsets[rows],
            links=unless_empty(decoded.links and pick(decoded.links, rows)),
            is_exempt=None if decoded.is_exempt is None else decoded.is_exempt[rows],
            authors=None if decoded.authors is None else decoded.authors[rows],
            is_unshown=None if self.is_unshown is None else self.is_unshown[rows],
            is_released=None if self.is_released is None else self.is_released[rows],
            is_unlisted=None if self.is_unlisted is None else self.is_unlisted[rows],
            watched=None if decoded.watched is None else pick(decoded.watched, rows),
        )

    def _with_keys(self, scopes: list[bytes] | None) -> list[bytes]:
        keys = [key or b"" for key in self.keys]
        return list(map(SCOPE_SEPARATOR.join, zip(scopes, keys, strict=True))) if scopes else keys


def pick(column: list[Any], rows: NDArray[np.intp]) -> list[Any]:
    """`rows` must rise."""
    return column if len(rows) == len(column) else list(map(column.__getitem__, rows.tolist()))
