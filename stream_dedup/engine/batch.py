"""Messages as the engine takes them: in columns, in the order to be judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup.sketch.columns import pick

NO_TIME = -(2**63)  # persisted; such a message is within the window of every other
LARGEST_TIME_MS = 2**61  # either side of zero; keeps differences within 64 bits
LONGEST_ID = 1024  # characters; keeps a stored original far smaller than a Kafka record

SCOPE_SEPARATOR = b"\xff"  # between the parts of a scope; UTF-8 lacks it. Affects hashes

# A text. Under `features` settings, a mapping from each feature's field to its value.
Content = Any
Deleted = Literal["id", "author", "all"]

_NO_COLUMNS = "deletions", "errors"


def source_of(log_name: str) -> int:
    """For `Batch.sources`. Persisted in records."""
    return xxhash.xxh32_intdigest(log_name.encode()) or 1


class Deletion(NamedTuple):
    """Forgets the originals so far that have an id, those of an author, or all. In any scope."""

    row: int  # of its batch, that comes next
    name: str
    of: Deleted = "id"

    @property
    def is_unnamed(self) -> bool:
        return self.of == "id" and not self.name


@dataclass
class Batch:
    """Those of its columns that are `sketch.columns` stay flat all the way to the index."""

    contents: Sequence[Content]
    ids: Sequence[str]  # a reader leaves one empty where the message has none
    times_ms: NDArray[np.int64] | None = None
    scopes: Sequence[bytes] | None = None
    # A position in a log that may be read again: a non-zero number for the log, and an offset.
    sources: NDArray[np.uint32] | None = None
    offsets: NDArray[np.int64] | None = None
    # Each message's links or media ids from outside its text.
    links: Sequence[Sequence[str]] | None = None
    is_exempt: NDArray[np.bool_] | None = None
    authors: Sequence[str] | None = None  # an empty one is none
    # Nobody saw these, so they may count as copies but never become originals.
    is_unshown: NDArray[np.bool_] | None = None
    is_unlisted: NDArray[np.bool_] | None = None  # as copies these are counted, and never named
    is_released: NDArray[np.bool_] | None = None  # these become originals, whatever they copy
    watched: Sequence[bytes] | None = None  # values that a copy has too, joined as a scope's are
    labels: Sequence[str] | None = None  # for metrics; no verdict depends on them
    deletions: list[Deletion] = field(default_factory=list)
    # The rows that could not be read, with their causes. The engine takes none: see `only`.
    errors: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def only(self, rows: Sequence[int] | NDArray[np.intp]) -> Self:
        """`rows` must rise. Every deletion stays, in its place among them."""
        places = np.arange(len(self)) if len(rows) == len(self) else np.asarray(rows, np.intp)
        own = {name: each for name, each in vars(self).items() if name not in _NO_COLUMNS}
        columns: dict[str, Any] = {n: pick(c, places) for n, c in own.items() if c is not None}
        if not any(columns.get("links", ())):
            columns["links"] = None  # which costs the engine nothing
        ordered = sorted(self.deletions)
        moved = places.searchsorted([each.row for each in ordered]).tolist() if ordered else []
        deletions = [each._replace(row=row) for each, row in zip(ordered, moved, strict=True)]
        return type(self)(**columns, deletions=deletions)

    def blanked(self, rows: Sequence[int]) -> Self:
        """Those rows keep only their ids, times, scopes and positions."""
        columns: dict[str, Any] = {}
        for name, blank in ("contents", ""), ("links", ()), ("authors", ""), ("watched", b""):
            if (column := getattr(self, name)) is not None:
                columns[name] = list(column)
                for row in rows:
                    columns[name][row] = blank
        return replace(self, **columns)


def joined_values(values: Sequence[bytes]) -> bytes:
    """For `Batch.watched`."""
    return SCOPE_SEPARATOR.join(values) if any(values) else b""
