"""Finds out whether RocksDB's write-ahead log has lost writes that were complete."""

import functools
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import google_crc32c
import numpy as np

from stream_dedup.store.disk import folder

_NAME = re.compile(r"\d{6,}\.log")
_BLOCK = 2**15  # no fragment crosses the end of one
# A write's first fragment: its checksum, length and kind, then its sequence number and key count.
_START = struct.Struct("<IHBQI")
_LENGTH_AT, _KIND_AT, _PAYLOAD_AT = 4, 6, 7
_WHOLE, _FIRST = 1, 2
_RECYCLED = (5, 6, 7, 8, 11)
_MOST_LOST = 2**32  # sequence numbers; this only spares checksums


def logs(path: Path) -> list[Path]:
    """Oldest first."""
    names = filter(_NAME.fullmatch, os.listdir(path))
    return sorted((path / name for name in names), key=lambda log: int(log.stem))


def has_write_after(path: Path, sequence: int) -> bool:
    """Whether an intact write starts at a higher sequence number, even past damage."""
    return any(_starts_write_after(block, sequence) for block in _blocks(path))


def has_recycled_fragment(path: Path) -> bool:
    """Whether damage has made one look like a recycled log's. RocksDB would loop on it for ever."""
    for block in _blocks(path):
        at = 0
        while at + _PAYLOAD_AT <= len(block) and (kind := block[at + _KIND_AT]):
            if kind in _RECYCLED:
                return True
            at += _PAYLOAD_AT + int.from_bytes(block[at + _LENGTH_AT : at + _KIND_AT], "little")
    return False


def _blocks(path: Path) -> Iterator[bytes]:
    for log in logs(path):
        with log.open("rb") as file:
            while block := file.read(_BLOCK):
                yield block


def _starts_write_after(block: bytes, sequence: int) -> bool:
    """Tries every byte, since a damaged length hides where the next fragment starts."""
    places = len(block) - _START.size + 1
    if places <= 0:
        return False
    kinds = np.frombuffer(block, np.uint8, places, _KIND_AT)
    starts = np.flatnonzero((kinds == _WHOLE) | (kinds == _FIRST))
    numbers = np.ndarray(places, "<u8", block, _PAYLOAD_AT, (1,))[starts]
    for at in starts[(numbers > sequence) & (numbers < sequence + _MOST_LOST)].tolist():
        checksum, length, kind, _, keys = _START.unpack_from(block, at)
        end = at + _PAYLOAD_AT + length
        fits = end == _BLOCK if kind == _FIRST else end <= len(block) and keys < length
        if keys and fits and _checksum(block[at + _KIND_AT : end]) == checksum:
            return True
    return False


def _checksum(data: bytes) -> int:
    """CRC-32C, masked as the log stores it."""
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


# The machine's boot id, the sequence numbers before and after the write, its log's number and size.
_NOTE = struct.Struct("<36sQQQQ")
_UNWRITTEN = bytes(8)  # how a file ends whose size reached the disk before its data


class LastWrite:
    """A note of an index's last write, as the content of its folder's marker. Persisted.

    Neither the note nor the log waits for the disk. After a power cut the note may be ahead of a
    sound log, so it counts in full only until the machine starts again.
    """

    def __init__(self, path: Path, *, keeps_open: bool) -> None:
        self._keeps_open = keeps_open
        self._descriptor: int | None = None
        self._path = path
        self._marker = str(path / folder.MARKER)
        self._log, self._log_number, self._log_size = "", 0, 0

    def note(self, before: int, after: int) -> None:
        try:
            self._measure_log()
            note = _NOTE.pack(_boot_id(), before, after, self._log_number, self._log_size)
            if self._descriptor is None:
                self._descriptor = os.open(self._marker, os.O_WRONLY | os.O_CREAT, 0o666)
            os.pwrite(self._descriptor, note, 0)
        except FileNotFoundError:
            pass  # a deleted index shows when it is next sealed or opened
        finally:
            if not self._keeps_open:
                self.close()

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def is_reached_by(self, sequence: int) -> bool:
        """Whether the database has every write, or lacks only a last one that is torn."""
        try:
            boot_id, before, after, number, size = _NOTE.unpack_from(
                Path(self._marker).read_bytes()
            )
        except (FileNotFoundError, struct.error):
            return True
        if sequence >= after:
            return True
        if boot_id != _boot_id():
            return bool(logs(self._path))  # a power cut may shorten a log, but leaves one
        log = self._path / f"{number:06}.log"
        held = log.read_bytes()[:size] if log.exists() else b""
        return sequence >= before and (0 < len(held) < size or held.endswith(_UNWRITTEN))

    def _measure_log(self) -> None:
        """A log that has not grown has a successor. Listing the folder each time would be slow."""
        with suppress(FileNotFoundError):
            if (size := os.stat(self._log).st_size) > self._log_size:
                self._log_size = size
                return
        for log in logs(self._path)[-1:]:
            self._log, self._log_number, self._log_size = str(log), int(log.stem), 0
            with suppress(FileNotFoundError):
                self._log_size = log.stat().st_size


@functools.cache
def _boot_id() -> bytes:
    """Only Linux has one. Elsewhere each note is taken to be from before a power cut."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_bytes()[:36]
    except OSError:
        return b""
