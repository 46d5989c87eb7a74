"""Unpacks gzip, zstd, xz and bzip2, which their first bytes tell apart.

The libraries' file classes would not do: they wait for more than a pipe has, and two of them take
a damaged second member for the end of the file.
"""

import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stream_dedup.errors import InputError

_SUFFIX = re.compile(r"\.(gz|zst|zstd|xz|bz2)$")
_PIECE = 2**15  # bytes, in and out; damage costs the piece that it is in
_WINDOW_SHARE = 4  # of the memory
_USUAL_WINDOW = 2**26  # bytes, as xz -9 needs; always allowed
_GZIP_TRAILER = 8  # bytes

Decompressor = tuple[Any, type[Exception]]  # for one member, and what it raises


def _gzip(window_bytes: int) -> Decompressor:
    return zlib.decompressobj(wbits=31), zlib.error


def _zstd(window_bytes: int) -> Decompressor:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    limit = zstd.DecompressionParameter.window_log_max
    options = {limit.value: min(window_bytes.bit_length() - 1, limit.bounds()[1])}
    return zstd.ZstdDecompressor(options=options), zstd.ZstdError


def _xz(window_bytes: int) -> Decompressor:
    import lzma

    # Its limit also counts its own state.
    return lzma.LZMADecompressor(lzma.FORMAT_XZ, window_bytes + 2**20), lzma.LZMAError


def _bzip2(window_bytes: int) -> Decompressor:
    import bz2

    return bz2.BZ2Decompressor(), OSError


_KINDS: dict[str, tuple[bytes, Callable[[int], Decompressor]]] = {
    "gzip": (rb"\x1f\x8b", _gzip),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstd),  # or a frame to skip
    "xz": (rb"\xfd7zXZ\x00", _xz),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", _bzip2),  # then a block, or the end
}
_LONG_WINDOW = {
    "zstd": "raise --memory, to 9GB for --long=31, or pipe it through zstd -dc --long=31",
    "xz": "raise --memory, or pipe it through xz -dc",
}


def plain_name(name: str) -> str:
    """In lower case, and without the suffix of its compression."""
    return _SUFFIX.sub("", name.lower())


def compression_of(head: bytes) -> str | None:
    return next((kind for kind, (magic, _) in _KINDS.items() if re.match(magic, head)), None)


def unpack(blocks: Iterable[bytes], kind: str, memory_bytes: int) -> Iterator[bytes]:
    """Small pieces, and an empty one before it waits for a block. Raises InputError."""
    member, window_bytes = None, max(memory_bytes // _WINDOW_SHARE, _USUAL_WINDOW)
    for block in blocks:
        for data in _pieces(block):
            # Zeros may pad a member.
            while member or (data := data.lstrip(b"\0")):
                if not member:
                    member, failure = _KINDS[kind][1](window_bytes)
                try:
                    piece = member.decompress(data, _PIECE)
                except failure as error:
                    raise InputError(_cause(kind, error)) from None
                if piece:
                    yield piece
                data = getattr(member, "unconsumed_tail", b"")  # the others keep theirs
                if member.eof:
                    data, member = member.unused_data, None
                elif not (piece or data):
                    break
        yield b""
    if member:
        raise InputError(f"the {kind} data is cut short")


def _pieces(block: bytes) -> list[bytes]:
    """The end goes in alone, so that a wrong checksum there costs no rows."""
    body, end = block[:-_GZIP_TRAILER], block[-_GZIP_TRAILER:]
    return [*(body[at : at + _PIECE] for at in range(0, len(body), _PIECE)), end]


def _cause(kind: str, error: Exception) -> str:
    if kind in _LONG_WINDOW and "memory" in str(error).lower():
        return f"this {kind} data needs more than a quarter of --memory; {_LONG_WINDOW[kind]}"
    return f"the {kind} data is damaged"
