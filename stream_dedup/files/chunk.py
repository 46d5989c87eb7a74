"""What every reader yields: rows as JSON documents, so that one decoder serves all formats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stream_dedup.formats.causes import LARGEST_MESSAGE, TOO_LARGE
from stream_dedup.sketch.columns import ByteColumn

MOST_ROWS = 8192
KEPT_OF_OVERSIZE = 1024  # bytes; the rest is not held in memory, and stays in the input
OVERSIZE = f"{TOO_LARGE}; only its start is kept"


class ObjectLines(ByteColumn):
    """Lines left in their block. Each is within the size limit, starts `{"` and ends with `}`."""


@dataclass
class Chunk:
    documents: Sequence[bytes]
    raws: Sequence[bytes]  # each row as the file has it
    lines: Sequence[int]  # where each starts, from 1
    errors: dict[int, str] = field(default_factory=dict)
    # The number in a nameless row's name, where rows may share a line.
    items: Sequence[int] | None = None
    parents: Sequence[bytes] | None = None  # each row's wrapper, as far as the array of rows
    arrow: Any = None  # the same rows of a Parquet file, as a RecordBatch with their types

    @cached_property
    def size(self) -> int:
        """In bytes. What a chunk costs on its way is a multiple of this."""
        if isinstance(self.documents, ObjectLines):
            return int(self.documents.lengths.sum())
        return max(sum(map(len, self.documents)), sum(map(len, self.raws)))

    def _refuse_oversize(self) -> None:
        if (
            isinstance(self.raws, ObjectLines)
            or max(map(len, self.raws), default=0) <= LARGEST_MESSAGE
        ):
            return
        documents, raws = list(self.documents), list(self.raws)
        for row, raw in enumerate(self.raws):
            if len(raw) > LARGEST_MESSAGE:
                self.errors[row] = OVERSIZE
                documents[row] = raws[row] = raw[:KEPT_OF_OVERSIZE]
        self.documents, self.raws = documents, raws

    def pieces(self, most_rows: int) -> Iterator["Chunk"]:
        """The same rows, in chunks that are neither empty nor too many for one batch."""
        self._refuse_oversize()
        if 0 < len(self.raws) <= most_rows:
            yield self
            return
        for start in range(0, len(self.raws), most_rows):
            part, rows = slice(start, start + most_rows), range(start, start + most_rows)
            errors = {row - start: self.errors[row] for row in rows if row in self.errors}
            items = self.items and self.items[part]
            piece = Chunk(self.documents[part], self.raws[part], self.lines[part], errors, items)
            piece.parents = self.parents and self.parents[part]
            piece.arrow = None if self.arrow is None else self.arrow[part]
            yield piece
