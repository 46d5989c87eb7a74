"""What every reader yields: rows as JSON documents, so that one decoder serves all formats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from stream_dedup.formats.limits import LARGEST_MESSAGE, TOO_LARGE
from stream_dedup.formats.packed import Packed

MOST_ROWS = 8192
KEPT_OF_OVERSIZE = 1024  # bytes; the rest is not held in memory, and stays in the input


@dataclass
class Chunk:
    documents: Sequence[bytes]
    raws: Sequence[bytes]  # each row as the file has it
    lines: Sequence[int]  # where each starts, from 1
    errors: dict[int, str] = field(default_factory=dict)
    # The number in a nameless row's name, where rows may share a line.
    items: Sequence[int] | None = None

    def refuse_oversize(self) -> None:
        if isinstance(self.raws, Packed) or max(map(len, self.raws), default=0) <= LARGEST_MESSAGE:
            return
        documents, raws = list(self.documents), list(self.raws)
        for row, raw in enumerate(self.raws):
            if len(raw) > LARGEST_MESSAGE:
                self.errors[row] = f"{TOO_LARGE}; only its start is kept"
                documents[row] = raws[row] = raw[:KEPT_OF_OVERSIZE]
        self.documents, self.raws = documents, raws

    def pieces(self) -> Iterator["Chunk"]:
        """The same rows, in chunks that are neither empty nor too many for one batch."""
        if 0 < len(self.raws) <= MOST_ROWS:
            yield self
            return
        for start in range(0, len(self.raws), MOST_ROWS):
            part, rows = slice(start, start + MOST_ROWS), range(start, start + MOST_ROWS)
            errors = {row - start: self.errors[row] for row in rows if row in self.errors}
            items = self.items and self.items[part]
            yield Chunk(self.documents[part], self.raws[part], self.lines[part], errors, items)
