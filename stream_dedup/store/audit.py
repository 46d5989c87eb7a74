"""Reads a whole index and checks that its parts agree. RocksDB checks each block's checksum."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.groups.tally import decoded
from stream_dedup.engine.index.prefilter import UNKNOWN_BITMAP
from stream_dedup.engine.index.records import KEY_MASK, ROW_MASK, hashes_of, unpacked
from stream_dedup.engine.index.table import Table
from stream_dedup.errors import DamagedStateError, IncompleteStateError
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.segments import reading
from stream_dedup.store.segments.layout import Segment

_TALLIES_A_READ = 2**15


def audit(index: BandIndex) -> None:
    """Raises DamagedStateError at the first fault. Nothing else may change the index meanwhile."""
    index.settle()
    try:
        fault = next(_faults(index), None)
    except ValueError as error:
        fault = str(error)
    if fault:
        raise DamagedStateError(f"{index.database.path} is damaged: {fault}")
    if missing := missing_originals(index):
        which = f"originals {missing[0]} to {missing[-1]} are missing"
        if not index.head.checkpoint:
            raise DamagedStateError(f"{index.database.path} is damaged: {which}")
        raise IncompleteStateError(
            f"{index.database.path} is incomplete: {which}. Either its restore is unfinished, "
            "or the changelog has lost its start"
        )


def missing_originals(index: BandIndex) -> range:
    """The live ones from before the index starts. Reads nothing.

    A restore starts where the changelog was trimmed, and its floor gets there only at the end.
    """
    return range(index.floor, min(index.first_number, index.ledger.next_number))


def _faults(index: BandIndex) -> Iterator[str]:
    ledger, layout = index.ledger, index.sealed.layout
    for _ in index.database.scan(b"", b"\xff"):  # the journal, which RAM would answer for
        pass
    for _ in index.members.scan(b"", b"\xff"):
        pass
    reached = max(index.floor, index.first_number)
    bitmaps = {segment: np.empty(segment.rows, np.uint64) for segment in layout.segments}
    for segment, stored in bitmaps.items():
        reading.read_bitmaps(index.database, segment, stored)
    for table in (table for table in index.all_records() if table.rows):
        if table.first_number > reached:
            yield f"originals {reached} to {table.first_number - 1} are missing"
        reached = max(reached, table.end_number)
        yield from _bitmap_faults(table, bitmaps)
    yield from _record_faults(index)
    if reached != ledger.next_number:
        yield f"it holds originals up to {reached}, and should up to {ledger.next_number}"
    for run in layout.runs:
        if not any(s.first_number <= run.first_number < s.end_number for s in layout.segments):
            yield f"the originals from {run.first_number} on have no index keys"
    first = ledger.tally_floor
    while tallies := decoded(index.tallies.between(first, 2**62, _TALLIES_A_READ)):
        if (first := max(tallies) + 1) > ledger.next_number:
            yield f"a tally is for original {first - 1}, which does not exist"
    for segment in layout.segments:
        yield from _segment_faults(index, segment)


def _record_faults(index: BandIndex) -> Iterator[str]:
    """Reading a text that lies apart checks its sum."""
    for first, block in index.live_records():
        stored = unpacked(block.records, block.rows)
        ids = stored.ids.as_bytes()
        for row in np.flatnonzero(hashes_of(ids) != stored.headers["id_hash"]).tolist():
            if any(ids[row]):  # else it has been purged
                yield f"the id of original {first + row} does not match its hash"


def _bitmap_faults(table: Table, bitmaps: dict[Segment, NDArray[np.uint64]]) -> Iterator[str]:
    for segment, stored in bitmaps.items():
        first = max(table.first_number, segment.first_number)
        if (count := min(table.end_number, segment.end_number) - first) > 0:
            held = stored[first - segment.first_number :][:count]
            right = table.bitmaps[first - table.first_number :][:count]
            if ((held != right) & (held != UNKNOWN_BITMAP)).any():
                yield f"the bitmaps of segment {segment.name} differ from its records"


def _segment_faults(index: BandIndex, segment: Segment) -> Iterator[str]:
    bloom = reading.read_filter(index.database, segment)
    for part, postings in reading.slices_of_postings(index.database, segment):
        homes = postings >> np.uint64(64 - segment.page_bits)
        if (
            (postings[1:] < postings[:-1]).any()
            or (homes < part[0]).any()
            or (homes > part[-1]).any()
        ):
            yield f"the keys of segment {segment.name} are out of order"
        if (postings & ROW_MASK >= segment.rows).any():
            yield f"a key of segment {segment.name} names no original"
        if len(bloom.select(postings & KEY_MASK)) < np.count_nonzero(postings & KEY_MASK):
            yield f"the filter of segment {segment.name} hides some of its keys"
