"""The records of the repartition topic. Persisted.

One keeps its value and its headers. Its key is an *envelope*, with its own key and where it came
from. A *notice* has no value, and its envelope has the name in a deletion in place of a key, or the
name of an old group's summary, or the hash of an author to erase, or nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat, takewhile
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import Deleted, Deletion
from stream_dedup.engine.index.records import scope_hashes
from stream_dedup.kafka.input.batch import InputBatch, Origin
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.store.disk.directory import require_readable

_FORMAT = 2
_SILENT, _NOTICE, _UNSHOWN, _SUMMARY, _AUTHOR, _RELEASED, _UNLISTED = (2**n for n in range(7))
_DELETED: dict[Deleted, int] = {"id": 0, "author": 2**7, "all": 2**8}
_FOREIGN = "it is in the repartition topic, and the spreader did not write it"

# The format, the flags, a topic, a partition, their source number, an offset, a time and the key.
_Envelope = tuple[int, int, str, int, int, int, int, bytes | None]
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Envelope).decode


def tasks_of(scopes: Sequence[bytes], tasks: int) -> NDArray[np.uint64]:
    return scope_hashes(scopes) % np.uint64(tasks)


def sealed(batch: InputBatch, rows: NDArray[np.intp]) -> Iterator[bytes]:
    owners = batch.owners[rows].tolist()
    origins = [(*each.partition, each.source) for each in batch.origins]
    columns = (map(column.__getitem__, owners) for column in zip(*origins, strict=True))
    places = batch.records.offsets[rows].tolist(), batch.records.times_ms[rows].tolist()
    flags: Iterable[int] = repeat(_SILENT * batch.is_silent)
    marks = {_UNSHOWN: batch.is_unshown, _RELEASED: batch.is_released, _UNLISTED: batch.is_unlisted}
    if marked := [flag * column[rows] for flag, column in marks.items() if column is not None]:
        flags = (_SILENT | np.bitwise_or.reduce(marked)).tolist()
    start = repeat(_FORMAT), flags
    return map(_encode, zip(*start, *columns, *places, batch.keys[rows], strict=False))


def notice(deletion: Deletion | None = None, *, is_silent: bool = False) -> bytes:
    key, kind = (deletion.name.encode(), _DELETED[deletion.of]) if deletion else (None, 0)
    return _encode((_FORMAT, _NOTICE | _SILENT * is_silent | kind, "", 0, 0, 0, 0, key))


def summary_notice(name: str) -> bytes:
    return _encode((_FORMAT, _NOTICE | _SILENT | _SUMMARY, "", 0, 0, 0, 0, name.encode()))


def author_notice(author: int) -> bytes:
    return _encode((_FORMAT, _NOTICE | _AUTHOR, "", 0, 0, 0, 0, b"%d" % author))


def is_notice(key: bytes | None) -> bool:
    return _has(_NOTICE, key)


class Repartitioned(PartitionGroup):
    """Gives the records as they were in the input."""

    def take(self, queues: list[RecordQueue], most_rows: int) -> InputBatch | None:
        keys = islice(queues[0].keys, most_rows)
        silent = sum(1 for _ in takewhile(lambda key: _has(_SILENT, key), keys))
        batch = super().take(queues, silent or most_rows)
        return batch and _opened(batch, is_silent=silent > 0)


def _opened(batch: InputBatch, *, is_silent: bool) -> InputBatch:
    try:
        envelopes: Iterable[_Envelope] = list(map(_decode, batch.keys))
    except (msgspec.DecodeError, TypeError):
        envelopes = [_envelope_at(batch, row) for row in range(len(batch.keys))]
    columns: list[Any] = list(zip(*envelopes, strict=True))
    formats, flags, topics, partitions, sources, offsets, times_ms, keys = columns
    require_readable(max(formats), _FORMAT, "the repartition topic")
    places = list(zip(topics, partitions, sources, strict=True))
    owners = {place: owner for owner, place in enumerate(dict.fromkeys(places))}
    noticed = np.flatnonzero(np.array(flags) & _NOTICE).tolist() if any(flags) else []
    named = {row: keys[row] for row in noticed}
    return InputBatch(
        batch.records.with_places(keys, offsets, times_ms),
        [Origin((topic, partition), source) for topic, partition, source in owners],
        np.fromiter(map(owners.__getitem__, places), np.intp, len(places)),
        batch.faults,
        is_silent,
        {row: _deletion(row, name, flags[row]) for row, name in named.items()},
        np.array(flags) & _UNSHOWN > 0 if is_silent else None,
        [name.decode() for row, name in named.items() if flags[row] & _SUMMARY],
        np.array(flags) & _RELEASED > 0 if is_silent else None,
        np.array(flags) & _UNLISTED > 0 if is_silent else None,
        erasures=[int(name) for row, name in named.items() if flags[row] & _AUTHOR],
    )


def _deletion(row: int, name: bytes | None, flags: int) -> Deletion | None:
    if name is None or flags & (_SUMMARY | _AUTHOR):
        return None
    kinds = (kind for kind, flag in _DELETED.items() if flags & flag)
    return Deletion(row + 1, name.decode(), next(kinds, "id"))


def _envelope_at(batch: InputBatch, row: int) -> _Envelope:
    """Another program's record becomes a dead letter, from where it is."""
    if envelope := _envelope_in(key := batch.keys[row]):
        return envelope
    batch.faults[row] = "decode", _FOREIGN
    topic, partition, offset = batch.place(row)
    return _FORMAT, 0, topic, partition, 0, offset, int(batch.records.times_ms[row]), key


def _envelope_in(key: bytes | None) -> _Envelope | None:
    try:
        return _decode(key or b"")
    except msgspec.DecodeError:
        return None


def _has(flag: int, key: bytes | None) -> bool:
    return bool((envelope := _envelope_in(key)) and envelope[1] & flag)
