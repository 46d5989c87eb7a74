"""Splits a table's lines into rows and cells. A damaged row takes no others with it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import KEPT_OF_OVERSIZE, OVERSIZE
from stream_dedup.files.csv.grammar import BROKEN, QUOTED, START, Grammar
from stream_dedup.files.csv.header import Header
from stream_dedup.files.csv.lines import LONGEST_PART, Lines, as_text
from stream_dedup.formats.causes import LARGEST_MESSAGE

# Only what follows an open quote tells an oversize cell from a stray quote, so that waits on disk.
LONGEST_QUOTE = 2**30  # bytes

_BAD_QUOTES = "a quote is out of place or never closed; quote the cell and double those inside it"
_UNQUOTED_CELL = re.compile(rb"(?:\A|\t)([^\t]*)")

# The row as written, its cells, their number, and a cause if it is invalid. Past the header's
# width, cells may be left out, but not all of those that hold something.
Row = tuple[bytes, list[str], int, str | None]


class Splitter:
    def __init__(self, lines: Lines, header: Header) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_PART))
        self._lines, self._width = lines, len(header.names)
        self._is_tsv = header.delimiter == "\t"
        self._grammar = Grammar(header.delimiter, header.spaced)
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
            return self._row(raw, self._grammar.cells(raw))
        if self._is_tsv:
            return self._row(raw, (m[1] for m in _UNQUOTED_CELL.finditer(raw.rstrip(b"\r"))))
        return raw, [], 0, _BAD_QUOTES

    def _copy_row(self, spool: IO[bytes]) -> tuple[int, bool]:
        """Returns the row's last line, and whether its quotes are in order."""
        lines, state, tabs, are_rows = self._lines, START, 0, self._is_tsv
        last, is_single = lines.first, lines.first < lines.single_until
        while part := lines.read():
            spool.write(part)
            state, tabs = self._grammar.after(state, part), tabs + part.count(b"\t")
            last = lines.number - part.endswith(b"\n")
            if part.endswith(b"\n") or len(part) < LONGEST_PART:
                are_rows, tabs = are_rows and self._is_tsv_row(tabs), 0
                most = LARGEST_MESSAGE if are_rows else LONGEST_QUOTE
                if state != QUOTED or is_single or spool.tell() > most:
                    break
        return last, state not in (QUOTED, BROKEN) and not (are_rows and last > lines.first)

    def _row(self, raw: bytes, cells: Iterator[bytes]) -> Row:
        kept = list(map(as_text, islice(cells, self._width)))
        width = len(kept)
        for surplus in map(as_text, cells):
            width += 1
            if len(kept) == self._width and surplus.strip():
                kept.append(surplus)
        return raw, kept, width, None
