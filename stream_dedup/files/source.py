"""A file or a pipe as blocks of UTF-8, whatever its compression, encoding and line ends."""

import codecs
import gzip
import json
import os
import select
import time
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from types import SimpleNamespace

from stream_dedup.errors import InputError

BLOCK_SIZE = 2**20  # bytes; the engine is fastest on batches of about this much text
HEAD_SIZE = 2**16  # bytes; the most that is looked at to tell a file's kind
# A pipe holds a fraction of a block. This is how long a read waits for the writer to fill one.
_GATHER_SECONDS = 0.01

_GZIP = b"\x1f\x8b"
_SURELY_INFLATES = 2**12  # bytes; less may be a trailer, after which gzip waits for more
_UNSUPPORTED = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstd -dc",
    b"\xfd7zXZ": "compressed with xz; pipe it through xz -dc",
    b"BZh91AY": "compressed with bzip2; pipe it through bzip2 -dc",
    b"PAR1\x15": "a Parquet file; export it as JSON Lines",
    b"Obj\x01": "an Avro container; export it as JSON Lines",
}

# Bytes that do not decode become a lone surrogate, which spoils their row and no other.
_SPOIL = "stream_dedup.spoil"
codecs.register_error(_SPOIL, lambda error: ("\udfff", getattr(error, "end", 0)))


class Source:
    """Reads an open descriptor, and blocks as it does. Raises InputError if it cannot."""

    def __init__(self, descriptor: int, encoding: str | None = None) -> None:
        self.bytes_read = 0
        self._descriptor = descriptor
        self._blocks = _gather(self._read, lambda left: left > 0 and self._is_ready(left))
        if self.peek(_tells_kind).startswith(_GZIP):
            self._blocks = _gunzip(self._blocks)
        head = self.peek(_tells_kind)
        for magic, kind in _UNSUPPORTED.items():
            if head.startswith(magic):
                raise InputError(f"this is {kind}")
        encoding = _encoding_of(head, encoding)
        if encoding != "utf-8":
            self._blocks = _transcode(self._blocks, encoding)
        head = self.peek(lambda head: b"\n" in head or head.lstrip().startswith(b"[{"))
        if b"\n" not in head and b"\r" in head.rstrip():
            self._blocks = (block.replace(b"\r", b"\n") for block in self._blocks)
        first = next(self._blocks, b"").removeprefix(codecs.BOM_UTF8)
        self._blocks = chain([first], self._blocks)

    def __iter__(self) -> Iterator[bytes]:
        return self._blocks

    def peek(self, is_enough: Callable[[bytes], bool], patience: float | None = None) -> bytes:
        """The start of what is left, up to HEAD_SIZE. Waits at most `patience` s for each read."""
        head = next(self._blocks, b"")
        while len(head) < HEAD_SIZE and not is_enough(head):
            if patience is not None and not self._is_ready(patience):
                break
            if (block := next(self._blocks, None)) is None:
                break
            head += block
        self._blocks = chain([head], self._blocks)
        return head[:HEAD_SIZE]

    def _is_ready(self, seconds: float | None) -> bool:
        return bool(select.select([self._descriptor], [], [], seconds)[0])

    def _read(self, size: int) -> bytes:
        self._is_ready(None)  # the descriptor may be in non-blocking mode
        data = os.read(self._descriptor, size)
        self.bytes_read += len(data)
        return data


def _gather(read: Callable[[int], bytes], has_more: Callable[[float], bool]) -> Iterator[bytes]:
    """Joins short reads, but holds nothing back while a read waits or fails."""
    block, deadline = bytearray(), 0.0
    try:
        while piece := read(BLOCK_SIZE):
            deadline = deadline if block else time.monotonic() + _GATHER_SECONDS
            if len(block) + len(piece) < BLOCK_SIZE and has_more(deadline - time.monotonic()):
                block += piece
            else:
                yield bytes(block) + piece
                block.clear()
    except (OSError, EOFError, zlib.error) as error:
        yield bytes(block)
        fault = "the gzip data is " + ("cut short" if isinstance(error, EOFError) else "damaged")
        cause = getattr(error, "strerror", None)
        raise InputError(f"cannot read: {cause}" if cause else fault) from None
    yield bytes(block)


def _tells_kind(head: bytes) -> bool:
    return len(head) >= 8 or head.endswith(b"\n")


def _encoding_of(head: bytes, given: str | None) -> str:
    found = json.detect_encoding(head)
    if found in ("utf-8-sig", "utf-16", "utf-32"):  # by a byte-order mark
        return found.removesuffix("-sig")
    # It takes any zero byte for UTF-16 or UTF-32, but a log may start with zeros and be UTF-8.
    is_latin = all("\0" < each <= "\xff" for each in head[:4].decode(found, "replace"))
    return codecs.lookup(given or (found if is_latin else "utf-8")).name


def _gunzip(blocks: Iterator[bytes]) -> Iterator[bytes]:
    waiting = bytearray()

    def read(size: int) -> bytes:
        """Waits for little, and stops before the next member, which gzip would leave waiting."""
        while len(waiting) < min(size, len(_GZIP)) and (block := next(blocks, None)) is not None:
            waiting.extend(block)
        data = bytes(waiting[: size if (end := waiting.find(_GZIP, 2, size)) < 0 else end])
        del waiting[: len(data)]
        return data

    file = gzip.GzipFile(fileobj=SimpleNamespace(read=read), mode="rb")
    return _gather(file.read1, lambda _: len(waiting) > _SURELY_INFLATES)


def _transcode(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, encoding, _SPOIL):
            yield text.encode(errors="surrogatepass")
    except UnicodeError:  # such as utf-16 with no mark to give the byte order
        raise InputError(f"this cannot be read as {encoding}") from None
