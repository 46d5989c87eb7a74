"""Reads files with a row on each line: JSON Lines and plain text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, repeat

from stream_dedup.files.chunk import Chunk
from stream_dedup.formats.documents import BYTE_ORDER_MARK
from stream_dedup.formats.limits import LARGEST_MESSAGE, NOT_UTF8
from stream_dedup.formats.packed import Packed
from stream_dedup.formats.splice import encode

_LONGEST_LINE = LARGEST_MESSAGE + 16  # with room for a mark and a line end


def split_lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The whole lines so far, with their ends. One past the size limit may lose its middle."""
    return (io.BytesIO(block).readlines() for block in _whole_lines(blocks))


def read_json_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    first = 1
    for block in _whole_lines(blocks):
        if packed := Packed.of(block):
            yield Chunk(packed, packed, range(first, first + len(packed)))
            first += len(packed)
        else:
            lines = io.BytesIO(block).readlines()
            yield _rows(lines, first, line_end=None)
            first += len(lines)


def read_plain_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    first = 1
    for lines in split_lines(blocks):
        chunk, documents = _rows(lines, first, line_end=b"\r\n"), []
        for row, raw in enumerate(chunk.raws):
            try:
                documents.append(encode({"text": raw.decode()}))
            except UnicodeDecodeError:
                documents.append(raw)
                chunk.errors[row] = NOT_UTF8
        yield replace(chunk, documents=documents)
        first += len(lines)


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished = bytearray()
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join((unfinished, memoryview(block)[:end]))
            unfinished.clear()
        if len(unfinished) <= _LONGEST_LINE:
            unfinished += block[end:]
    if unfinished:
        yield bytes(unfinished)


def _rows(lines: list[bytes], first: int, line_end: bytes | None) -> Chunk:
    """Skips blank lines, and strips the others of `line_end`, or of all trailing space."""
    numbers: Sequence[int] = range(first, first + len(lines))
    # Files that were joined with cat each bring their own mark, which sorts after most text.
    if max(lines) >= BYTE_ORDER_MARK:
        lines = [line.removeprefix(BYTE_ORDER_MARK) for line in lines]
    raws = list(map(bytes.rstrip, lines, repeat(line_end)))
    # Only the first can span blocks. Stripping must not hide that it was cut.
    if len(lines[0]) > LARGEST_MESSAGE + len(b"\r\n"):
        raws[0] = lines[0]
    filled = list(map(bytes.strip, raws)) if line_end else raws
    if not all(filled):
        numbers, raws = list(compress(numbers, filled)), list(compress(raws, filled))
    return Chunk(raws, raws, numbers)
