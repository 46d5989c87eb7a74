"""Reads CSV and TSV: finds the header, and makes a document of each row under it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import MOST_ROWS, Chunk
from stream_dedup.files.csv.header import MOST_TITLE_LINES, Header, as_header, distinct_names, fold
from stream_dedup.files.csv.lines import Lines, as_text
from stream_dedup.files.csv.rows import Row, Splitter
from stream_dedup.files.source import BLOCK_SIZE
from stream_dedup.formats.causes import NOT_UTF8, listed, printable, quoted
from stream_dedup.formats.json.splicing import encode


class Table:
    """Reads as far as the header. Raises InputError if there is none with a wanted column."""

    def __init__(self, blocks: Iterable[bytes], wanted: Collection[str], delimiters: str) -> None:
        self._input = Lines(blocks)
        self.title_lines = 0
        self._header = self._find_header(wanted, delimiters)
        self.names = distinct_names(self._header.names)
        self._start_chunk()

    def __iter__(self) -> Iterator[Chunk]:
        splitter = Splitter(self._input, self._header)
        with closing(self._input):
            while row := splitter.next_row():
                self._add(row)
                del row  # a large one must not outlive its chunk
                is_full = self._size >= 2 * BLOCK_SIZE or len(self._lines) >= MOST_ROWS
                if is_full or self._input.ready_bytes <= 0:
                    yield self._take()
        yield self._take()

    def _find_header(self, wanted: Collection[str], delimiters: str) -> Header:
        others: list[Header] = []
        while part := self._input.read():
            line = as_text(part)
            while part and not part.endswith(b"\n"):
                part = self._input.read()
            if header := as_header(line, wanted, delimiters):
                names = [fold(name) for name in header.names]
                for name in (name for name in wanted if names.count(fold(name)) > 1):
                    raise InputError(f"several columns are named {quoted(name)}; rename the others")
                return header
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

    def _add(self, row: Row) -> None:
        raw, cells, width, cause = row
        if cause:
            return self._append(b"", raw, cause)
        if not any(map(str.strip, cells)) or (cells == self._header.names and width == len(cells)):
            return  # a blank row, or the header of another file that was appended
        if width > len(self.names) and any(map(str.strip, cells[len(self.names) :])):
            delimiter = printable(self._header.delimiter)
            cause = f"{width} cells under {len(self.names)} columns"
            return self._append(b"", raw, f"{cause}; quote those that hold '{delimiter}'")
        try:
            self._append(encode(dict(zip(self.names, cells, strict=False))), raw)
        except UnicodeEncodeError:
            self._append(b"", raw, NOT_UTF8)

    def _append(self, document: bytes, raw: bytes, cause: str | None = None) -> None:
        if cause:
            self._errors[len(self._lines)] = cause
        self._documents.append(document)
        self._raws.append(raw.rstrip(b"\r\n"))
        self._lines.append(self._input.first)
        self._size += len(document) + len(raw)

    def _start_chunk(self) -> None:
        self._documents: list[bytes] = []
        self._raws: list[bytes] = []
        self._lines: list[int] = []
        self._errors: dict[int, str] = {}
        self._size = 0  # of documents and raws together

    def _take(self) -> Chunk:
        chunk = Chunk(self._documents, self._raws, self._lines, self._errors)
        self._start_chunk()
        return chunk
