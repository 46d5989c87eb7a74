"""Looks over JSON without parsing it: in linear time, with no recursion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.formats.limits import DEEPEST_NESTING, NOT_UTF8, TOO_DEEP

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


def without_escapes(data: bytes) -> bytes:
    """As long as `data`, with only the quotes that open and close strings."""
    return data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data


def flaws(documents: list[bytes]) -> dict[int, str]:
    """The rows that nest too deep or are not UTF-8. msgspec misses both in what it skips."""
    # Checks on all the rows at once clear nearly every one of them.
    joined = np.frombuffer(b"\n".join(documents), np.uint8)
    found = {
        row: TOO_DEEP
        for row in _with_many_brackets(documents, joined)
        if Scanner().scan(documents[row]).depths.max(initial=0) > DEEPEST_NESTING
    }
    if not is_utf8(_without_most_ascii(joined)):
        found |= {row: NOT_UTF8 for row, each in enumerate(documents) if not is_utf8(each)}
    return found


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _with_many_brackets(documents: list[bytes], joined: NDArray[np.uint8]) -> list[int]:
    opens = np.flatnonzero((joined | 0x20) == ord("{"))  # [ and { differ in that bit
    ends = np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)) + 1)
    counts = np.diff(np.searchsorted(opens, ends), prepend=0)
    rows: list[int] = np.flatnonzero(counts > DEEPEST_NESTING).tolist()
    return rows


def _without_most_ascii(data: NDArray[np.uint8]) -> bytes:
    """Keeps the first byte of each run of ASCII, which is all that validity depends on."""
    keep = data >= 0x80
    keep[1:] |= keep[:-1].copy()
    return data[keep].tobytes()
