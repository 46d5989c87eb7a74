"""Reads CSV and TSV. A damaged row is refused on its own, and takes no others with it."""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import Chunk
from stream_dedup.files.header import MOST_TITLE_LINES, Header, as_header, distinct_names, fold
from stream_dedup.files.lines import split_lines
from stream_dedup.files.source import BLOCK_SIZE
from stream_dedup.formats.causes import listed, printable, quoted
from stream_dedup.formats.limits import LARGEST_MESSAGE, NOT_UTF8
from stream_dedup.formats.splice import encode

_BAD_QUOTES = "a quote is out of place or never closed; quote the cell and double those inside it"


class _Feed:
    """Gives lines to the csv module, and keeps those of the row that it is reading."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.waiting: deque[bytes] = deque()
        self.taken: list[bytes] = []
        self.first_line = 1
        self._taken_bytes = 0
        self._lines = split_lines(blocks)

    def start_row(self) -> None:
        self.first_line += len(self.taken)
        self.taken, self._taken_bytes = [], 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self._taken_bytes > LARGEST_MESSAGE:
            raise csv.Error
        if not self.waiting:
            self.waiting.extend(next(self._lines))
        line = self.waiting.popleft()
        self.taken.append(line)
        self._taken_bytes += len(line)
        return _text(line)


class Table:
    """Reads as far as the header. Raises InputError if there is none with a wanted column."""

    def __init__(self, blocks: Iterable[bytes], wanted: Collection[str], delimiters: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LARGEST_MESSAGE))
        self._feed = _Feed(blocks)
        self.title_lines = 0
        self._header = self._find_header(wanted, delimiters)
        self.names = distinct_names(self._header.names)
        self._start_chunk()

    def __iter__(self) -> Iterator[Chunk]:
        feed, size = self._feed, 0
        reader = self._reader(feed)
        while True:
            feed.start_row()
            try:
                cells = next(reader)
            except StopIteration:
                break
            except csv.Error:
                self._add_line_by_line()
            else:
                if len(feed.taken) > 1 and all(map(self._is_whole_tsv_row, feed.taken)):
                    self._add_line_by_line()
                else:
                    self._add(cells, b"".join(feed.taken), feed.first_line)
            size += sum(map(len, feed.taken))
            if not feed.waiting or size >= BLOCK_SIZE:  # the next read may have to wait
                yield self._take()
                size = 0
        yield self._take()

    def _find_header(self, wanted: Collection[str], delimiters: str) -> Header:
        others: list[Header] = []
        for line in self._feed:
            if header := as_header(line, wanted, delimiters):
                names = [fold(name) for name in header.names]
                for name in (name for name in wanted if names.count(fold(name)) > 1):
                    raise InputError(f"several columns are named {quoted(name)}; rename the others")
                return header
            self._feed.start_row()
            if line.strip(delimiters + " \r\n"):
                self.title_lines += 1
                others.extend(filter(None, [as_header(line, None, delimiters)]))
            if self.title_lines > MOST_TITLE_LINES:
                break
        if not self.title_lines:
            return Header([], ",", spaced=False)  # an empty file
        likely = next((each.names for each in others[:5] if len(each.names) > 1), None)
        raise InputError(
            f"no header names the column {' or '.join(map(quoted, wanted))}; the first cells are "
            f"{listed(likely or (others[0].names if others else []))}; "
            "choose one with --text-field, or use --input-format lines"
        )

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        delimiter, spaced = self._header.delimiter, self._header.spaced
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)

    def _is_whole_tsv_row(self, line: bytes) -> bool:
        return self._header.delimiter == "\t" and line.count(b"\t") == len(self.names) - 1 > 0

    def _add_line_by_line(self) -> None:
        """Reads again the lines that a stray quote joined. Much TSV has no quoting at all."""
        feed = self._feed
        if len(feed.taken) > 1:  # the last may open a row of several lines
            feed.waiting.appendleft(feed.taken.pop())
        for number, line in enumerate(feed.taken, start=feed.first_line):
            try:
                self._add(next(self._reader([_text(line)])), line, number)
            except csv.Error:
                if self._header.delimiter == "\t":
                    self._add(_text(line).rstrip("\r\n").split("\t"), line, number)
                else:
                    self._append(b"", line, number, _BAD_QUOTES)

    def _add(self, cells: list[str], raw: bytes, line: int) -> None:
        if not "".join(cells).strip() or cells == self._header.names:
            return  # a blank row, or the header of another file that was appended
        if "".join(cells[len(self.names) :]).strip():
            delimiter = printable(self._header.delimiter)
            cause = f"{len(cells)} cells under {len(self.names)} columns"
            return self._append(b"", raw, line, f"{cause}; quote those that hold '{delimiter}'")
        try:
            self._append(encode(dict(zip(self.names, cells, strict=False))), raw, line)
        except UnicodeEncodeError:
            self._append(b"", raw, line, NOT_UTF8)

    def _append(self, document: bytes, raw: bytes, line: int, cause: str | None = None) -> None:
        if cause:
            self._errors[len(self._lines)] = cause
        self._documents.append(document)
        self._raws.append(raw.rstrip(b"\r\n"))
        self._lines.append(line)

    def _start_chunk(self) -> None:
        self._documents: list[bytes] = []
        self._raws: list[bytes] = []
        self._lines: list[int] = []
        self._errors: dict[int, str] = {}

    def _take(self) -> Chunk:
        chunk = Chunk(self._documents, self._raws, self._lines, self._errors)
        self._start_chunk()
        return chunk


def _text(line: bytes) -> str:
    return line.decode(errors="surrogateescape")
