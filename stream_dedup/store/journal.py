"""What commits write to the database: changes, forgets, tallies and the layout. Persisted."""

import struct
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import TypeVar

import msgspec
import numpy as np
import xxhash
from msgspec.structs import replace

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.table import Table
from stream_dedup.errors import DamagedStateError
from stream_dedup.store.disk import folder
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.layout import Layout, SealedTallies

T = TypeVar("T")

_HEAD, _LAYOUT, _SEALED_TALLIES = b"head", b"layout", b"sealed tallies"
_ENTRY = struct.Struct(">cQ")  # b"e", the number of its first original
_FORGET = struct.Struct(">cQQ")  # b"f", the number below which it holds, an id's hash
_TALLIES = struct.Struct(">cQ")  # b"t", the number of messages by the end of its batch

_MOST_DEFERRED = 1024
# RocksDB would copy an entry six times, and check it in software. One with this many bytes gets
# a plain file instead, which costs a wait for the disk.
LEAST_FILED = 2**18


class Head(msgspec.Struct, frozen=True):
    ledger: Ledger = Ledger()
    checkpoint: bytes = b""


class Entry(msgspec.Struct, frozen=True, array_like=True):
    first_number: int
    count: int
    records: bytes
    postings: bytes
    # Or both are empty, and its file has them: the bytes of its postings, and the file's checksum.
    filed: tuple[int, int] | None = None


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._deferred = deque[tuple[Changes, bytes]]()
        self._written = self.head().ledger
        self._lock = threading.RLock()
        # A crash may have left those that were sealed, or never committed.
        self._drop_files(range(self.layout().end_number))
        self._drop_files(range(self._written.next_number, 2**64))

    @property
    def lagging_ledger(self) -> Ledger | None:
        """The one that a crash would go back to, if that is not the latest."""
        return self._written if self._deferred else None

    def head(self) -> Head:
        stored = self._database.get(_HEAD)
        return Head() if stored is None else self._decode(stored, Head)

    def layout(self) -> Layout:
        stored = self._database.get(_LAYOUT)
        return Layout() if stored is None else self._decode(stored, Layout)

    def table(self, most_slots: int) -> Table:
        """The originals that are not sealed."""
        floor, table = self.head().ledger.floor, Table(self.layout().end_number, most_slots)
        try:
            for entry in self._entries():
                # A restore may have begun, or gone on, past the expired originals.
                if not table.rows or table.end_number < entry.first_number <= floor:
                    table = Table(entry.first_number, most_slots)
                if entry.first_number != table.end_number:
                    raise ValueError("its journal has a gap")
                table.extend(entry.records, entry.count, np.frombuffer(entry.postings, np.uint64))
        except ValueError as error:
            raise DamagedStateError(f"{self._database.path} is damaged: {error}") from None
        return table

    def forgets(self) -> list[tuple[int, int]]:
        keys = (_FORGET.unpack(key) for key, _ in self._database.scan(b"f", b"g"))
        return [(id_hash, before) for _, before, id_hash in keys]

    def tallies(self) -> Iterator[dict[int, bytes]]:
        """Those that are not sealed, oldest first."""
        for _, stored in self._database.scan(b"t", b"u"):
            yield self._decode(stored, dict[int, bytes])

    def sealed_tallies(self) -> SealedTallies:
        stored = self._database.get(_SEALED_TALLIES)
        return SealedTallies() if stored is None else self._decode(stored, SealedTallies)

    def append(self, changes: Changes, checkpoint: bytes) -> None:
        with self._lock:
            self.write_deferred()
            self._database.write(self._puts(changes, checkpoint), members=changes.members)
            self._written = changes.ledger

    def defer(self, changes: Changes, checkpoint: bytes) -> None:
        """For a commit that can be read again. If it is sealed soon, it is never written here."""
        with self._lock:
            self._deferred.append((changes, checkpoint))
            if len(self._deferred) > _MOST_DEFERRED:
                self.write_deferred()

    def write_deferred(self) -> None:
        with self._lock:
            while self._deferred:
                self._database.write(self._puts(*self._deferred[0]))
                self._written = self._deferred[0][0].ledger
                self._deferred.popleft()

    def note_layout(self, layout: Layout, head: Head | None = None) -> None:
        """Both in one write."""
        values = {_LAYOUT: layout} | ({_HEAD: head} if head else {})
        self._database.write([(key, msgspec.msgpack.encode(each)) for key, each in values.items()])

    def install(self, layout: Layout, floor: int) -> None:
        """Deletes what the layout has sealed or the floor has passed, and waits for the disk."""
        kept = _ENTRY.pack(b"e", layout.end_number)
        if floor > layout.end_number:  # the entry that holds the floor stays
            kept = max(kept, self._database.key_at_or_before(_ENTRY.pack(b"e", floor)) or b"")
        passed = b"f", _FORGET.pack(b"f", floor + 1, 0)
        with self._lock:
            end, puts = layout.end_number, [(_LAYOUT, msgspec.msgpack.encode(layout))]
            sealed = list(takewhile(lambda each: each[0].first_number < end, self._deferred))
            for changes, checkpoint in sealed:
                puts += self._puts(changes, checkpoint, is_sealed=True)
            self._database.write(puts, [(b"e", kept), passed])
            for changes, _ in sealed:
                self._written = changes.ledger
                self._deferred.popleft()
        self._database.flush_journal()
        self._drop_files(range(_ENTRY.unpack(kept)[1]))

    def install_tallies(self, sealed: SealedTallies, messages: int) -> None:
        """Deletes those of the batches up to that many messages."""
        passed = b"t", _TALLIES.pack(b"t", messages + 1)
        self._database.write([(_SEALED_TALLIES, msgspec.msgpack.encode(sealed))], [passed])
        self._database.flush_journal()
        self._database.compact_journal()

    def _entries(self) -> Iterator[Entry]:
        for _, stored in self._database.scan(b"e", b"f"):
            entry = self._decode(stored, Entry)
            yield self._from_file(entry, *entry.filed) if entry.filed else entry

    def _puts(
        self, changes: Changes, checkpoint: bytes, *, is_sealed: bool = False
    ) -> list[tuple[bytes, bytes]]:
        """The data and the position that it reaches, which go in one write."""
        puts = [(_FORGET.pack(b"f", before, id_hash), b"") for id_hash, before in changes.forgets]
        if changes.count and not is_sealed:
            entry = Entry(changes.first_number, changes.count, changes.records, changes.postings)
            if len(entry.records) + len(entry.postings) >= LEAST_FILED:
                entry = self._to_file(entry)
            puts.append((_ENTRY.pack(b"e", changes.first_number), msgspec.msgpack.encode(entry)))
        if changes.tallies:
            key = _TALLIES.pack(b"t", changes.ledger.messages)
            puts.append((key, msgspec.msgpack.encode(changes.tallies)))
        return [*puts, (_HEAD, msgspec.msgpack.encode(Head(changes.ledger, checkpoint)))]

    def _to_file(self, entry: Entry) -> Entry:
        path = folder.entry_path(self._database.path, entry.first_number)
        self._database.write_beside(path, parts := (entry.postings, entry.records))
        return replace(entry, records=b"", postings=b"", filed=(len(parts[0]), _checksum(*parts)))

    def _from_file(self, entry: Entry, size: int, checksum: int) -> Entry:
        path = folder.entry_path(self._database.path, entry.first_number)
        with self._database.errors(), suppress(FileNotFoundError), path.open("rb") as file:
            postings, records = file.read(size), file.read()
            if _checksum(postings, records) == checksum:
                return replace(entry, records=records, postings=postings)
        raise ValueError(f"{path.name} is missing, or has changed")

    def _drop_files(self, first_numbers: range) -> None:
        with self._database.errors():
            for number in filter(first_numbers.__contains__, folder.entries(self._database.path)):
                folder.entry_path(self._database.path, number).unlink(missing_ok=True)

    def _decode(self, stored: bytes, kind: type[T]) -> T:
        try:
            return msgspec.msgpack.decode(stored, type=kind)
        except msgspec.DecodeError as error:
            raise DamagedStateError(f"{self._database.path} is damaged: {error}") from None


def _checksum(postings: bytes, records: bytes) -> int:
    return xxhash.xxh3_64_intdigest(records, xxhash.xxh3_64_intdigest(postings))
