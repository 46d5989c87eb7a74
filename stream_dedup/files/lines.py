"""Reads files with a row on each line: JSON Lines and plain text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice, repeat

import numpy as np

from stream_dedup import _native
from stream_dedup.files.chunk import MOST_ROWS, Chunk, ObjectLines
from stream_dedup.formats.causes import LARGEST_MESSAGE, NOT_UTF8
from stream_dedup.formats.json.documents import BYTE_ORDER_MARK
from stream_dedup.formats.json.splicing import encode

_LONGEST_LINE = LARGEST_MESSAGE + 16  # with room for a mark and a line end
_SHORTEST_OBJECT = len(b'{"":0}\n')


def read_json_lines(blocks: Iterable[bytes], first_line: int = 1) -> Iterator[Chunk]:
    return _chunks(blocks, first_line, are_json=True)


def read_plain_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    return map(_with_documents, read_raw_lines(blocks))


def read_raw_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    return _chunks(blocks, 1, are_json=False)


def object_lines(block: bytes) -> ObjectLines | None:
    """None unless all of its lines are such."""
    if len(block) > LARGEST_MESSAGE:
        return None
    bounds = np.empty((len(block) // _SHORTEST_OBJECT + 1, 2), np.int64)
    count = _native.find_objects(block, bounds)
    return ObjectLines(block, bounds[:count].copy()) if count else None


def _chunks(blocks: Iterable[bytes], first: int, are_json: bool) -> Iterator[Chunk]:
    for block in _whole_lines(blocks):
        if are_json and (objects := object_lines(block)):
            yield Chunk(objects, objects, range(first, first + len(objects)))
            first += len(objects)
            continue
        with io.BytesIO(block) as file:
            while lines := list(islice(file, MOST_ROWS)):
                yield _rows(lines, first, line_end=None if are_json else b"\r\n")
                first += len(lines)


def _with_documents(chunk: Chunk) -> Chunk:
    documents = []
    for row, raw in enumerate(chunk.raws):
        try:
            documents.append(encode({"text": raw.decode()}))
        except UnicodeDecodeError:
            documents.append(raw)
            chunk.errors[row] = NOT_UTF8
    return replace(chunk, documents=documents)


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A line past the size limit may lose its middle."""
    unfinished = bytearray()

    def finished(rest: memoryview | bytes) -> bytes:
        whole = b"".join((unfinished, rest))
        unfinished.clear()
        return whole

    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield finished(memoryview(block)[:end])
        if len(unfinished) <= _LONGEST_LINE:
            unfinished += block[end:]
    if unfinished:
        yield finished(b"")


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
