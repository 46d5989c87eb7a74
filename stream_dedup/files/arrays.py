"""Reads JSON whose rows need not keep to lines: arrays of them, or indented objects in turn."""

import re
from collections.abc import Iterable, Iterator

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import MOST_ROWS, Chunk
from stream_dedup.formats.limits import LARGEST_MESSAGE
from stream_dedup.formats.structure import SCANNED_AT_ONCE, Scanner, without_escapes
from stream_dedup.sketch.pieces import pieces

_LINE_START = re.compile(rb"(?<=\n)|(?<=\r)(?!\n)")


def read_json(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    """Holds one row at a time. Raises InputError, after the rows before it, at a broken array."""
    splitter = _Splitter()
    for block in blocks:
        for start in range(0, len(block), SCANNED_AT_ONCE):
            splitter.feed(block[start : start + SCANNED_AT_ONCE])
            if splitter.is_lost:
                yield splitter.take()
                raise InputError(f"line {splitter.line} closes a bracket that is not open")
            if splitter.is_full:
                yield splitter.take()
        yield splitter.take()
    splitter.end_row()
    yield splitter.take()
    if splitter.in_array:
        raise InputError("the JSON array is never closed; the file may be cut short")


class _Splitter:
    def __init__(self) -> None:
        self.line = 1
        self.in_array = False
        self.is_lost = False
        self._scanner = Scanner()
        self._row = bytearray()
        self._row_line = 1
        self._raws: list[bytes] = []
        self._lines: list[int] = []
        self._rows_taken = 0

    @property
    def is_full(self) -> bool:
        return len(self._raws) >= MOST_ROWS

    def feed(self, block: bytes) -> None:
        marks = self._scanner.scan(block)
        shallow = marks.depths <= 1
        start = 0
        for at, step, depth in zip(*(column[shallow].tolist() for column in marks), strict=True):
            if step == 1:
                self.in_array = block[at] == ord("[")
            if depth == 1 and not self.in_array:
                continue  # within a row that stands alone
            closes_row = step == -1 and depth == self.in_array
            self._extend(block[start : at + closes_row])
            self.end_row()
            start = at + 1
            self.in_array &= depth > 0
            if depth < 0:
                self.is_lost = True
                return
        self._extend(block[start:])

    def end_row(self) -> None:
        if self._row:
            raw = bytes(self._row)
            self._raws.append(raw if len(raw) > LARGEST_MESSAGE else raw.rstrip())
            self._lines.append(self._row_line)
            self._row.clear()

    def take(self) -> Chunk:
        raws, lines, first = self._raws, self._lines, self._rows_taken + 1
        self._raws, self._lines = [], []
        self._rows_taken += len(raws)
        documents = [_as_object(raw) for raw in raws]
        return Chunk(documents, raws, lines, items=range(first, first + len(raws)))

    def _extend(self, piece: bytes) -> None:
        self.line += piece.count(b"\n")
        if not self._row:
            piece = piece.lstrip()
            self._row_line = self.line - piece.count(b"\n")
        if len(self._row) <= LARGEST_MESSAGE:
            self._row += piece


def _as_object(raw: bytes) -> bytes:
    """The row on one line. A bare string is a text."""
    if b"\n" in raw:
        raw = _on_one_line(raw)
    return b'{"text":%s}' % raw if raw.startswith(b'"') else raw


def _on_one_line(raw: bytes) -> bytes:
    joined = []
    for piece in pieces(raw, _LINE_START):
        lines = list(map(bytes.strip, piece.splitlines()))
        # A line break inside a string is invalid, and must not be mended by chance.
        if any(line.count(b'"') % 2 for line in map(without_escapes, lines)):
            return raw
        joined.append(b" ".join(lines))
    return b" ".join(joined)
