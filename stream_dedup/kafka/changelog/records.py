"""The changelog's records, from which any worker can rebuild a task's index. Persisted.

A worker that takes a task first writes a *claim*. The claim's offset is its *term*, and marks all
that it writes after. Readers skip records of an earlier term, which only a deposed worker writes.
"""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from stream_dedup.engine.rehashing import Block
from stream_dedup.errors import StateError
from stream_dedup.kafka.changelog.commit import Commit, Delta, shortened
from stream_dedup.kafka.cluster.own_topics import LARGEST_PART
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store.disk.directory import require_readable

# A tag, the format, the term, this part's index, and the number of parts, which is 0 in a claim.
_FRAME = struct.Struct("<4sHqII")
_TAG = b"SDCL"
# Only format 3 has texts. It has no samples or keys for those, since any reader derives its own.
TEXTLESS_FORMAT, FORMAT = 2, 3
CLAIM = _FRAME.pack(_TAG, TEXTLESS_FORMAT, 0, 0, 0)
RECORDS_A_READ = 16  # at most 8 MB
_ROWS_A_RUN = 4096
_decode = msgspec.msgpack.Decoder(Commit | Delta).decode


def encode(commit: Commit | Delta, term: int, format: int = FORMAT) -> list[bytes]:
    # Format 2 refuses a delta with more items than its own.
    entry = commit[:-1] if isinstance(commit, Delta) and not commit.members else commit
    whole = memoryview(msgspec.msgpack.encode(entry))
    starts = range(0, len(whole), LARGEST_PART)
    return [
        _FRAME.pack(_TAG, format, term, index, len(starts)) + whole[at : at + LARGEST_PART]
        for index, at in enumerate(starts)
    ]


class Writer:
    """Makes the records of one partition during one term."""

    def __init__(self, term: int) -> None:
        self.term = term
        self.last: Commit | None = None

    def write(self, commit: Commit, format: int) -> tuple[Commit | Delta, list[bytes]]:
        entry, self.last = shortened(commit, self.last), commit
        return entry, encode(entry, self.term, format)


class Written(NamedTuple):
    """A commit, and where it lies in the changelog."""

    commit: Commit | Delta
    term: int
    first_offset: int
    end_offset: int
    format: int = FORMAT

    @property
    def block(self) -> Block:
        """A head's has no records, as they go to the shards."""
        stored = self.commit if isinstance(self.commit, Delta) else self.commit.changes
        rows = stored.originals if isinstance(stored, Delta) else stored.count
        return Block(stored.records, rows if stored.records else 0, stored.postings)

    def with_block(self, block: Block) -> "Written":
        entry, (records, _, postings) = self.commit, block
        if isinstance(entry, Delta):
            return self._replace(commit=entry._replace(records=records, postings=postings))
        changes = replace(entry.changes, records=records, postings=postings)
        return self._replace(commit=replace(entry, changes=changes))


def runs_of(logged: Iterable[Written], recipe: Recipe) -> Iterator[tuple[Recipe, list[Written]]]:
    """Neighbours to be hashed in one go, with the recipe that wrote them. `recipe` came before."""
    run: list[Written] = []
    rows = 0
    for written in logged:
        own = written.commit.recipe if isinstance(written.commit, Commit) else recipe
        rows += written.block.rows
        if run and (own != recipe or rows > _ROWS_A_RUN):
            yield recipe, run
            run, rows = [], written.block.rows
        recipe = own
        run.append(written)
    if run:
        yield recipe, run


class Assembler:
    """Joins records into commits. One whose writer died part of the way never comes out."""

    def __init__(self, topic: str, term: int) -> None:
        self._topic = topic
        self._term = term
        self._parts: list[bytes] = []
        self._first_offset = 0

    def add(self, offset: int, value: bytes | None) -> Written | None:
        if not value or len(value) < _FRAME.size or not value.startswith(_TAG):
            raise self._foreign(offset)
        _, version, term, index, count = _FRAME.unpack_from(value)
        require_readable(version, FORMAT, f"the topic {self._topic}")
        term = term if count else offset
        if term < self._term:
            return None
        if term > self._term or index == 0:
            self._term, self._parts, self._first_offset = term, [], offset
        if count == 0 or index != len(self._parts):
            return None
        self._parts.append(value[_FRAME.size :])
        if len(self._parts) < count:
            return None
        whole, self._parts = b"".join(self._parts), []
        try:
            commit = _decode(whole)
        except msgspec.DecodeError:
            raise self._foreign(offset) from None
        return Written(commit, term, self._first_offset, offset + 1, version)

    def _foreign(self, offset: int) -> StateError:
        return StateError(
            f"the record at offset {offset} of {self._topic} is not one that stream-dedup wrote. "
            "Use another --group, or delete the topic to start a new index"
        )
