"""One partition of the old changelog, boiled down to messages' places and summaries' names.

Only its end says which of them are live, so they wait on disk until then.
"""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.rows import named_copies, removed, summarised
from stream_dedup.engine.groups.tally import decoded
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.records import RULING, Parts, id_hash
from stream_dedup.engine.verdict import Reason
from stream_dedup.kafka.takeover.old_changelog import Entry
from stream_dedup.kafka.takeover.scratch import Spool

_ORIGINAL = np.dtype(
    [
        ("number", "i8"),
        ("id_hash", "u8"),
        ("author", "u8"),
        ("offset", "i8"),
        ("source", "u4"),
        ("is_released", "?"),
    ]
)
_COPY = np.dtype(
    [("number", "i8"), ("key", "u8"), ("logged_at", "i8"), ("offset", "i8"), ("source", "u4")]
)
SEPARATOR = b"\xff"  # after each name; UTF-8 lacks it
_NO_NUMBER = -1  # of a group whose members are listed, which lives on after its first
_RECENT_GROUPS = 2**16


class OldPart:
    def __init__(self, folder: Path, *, keeps_names: bool) -> None:
        self.ledger, self.division = Ledger(), ""
        self.known_from = 0  # the forgets of the originals below this number may be lost
        self.last_erasure = -1  # the offset of the last forget that no message brought
        self._keeps_names = keeps_names
        self._originals, self._names = Spool(folder), Spool(folder)
        self._forgets, self._pruned = array("Q"), 0  # pairs of a hash and a number
        self._groups: set[str] = set()
        self._copies, self._removals = Spool(folder), array("Q")  # of a key's hash and an offset

    def close(self) -> None:
        self._originals.close()
        self._names.close()
        self._copies.close()

    def take(self, entry: Entry) -> None:
        changes = entry.commit.changes
        self.ledger, self.division = changes.ledger, entry.commit.division
        if not entry.follows:
            self.known_from = changes.first_number
        if changes.records:  # a head's commits have none
            self._originals.add(_originals_in(changes).tobytes())
        if changes.members:
            self._add_copies(changes, entry.offset)
        if changes.forgets:
            self._add_forgets(changes.forgets)
            self.last_erasure = self.last_erasure if entry.messages else entry.offset
        for number, tally in decoded(changes.tallies).items() if self._keeps_names else ():
            if tally.name:
                source = min(tally.logs or [0])
                self._names.add(b"%d %d %b%b" % (number, source, tally.name.encode(), SEPARATOR))
        for name, source in summarised(changes.members) if self._keeps_names else ():
            if name not in self._groups:  # a tombstone too many does no harm
                if len(self._groups) >= _RECENT_GROUPS:
                    self._groups.clear()
                self._groups.add(name)
                self._names.add(b"%d %d %b%b" % (_NO_NUMBER, source, name.encode(), SEPARATOR))

    def originals(self) -> Iterator[NDArray[Any]]:
        return (np.frombuffer(chunk, _ORIGINAL) for chunk in self._originals)

    def copies(self) -> Iterator[NDArray[Any]]:
        """Those that it still names. Whoever is not among them may have been forgotten."""
        removals = Liveness(0, np.frombuffer(self._removals, np.uint64).reshape(-1, 2))
        for each in (np.frombuffer(chunk, _COPY) for chunk in self._copies):
            yield each[
                removals.of(each["logged_at"], each["key"]) & (each["number"] >= self.ledger.floor)
            ]

    def liveness(self) -> "Liveness":
        return Liveness(max(self.ledger.floor, self.known_from), self._live_forgets())

    def names(self) -> Iterator[bytes]:
        """Of the summaries that have had no tombstone, each after the source of a copy."""
        floor = self.ledger.swept
        seen = bytearray((self.ledger.next_number - floor) // 8 + 1)
        for chunk in self._names:
            names = []
            for line in chunk.split(SEPARATOR)[:-1]:
                number, _, name = line.partition(b" ")
                at, bit = divmod(int(number) - floor, 8)
                if int(number) == _NO_NUMBER:
                    names.append(name + SEPARATOR)
                elif at >= 0 and not seen[at] >> bit & 1:
                    seen[at] |= 1 << bit
                    names.append(name + SEPARATOR)
            yield b"".join(names)

    def _add_copies(self, changes: Changes, logged_at: int) -> None:
        copies = [
            (held.number, id_hash(key), logged_at, held.arrival.offset, held.arrival.source)
            for key, held in named_copies(changes.members)
        ]
        self._copies.add(np.array(copies, _COPY).tobytes())
        for key in removed(changes.members, changes.ledger.floor):
            self._removals.extend((id_hash(key), logged_at))

    def _add_forgets(self, forgets: list[tuple[int, int]]) -> None:
        for forget in forgets:
            self._forgets.extend(forget)
        if len(self._forgets) > 2 * self._pruned:  # a changelog that nobody trims has them all
            self._forgets = array("Q", self._live_forgets().tobytes())
            self._pruned = len(self._forgets)

    def _live_forgets(self) -> NDArray[np.uint64]:
        pairs = np.frombuffer(self._forgets, np.uint64).reshape(-1, 2)
        return pairs[pairs[:, 1] > self.ledger.floor]


class Liveness:
    """Which originals of an index have neither expired nor been forgotten."""

    def __init__(self, floor: int, forgets: NDArray[np.uint64]) -> None:
        """The forgets are in the order of their commits, so an id's last one reaches furthest."""
        order = forgets[:, 0].argsort(kind="stable")
        self._floor = floor
        self._hashes, self._before = forgets[order, 0], forgets[order, 1].view(np.int64)

    def of(self, numbers: NDArray[np.int64], *keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
        is_live = numbers >= self._floor
        for hashes in keys if len(self._hashes) else ():
            at = self._hashes.searchsorted(hashes, "right") - 1
            is_live &= (self._hashes[at] != hashes) | (numbers >= self._before[at])
        return is_live


def _originals_in(changes: Changes) -> NDArray[Any]:
    parts = Parts.of(changes.records, changes.count)
    originals = np.empty(changes.count, _ORIGINAL)
    originals["number"] = np.arange(changes.first_number, changes.ledger.next_number)
    for field in "id_hash", "offset", "source":
        originals[field] = parts.headers[field]
    originals["author"] = parts.authors
    has_notes, originals["is_released"] = parts.note_lengths > 0, False
    rulings = (parts.notes + parts.note_lengths - RULING.size)[has_notes]  # the reason comes first
    originals["is_released"][has_notes] = (
        np.frombuffer(changes.records, np.uint8)[rulings] == Reason.RELEASED
    )
    return originals
