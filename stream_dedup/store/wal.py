"""Finds whole writes in RocksDB's write-ahead log, even past damage, where RocksDB stops."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import google_crc32c
import numpy as np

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
    """Whether an intact write starts at a higher sequence number."""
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
