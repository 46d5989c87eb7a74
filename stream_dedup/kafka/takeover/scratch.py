"""What a take-over keeps on disk, as it would not fit in RAM. The files have no names."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_CHUNK_BYTES = 2**21
_PAGE_BYTES = 4096
_PAGE_BITS = 15  # it has a bit for each of 2**15 offsets


class _File:
    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def _read(self, start: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, start)

    def _write(self, start: int, data: bytes) -> None:
        while data:  # a write stops short where the disk is full, and only the next one says so
            written = os.pwrite(self._file.fileno(), data, start)
            start, data = start + written, data[written:]


class Spool(_File):
    """Gives back what was added, in order, and in chunks that split no piece."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._starts, self._rest = [0], bytearray()

    def add(self, piece: bytes) -> None:
        self._rest += piece
        if len(self._rest) >= _CHUNK_BYTES:
            self._write(self._starts[-1], bytes(self._rest))
            self._starts.append(self._starts[-1] + len(self._rest))
            self._rest.clear()

    def __iter__(self) -> Iterator[bytes]:
        for start, end in zip(self._starts, self._starts[1:], strict=False):
            yield self._read(start, end - start)
        yield bytes(self._rest)


class Places(_File):
    """A set of input records, as a bit for each offset. Only the list of its pages is in RAM."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._starts: dict[int, int] = {}

    def add(self, sources: NDArray[np.uint32], offsets: NDArray[np.int64]) -> None:
        for page, _, at, masks in _by_page(sources, offsets):
            bits = self._page(page).copy()
            np.bitwise_or.at(bits, at, masks)
            start = self._starts.setdefault(page, _PAGE_BYTES * len(self._starts))
            self._write(start, bits.tobytes())

    def has(self, sources: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
        found = np.empty(len(offsets), np.bool_)
        for page, rows, at, masks in _by_page(sources, offsets):
            found[rows] = self._page(page)[at] & masks
        return found

    def _page(self, page: int) -> NDArray[np.uint8]:
        if page not in self._starts:
            return np.zeros(_PAGE_BYTES, np.uint8)
        return np.frombuffer(self._read(self._starts[page], _PAGE_BYTES), np.uint8)


def _by_page(
    sources: NDArray[np.uint32], offsets: NDArray[np.int64]
) -> Iterator[tuple[int, NDArray[np.intp], NDArray[np.int64], NDArray[np.uint8]]]:
    """Each page, with the rows that lie in it, their bytes there and their bits."""
    pages = (offsets >> _PAGE_BITS << 32) | sources
    order = pages.argsort()
    distinct, starts = np.unique(pages[order], return_index=True)
    at, masks = (offsets >> 3) % _PAGE_BYTES, (1 << (offsets & 7)).astype(np.uint8)
    for page, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
        yield page, rows, at[rows], masks[rows]
