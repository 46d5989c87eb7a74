"""What a batch adds to the index. Persisted, in the journal and in the changelog."""

import msgspec

from stream_dedup.engine.ledger import Ledger


class Changes(msgspec.Struct, frozen=True, omit_defaults=True):
    """Originals are numbered from 0 in the order of their arrival."""

    first_number: int
    records: bytes
    postings: bytes  # little-endian, with rows that count from `first_number`
    forgets: list[tuple[int, int]]  # an id's hash, and the number below which it is forgotten
    ledger: Ledger  # as it stands after the batch
    tallies: dict[int, bytes] = {}  # that it changed, whole, by their originals' numbers

    @property
    def count(self) -> int:
        return self.ledger.next_number - self.first_number
