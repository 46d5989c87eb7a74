"""What the engine needs of the place where originals are kept, and what a batch adds there."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.table import Table


class Changes(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a batch adds. Persisted. Originals are numbered from 0 in the order of their arrival."""

    first_number: int
    records: bytes
    postings: bytes  # little-endian, with rows that count from `first_number`
    forgets: list[tuple[int, int]]  # an id's hash or an author's key, and the number it holds to
    ledger: Ledger  # as it stands after the batch
    tallies: dict[int, bytes] = {}  # that it changed, whole, by their originals' numbers
    members: dict[bytes, bytes | None] = {}  # rows of engine/groups/rows.py; None deletes one

    @classmethod
    def none(cls, ledger: Ledger) -> Self:
        """But for any that this ledger has."""
        return cls(ledger.next_number, b"", b"", [], ledger)

    @property
    def count(self) -> int:
        return self.ledger.next_number - self.first_number


GetTallies = Callable[[set[int]], dict[int, bytes]]


class Lookup(NamedTuple):
    """What an index held of a batch's keys at one moment. It stays valid as the index grows."""

    # Of those below `end_number`: at least the newest originals of each key, and their versions.
    found: Table | None
    end_number: int
    oldest_in_ram: Table
    is_whole: bool = True  # else its records were too large, and all that it found are blank

    def tables(self) -> list[Table]:
        """Newest first, with all that has been added since."""
        chain = [self.oldest_in_ram]
        while chain[0].successor:
            chain.insert(0, chain[0].successor)
        unseen = (table for table in chain[1:] if table.end_number > self.end_number)
        return [chain[0], *unseen, *filter(None, [self.found])]


class Tallies(Protocol):
    """Encoded, by their originals' numbers, as last decided."""

    def get(self, numbers: set[int]) -> dict[int, bytes]:
        """Those that exist."""

    def get_committed(self, numbers: set[int]) -> dict[int, bytes]:
        """As `get`, but as last committed."""

    def between(
        self, first: int, end: int, most: int, where: Callable[[bytes], bool] = bool
    ) -> dict[int, bytes]:
        """The lowest that many, in order. Once `where` holds of a tally, it must go on holding."""

    def put(self, tallies: dict[int, bytes]) -> None:
        """Holds a batch's in RAM, until changes with this very dict are committed."""


class Rows(Protocol):
    """Values by their keys, which are in order. Any thread may read."""

    def get(self, keys: list[bytes]) -> list[bytes | None]: ...

    def scan(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]: ...


class TextPlace(NamedTuple):
    """Where the compiled loops find the texts that lie apart, and where they put new ones."""

    folder: bytes | None = None
    file: int = 0  # with 0, new ones stay in their records
    size: int = 0


class TextStore(Protocol):
    """Keeps long texts apart from their records. Where a text lies changes no verdict."""

    def reading(self) -> AbstractContextManager[TextPlace]:
        """Any thread may use it."""

    def writing(self, table: Table, long_bytes: int) -> AbstractContextManager[TextPlace]:
        """For that much of long texts, which go to this table."""

    def inlined(self, records: bytes, *, strips: bool = False) -> bytes:
        """Each with its text in it. `strips` leaves out all that can be derived from that."""

    def placed(self, records: bytes, table: Table) -> bytes:
        """As this table should hold them."""


class Index(Protocol):
    @property
    def texts(self) -> TextStore: ...

    @property
    def tallies(self) -> Tallies: ...

    @property
    def members(self) -> Rows:
        """As last committed."""

    @property
    def ledger(self) -> Ledger:
        """As last committed."""

    def forgets(self) -> list[tuple[int, int]]: ...

    @property
    def lookup_bytes(self) -> int:
        """How much of sealed records one lookup should hold."""

    def table_for(self, first_number: int, record_bytes: int, postings: int) -> Table:
        """The newest table, once it is one that may take this much more."""

    def look_up(
        self,
        keys: NDArray[np.uint64],
        floor: int,
        prefilter: Prefilter | None = None,
        most_bytes: int | None = None,
    ) -> Lookup:
        """Any thread may call it at any time. What the prefilter rules out may come out blank."""

    def read(self, numbers: NDArray[np.int64], floor: int) -> Lookup:
        """As `look_up`, for originals by their numbers, which must rise."""

    def commit(self, changes: Changes, checkpoint: bytes) -> None:
        """Stores changes that the newest tables already hold, with the caller's own position."""
