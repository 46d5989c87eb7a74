"""Reads JSON whose rows need not keep to lines: arrays of them, or indented objects in turn."""

import re
from collections.abc import Iterable, Iterator

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import MOST_ROWS, Chunk
from stream_dedup.files.json.splitter import Route, Splitter
from stream_dedup.formats.json.scanning import SCANNED_AT_ONCE, without_escapes
from stream_dedup.sketch.pieces import pieces

_LINE_START = re.compile(rb"(?<=\n)|(?<=\r)(?!\n)")


def read_json(blocks: Iterable[bytes], routes: list[Route]) -> Iterator[Chunk]:
    """Holds one row at a time. Raises InputError, after the rows before it, at a broken array."""
    return numbered(split(blocks, Splitter(routes)))


def split(blocks: Iterable[bytes], splitter: Splitter) -> Iterator[Chunk]:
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


def numbered(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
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
