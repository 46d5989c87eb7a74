"""Splits a table's lines into rows and cells. A damaged row takes no others with it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import KEPT_OF_OVERSIZE, OVERSIZE
from stream_dedup.files.csv.header import Header
from stream_dedup.files.csv.lines import LONGEST_PART, Lines, as_text
from stream_dedup.formats.causes import LARGEST_MESSAGE

# Only what follows an open quote tells an oversize cell from a stray quote, so that waits on disk.
LONGEST_QUOTE = 2**30  # bytes

_BAD_QUOTES = "a quote is out of place or never closed; quote the cell and double those inside it"
# The csv module cannot pause within a row. It is put back where it was by a prefix.
_CELL_START, _BARE, _QUOTED, _CLOSED, _ROW_END = "", "x", '"', '""', "x\r"

# The row as written, its cells, their number, and a cause if it is invalid. Past the header's
# width, cells may be left out, but not all of those that hold something.
Row = tuple[bytes, list[str], int, str | None]


class Splitter:
    def __init__(self, lines: Lines, header: Header) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_PART))
        self._lines, self._width = lines, len(header.names)
        self._is_tsv = header.delimiter == "\t"
        self._reader = csv.reader(
            lines, delimiter=header.delimiter, skipinitialspace=header.spaced, strict=True
        )

    def next_row(self) -> Row | None:
        """None at the end. The row starts on the line `lines.first`."""
        lines = self._lines
        while True:
            lines.start_row()
            try:
                cells = next(self._reader)
                if len(lines.taken) == 1 or not self._are_tsv_rows(lines.taken):
                    return b"".join(lines.taken), cells, len(cells), None
            except StopIteration:
                return None
            except csv.Error:
                pass
            lines.unread(io.BytesIO(b"".join(lines.taken)))
            try:
                if row := self._long_or_damaged_row():
                    return row
            except OSError as error:
                problem = f"line {lines.first} starts a row too long for a temporary file"
                raise InputError(f"{problem}: {error.strerror}") from None

    def _are_tsv_rows(self, lines: list[bytes]) -> bool:
        return all(self._is_tsv_row(line.count(b"\t")) for line in lines)

    def _is_tsv_row(self, tabs: int) -> bool:
        """Much TSV has no quoting at all, so a quote does not join lines that are whole rows."""
        return self._is_tsv and tabs == self._width - 1 > 0

    def _long_or_damaged_row(self) -> Row | None:
        """None if a stray quote joined lines, which will now be read one by one."""
        spool = SpooledTemporaryFile(LARGEST_MESSAGE)  # noqa: SIM115 (`unread` may take it over)
        last, is_sound = self._copy_row(spool)
        if last > self._lines.first and not is_sound:
            self._lines.single_until = last  # that line may open a row of several
            self._lines.unread(spool)
            return None
        with spool:
            spool.seek(0)
            raw = spool.read(LARGEST_MESSAGE + len(b"\r\n") + 1)
        if len(raw := raw.removesuffix(b"\n").removesuffix(b"\r")) > LARGEST_MESSAGE:
            extent = f"; it ends on line {last}" if last > self._lines.first else ""
            return raw[:KEPT_OF_OVERSIZE], [], 0, OVERSIZE + extent
        if is_sound:
            return self._row(raw, self._cells(raw))
        if self._is_tsv:
            cells = raw.rstrip(b"\r").split(b"\t", self._width)
            return raw, list(map(as_text, cells)), raw.count(b"\t") + 1, None
        return raw, [], 0, _BAD_QUOTES

    def _copy_row(self, spool: IO[bytes]) -> tuple[int, bool]:
        """Returns the row's last line, and whether its quotes are in order."""
        lines, prefix, tabs, are_rows = self._lines, _CELL_START, 0, self._is_tsv
        last, is_single, is_broken = lines.first, lines.first < lines.single_until, False
        while part := lines.read():
            spool.write(part)
            try:
                if prefix != _QUOTED or b'"' in part:
                    _, prefix = self._parse(prefix, part)
            except csv.Error:
                is_broken = True
            last, tabs = lines.number - part.endswith(b"\n"), tabs + part.count(b"\t")
            if part.endswith(b"\n") or len(part) < LONGEST_PART:
                are_rows, tabs = are_rows and self._is_tsv_row(tabs), 0
                most = LARGEST_MESSAGE if are_rows else LONGEST_QUOTE
                if is_broken or prefix != _QUOTED or is_single or spool.tell() > most:
                    break
        return last, not (is_broken or prefix == _QUOTED or (are_rows and last > lines.first))

    def _parse(self, prefix: str, part: bytes) -> tuple[list[str], str]:
        """The cells in a part of a row, a character a byte, and the prefix for the next part."""
        text = prefix + part.decode("latin-1")
        reader = csv.reader([text, '"'], self._reader.dialect)
        cells = next(reader) or [""]
        cells[0] = cells[0][prefix.count(_BARE) :]
        if reader.line_num > 1:  # it needed the closing quote
            return cells, _QUOTED
        if text.endswith(("\r", "\n")):
            return cells, _ROW_END
        if not text.endswith('"'):
            return cells, _BARE if cells[-1] else _CELL_START
        # One more quote opens a closed cell again, but is only text in a bare one.
        next(reader := csv.reader([text + '"', '"'], self._reader.dialect))
        return cells, _CLOSED if reader.line_num > 1 else _BARE

    def _cells(self, raw: bytes) -> Iterator[str]:
        """In parts, since the csv module takes 206 MB for 8 MiB of two-letter cells at once."""
        prefix, unfinished = _CELL_START, ""
        for at in range(0, len(raw), LONGEST_PART):
            cells, prefix = self._parse(prefix, raw[at : at + LONGEST_PART])
            cells[0] = unfinished + cells[0]
            unfinished = cells.pop()
            yield from cells
        yield unfinished

    def _row(self, raw: bytes, cells: Iterator[str]) -> Row:
        texts = (as_text(cell.encode("latin-1")) for cell in cells)
        kept = list(islice(texts, self._width))
        width = len(kept)
        for surplus in texts:
            width += 1
            if len(kept) == self._width and surplus.strip():
                kept.append(surplus)
        return raw, kept, width, None
