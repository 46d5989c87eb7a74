"""Looks over JSON without parsing it: in linear time, with no recursion."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.formats.causes import DEEPEST_NESTING, NOT_UTF8, TOO_DEEP

SCANNED_AT_ONCE = 2**17  # bytes; a scan may take 50 times as much

_CLOSERS = bytes.maketrans(b"[{", b"]}")
_QUOTE = ord('"')
_IS_MARK = bytes(byte in b'"[]{},' for byte in range(256))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class Marks(NamedTuple):
    """The brackets and commas outside strings."""

    positions: NDArray[np.intp]
    steps: NDArray[np.int8]  # 1 opens, -1 closes, 0 is a comma
    depths: NDArray[np.int64]  # after the mark


class Scanner:
    """Follows one JSON text, which may be cut into blocks anywhere."""

    def __init__(self) -> None:
        self.depth = 0
        self._in_string = 0
        self._in_escape = False

    def scan(self, block: bytes) -> Marks:
        if self._in_escape and block:
            block = b"_" + block[1:]
        block = without_escapes(block)
        if block:
            self._in_escape = block.endswith(b"\\")
        positions = np.flatnonzero(np.frombuffer(block.translate(_IS_MARK), np.bool_))
        marks = np.frombuffer(block, np.uint8)[positions]
        quotes = marks == _QUOTE
        # Only the sum's parity matters, so it may wrap.
        inside = (np.cumsum(quotes, dtype=np.uint8) & 1) != self._in_string
        outside = ~(quotes | inside)
        steps = _STEP[marks[outside]]
        depths = np.cumsum(steps, dtype=np.int64) + self.depth
        self._in_string ^= int(np.count_nonzero(quotes)) & 1
        self.depth += int(steps.sum())
        return Marks(positions[outside], steps, depths)


def marks_of(document: bytes | memoryview) -> Iterator[Marks]:
    scanner = Scanner()
    for start in range(0, len(document), SCANNED_AT_ONCE):
        positions, steps, depths = scanner.scan(bytes(document[start : start + SCANNED_AT_ONCE]))
        yield Marks(positions + start, steps, depths)


def closed(start: bytes) -> bytes:
    """The start of a JSON text up to its last comma, with the brackets that were open there."""
    opened, end, closers = bytearray(), 0, b""
    for marks in marks_of(start):
        for at, step in zip(marks.positions.tolist(), marks.steps.tolist(), strict=True):
            if step == 0:
                end, closers = at, bytes(opened[:DEEPEST_NESTING])
            else:
                opened[len(opened) - (step < 0) :] = start[at : at + (step > 0)]
    return start[:end] + closers[::-1].translate(_CLOSERS)


def without_escapes(data: bytes) -> bytes:
    """As long as `data`, with only the quotes that open and close strings."""
    return data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data


def flaws(documents: list[bytes]) -> dict[int, str]:
    """The rows that nest too deep or are not UTF-8. msgspec misses both in what it skips."""
    brackets, is_encoded = np.empty(len(documents), np.uint64), np.empty(len(documents), np.bool_)
    _native.screen(documents, brackets, is_encoded)
    too_deep = {
        row: TOO_DEEP
        for row in np.flatnonzero(brackets > DEEPEST_NESTING).tolist()
        if any(marks.depths.max(initial=0) > DEEPEST_NESTING for marks in marks_of(documents[row]))
    }
    return too_deep | dict.fromkeys(np.flatnonzero(~is_encoded).tolist(), NOT_UTF8)


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
