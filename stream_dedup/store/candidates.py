"""Gathers the originals that a batch's keys yield, from sealed files or from shards."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.interface import Lookup
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.records import HEADER, KEY_CAP
from stream_dedup.engine.index.table import Table
from stream_dedup.engine.index.versions import version_keys

T = TypeVar("T", bound=np.generic)

BLANK_RECORD = bytes(HEADER.itemsize)  # it matches nothing, and counts towards KEY_CAP


class Candidates(NamedTuple):
    """In the order of their keys, and each key's oldest first."""

    keys: NDArray[np.uint64]
    numbers: NDArray[np.int64]
    bitmaps: NDArray[np.uint64]

    def only(self, places: NDArray[np.intp] | NDArray[np.bool_]) -> "Candidates":
        return Candidates(self.keys[places], self.numbers[places], self.bitmaps[places])


NO_CANDIDATES = Candidates(np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0, np.uint64))


class Source(Protocol):
    @property
    def has_versions(self) -> bool:
        """False only if none of its originals has a version key. Ask after `candidates`."""

    def candidates(self, keys: NDArray[np.uint64]) -> Candidates:
        """The newest KEY_CAP of each key, of those that have not expired. `keys` must rise."""

    def records(
        self, numbers: NDArray[np.int64], needed: NDArray[np.int64], most_bytes: int | None
    ) -> bytes | None:
        """Those that are not needed are blank. Both must rise. None if they take more than that."""


def gather(
    source: Source,
    keys: NDArray[np.uint64],
    prefilter: Prefilter | None,
    most_bytes: int | None,
    in_ram: Lookup,
) -> tuple[Table | None, bool]:
    """A table of each key's newest originals and of their ids' versions, and whether it is whole.

    If their records take more than `most_bytes`, it has blank ones.
    """
    keys = distinct(keys)
    newer = prefilter.newer(in_ram.tables()[1:]) if prefilter else keys[:0]
    found = source.candidates(keys[_counts(newer, keys) < KEY_CAP] if len(newer) else keys)
    needed = found.numbers
    if prefilter and len(needed):
        is_newest = np.append(found.keys[1:] != found.keys[:-1], True)
        if len(newer):
            later = found.keys.searchsorted(found.keys, "right") - np.arange(len(needed)) - 1
            later += _counts(newer, found.keys)
            found, is_newest = found.only(later < KEY_CAP), later[later < KEY_CAP] == 0
            needed = found.numbers
        is_needed = prefilter.needs(*found, is_newest)
        needed, found = needed[is_needed], found.only(_from_oldest_needed(found.keys, is_needed))
    if not len(needed):
        return None, True
    table = Table(0)
    is_whole = _add(table, source, found, needed, most_bytes)
    if is_whole and source.has_versions:  # unless an id came twice, the filters answer this alone
        versions = source.candidates(distinct(version_keys(table.headers())))
        if len(versions.keys):
            is_whole = _add(table, source, versions, versions.numbers, most_bytes)
    return table, is_whole


def picked(source: Source, numbers: NDArray[np.int64]) -> Table | None:
    """A table of these originals, without their keys."""
    if not len(numbers):
        return None
    table = Table(0)
    table.extend_found(source.records(numbers, numbers, None) or b"", numbers, NO_CANDIDATES.keys)
    return table


def joined_within(parts: Iterable[bytes | None], most_bytes: int | None) -> bytes | None:
    """None as soon as they take more than that, or one of them is None."""
    kept, size = [], 0
    for part in parts:
        if part is None or (most_bytes is not None and (size := size + len(part)) > most_bytes):
            return None
        kept.append(part)
    return b"".join(kept)


def newest_of(parts: Sequence[Candidates]) -> Candidates:
    """Each key's newest among all these, which may be in any order."""
    found = Candidates._make(map(np.concatenate, zip(NO_CANDIDATES, *parts, strict=True)))
    found = found.only(np.lexsort((found.numbers, found.keys)))
    return found.only(is_among_newest(found.keys))


def is_among_newest(keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Marks the last KEY_CAP of each key in a sorted array."""
    newest = np.ones(len(keys), np.bool_)
    newest[:-KEY_CAP] = keys[:-KEY_CAP] != keys[KEY_CAP:]
    return newest


def distinct(values: NDArray[T]) -> NDArray[T]:
    """np.unique, at a fraction of its cost for a few thousand numbers."""
    values = np.sort(values)
    is_first = np.ones(len(values), np.bool_)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]


def _counts(ordered: NDArray[np.uint64], keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    return ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)


def _add(
    table: Table,
    source: Source,
    found: Candidates,
    needed: NDArray[np.int64],
    most_bytes: int | None,
) -> bool:
    held = distinct(found.numbers)
    rows = held.searchsorted(found.numbers).astype(np.uint64)
    records = None if most_bytes == 0 else source.records(held, distinct(needed), most_bytes)
    table.extend_found(records or BLANK_RECORD * len(held), held, found.keys | rows)
    return records is not None


def _from_oldest_needed(
    keys: NDArray[np.uint64], is_needed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Marks the needed candidates and their keys' newer ones, which count towards KEY_CAP."""
    last_needed = np.maximum.accumulate(np.where(is_needed, keys, 0))
    return np.equal(last_needed, keys)
