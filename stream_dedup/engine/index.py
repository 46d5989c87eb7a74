"""What the engine needs of the place where originals are kept."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.changes import Changes
from stream_dedup.engine.ledger import Ledger
from stream_dedup.engine.table import Table


class Index(Protocol):
    @property
    def ledger(self) -> Ledger:
        """As last committed."""

    def forgets(self) -> list[tuple[int, int]]: ...

    def table_for(self, first_number: int, record_bytes: int, postings: int) -> Table:
        """The newest table, once it is one that may take this much more."""

    def search(self, keys: NDArray[np.uint64], floor: int) -> list[Table]:
        """Tables, newest first, that hold at least the newest originals of each key."""

    def commit(self, changes: Changes, checkpoint: bytes) -> None:
        """Stores changes that the newest tables already hold, with the caller's own position."""
