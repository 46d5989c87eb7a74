"""Reads JSON whose rows need not keep to lines, and JSON Lines whose lines may wrap rows."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import MOST_ROWS, Chunk
from stream_dedup.files.json.splitter import Route, Splitter
from stream_dedup.files.lines import read_json_lines
from stream_dedup.formats.fields.steps import EACH
from stream_dedup.formats.json.scanning import SCANNED_AT_ONCE, without_escapes
from stream_dedup.sketch.pieces import pieces

_LONGEST_PAGE = 2**20  # bytes; a longer line gives up its rows as it comes
_LINE_START = re.compile(rb"(?<=\n)|(?<=\r)(?!\n)")


def read_json(blocks: Iterable[bytes], routes: list[Route]) -> Iterator[Chunk]:
    """Holds one row at a time. Raises InputError, after the rows before it, at a broken array."""
    return _numbered(_split(blocks, Splitter(routes)))


def _split(blocks: Iterable[bytes], splitter: Splitter) -> Iterator[Chunk]:
    for block in blocks:
        for start in range(0, len(block), SCANNED_AT_ONCE):
            splitter.feed(block[start : start + SCANNED_AT_ONCE])
            if splitter.is_lost:
                yield _take(splitter)
                raise InputError(f"line {splitter.line} closes a bracket that is not open")
            if len(splitter.rows) >= MOST_ROWS:
                yield _take(splitter)
        yield _take(splitter)
    splitter.finish()
    yield _take(splitter)
    if splitter.is_in_array:
        raise InputError("the JSON array is never closed; the file may be cut short")


def _numbered(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """For rows that may share a line."""
    first = 1

    def number(chunk: Chunk) -> Chunk:
        nonlocal first
        chunk.items = range(first, first := first + len(chunk.raws))
        return chunk

    return map(number, chunks)


def _take(splitter: Splitter) -> Chunk:
    rows, splitter.rows = splitter.rows, []
    raws, lines, parents = zip(*rows, strict=True) if rows else ((), (), ())
    return Chunk(list(map(_as_object, raws)), raws, lines, parents=parents)


def _as_object(raw: bytes) -> bytes:
    """The row on one line. A bare string is a text."""
    if b"\n" in raw:
        raw = _on_one_line(raw)
    return b'{"text":%s}' % raw if raw.startswith(b'"') else raw


def _on_one_line(raw: bytes) -> bytes:
    joined = []
    for piece in pieces(raw, _LINE_START):
        strings = b"".join(without_escapes(piece).split(b'"')[1::2])
        # A line break inside a string is invalid, and must not be mended by chance.
        if b"\n" in strings or b"\r" in strings:
            return raw
        joined.append(b" ".join(map(bytes.strip, piece.splitlines())))
    return b" ".join(joined)


def read_pages(blocks: Iterable[bytes], routes: list[Route]) -> Iterator[Chunk]:
    """A damaged line is one bad row. Only a long one raises InputError, after its sound rows."""
    return _numbered(_Pages(blocks, routes).chunks())


class _Pages:
    def __init__(self, blocks: Iterable[bytes], routes: list[Route]) -> None:
        self._blocks, self._routes = iter(blocks), routes
        self._line, self._rest = 1, b""
        self._may_wrap = _pattern_of(routes).search

    def chunks(self) -> Iterator[Chunk]:
        while True:
            end = self._rest.rfind(b"\n") + 1
            lines, self._rest = self._rest[:end], self._rest[end:]
            yield from self._of_lines(lines)
            if len(self._rest) > _LONGEST_PAGE:
                yield from self._of_long_line()
            elif (block := next(self._blocks, None)) is not None:
                self._rest += block
            else:
                yield from self._of_lines(self._rest)
                return

    def _of_lines(self, lines: bytes) -> Iterator[Chunk]:
        chunks = read_json_lines([lines], self._line)
        self._line += lines.count(b"\n")
        return map(self._unwrapped, chunks) if self._may_wrap(lines) else chunks

    def _unwrapped(self, chunk: Chunk) -> Chunk:
        rows: list[tuple[bytes, bytes, int, bytes]] = []
        for raw, line in zip(chunk.raws, chunk.lines, strict=True):
            for part in self._of_page(raw, line) or [Chunk([raw], [raw], [line], parents=[b""])]:
                rows += zip(part.documents, part.raws, part.lines, part.parents or (), strict=True)
        documents, raws, lines, parents = zip(*rows, strict=True) if rows else ((), (), (), ())
        return Chunk(documents, raws, lines, parents=parents)

    def _of_page(self, raw: bytes, line: int) -> list[Chunk] | None:
        if self._may_wrap(raw):
            with suppress(InputError):
                chunks = list(_split([raw], splitter := Splitter(self._routes, line)))
                return chunks if splitter.has_unwrapped else None
        return None

    def _of_long_line(self) -> Iterator[Chunk]:
        try:
            yield from _split(self._rest_of_line(), Splitter(self._routes, self._line))
        except InputError as error:
            raise InputError(f"line {self._line}: {error}") from None
        self._line += 1

    def _rest_of_line(self) -> Iterator[bytes]:
        block: bytes | None = self._rest
        while block is not None:
            part, line_end, self._rest = block.partition(b"\n")
            yield part
            block = None if line_end else next(self._blocks, None)


def _pattern_of(routes: list[Route]) -> re.Pattern[bytes]:
    """Finds the name of any array of rows. Most lines of a stream have none, and stay uncut."""
    names = {route[-1] for route in routes}
    if any(name == EACH or name.isdigit() for name in names):
        return re.compile(rb"\[")
    spellings = {json.dumps(name, ensure_ascii=plain) for name in names for plain in (True, False)}
    return re.compile(f"(?:{'|'.join(map(re.escape, spellings))})\\s*+:\\s*+\\[".encode())
