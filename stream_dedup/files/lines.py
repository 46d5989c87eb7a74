"""Reads files with a row on each line: JSON Lines and plain text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat

from stream_dedup.files.chunk import Chunk
from stream_dedup.formats.documents import BYTE_ORDER_MARK
from stream_dedup.formats.limits import LARGEST_MESSAGE, NOT_UTF8
from stream_dedup.formats.splice import encode

_LONGEST_LINE = LARGEST_MESSAGE + 16  # with room for a mark and a line end


def split_lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The whole lines so far, with their ends. One past the size limit may lose its middle."""
    unfinished = bytearray()
    for block in blocks:
        lines = io.BytesIO(block).readlines()
        tail = lines.pop() if lines and not block.endswith(b"\n") else b""
        if lines:
            lines[0] = bytes(unfinished + lines[0])
            unfinished.clear()
            yield lines
        if len(unfinished) <= _LONGEST_LINE:
            unfinished += tail
    if unfinished:
        yield [bytes(unfinished)]


def read_json_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    return _rows(blocks, line_end=None)


def read_plain_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    for chunk in _rows(blocks, line_end=b"\r\n"):
        chunk.documents = []
        for row, raw in enumerate(chunk.raws):
            try:
                chunk.documents.append(encode({"text": raw.decode()}))
            except UnicodeDecodeError:
                chunk.documents.append(raw)
                chunk.errors[row] = NOT_UTF8
        yield chunk


def _rows(blocks: Iterable[bytes], line_end: bytes | None) -> Iterator[Chunk]:
    """Skips blank lines, and strips the others of `line_end`, or of all trailing space."""
    first = 1
    for lines in split_lines(blocks):
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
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
        yield Chunk(raws, raws, numbers)
