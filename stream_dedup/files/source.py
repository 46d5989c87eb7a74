"""A file or a pipe as blocks of UTF-8, whatever its compression, encoding and line ends."""

import codecs
import json
import os
import re
import select
import time
from collections.abc import Callable, Iterator
from itertools import chain

from stream_dedup.errors import InputError
from stream_dedup.files.compression import compression_of, unpack

BLOCK_SIZE = 2**20  # bytes; the engine is fastest on batches of about this much text
HEAD_SIZE = 2**16  # bytes; the most that is looked at to tell a file's kind
# A pipe holds a fraction of a block. This is how long a read waits for the writer to fill one.
_GATHER_SECONDS = 0.01

_TAR_HEADER = 512  # bytes; no other kind shows as late
_BINARY = {
    "parquet": rb"PAR1[\x00-\x08\x0e-\x1f]",
    "car": rb"(?s).{1,2}\xa2(eroots|gversion)",  # the header's length, then its first key
}
_UNSUPPORTED = {
    rb"PK\x03\x04": "a zip archive or an Excel workbook; unpack it or save it as CSV",
    rb"(?s).{257}ustar(\x0000|  \x00)": "a tar archive; unpack it and name the file with the rows",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    rb"Obj\x01": "an Avro container; export it as JSON Lines",
    rb"ARROW1\x00": "an Arrow or Feather file; save it as Parquet",
    rb"PARE[^\n]{0,3}\x00\x00": "an encrypted Parquet file; save it without encryption",
}

# Bytes that do not decode become a lone surrogate, which spoils their row and no other.
_SPOIL = "stream_dedup.spoil"
codecs.register_error(_SPOIL, lambda error: ("\udfff", getattr(error, "end", 0)))


class Source:
    """Reads an open descriptor, and blocks as it does. Raises InputError if it cannot."""

    def __init__(
        self, descriptor: int, encoding: str | None = None, memory_bytes: int = 2**29
    ) -> None:
        self.bytes_read = 0
        self.descriptor = descriptor
        self.has_encoding = False  # by a flag or by its first bytes, whatever it declares
        self._blocks = _gather(self._read, lambda left: left > 0 and self._is_ready(left))
        self.compression = compression_of(self.peek(_tells_kind))
        if self.compression:
            self._blocks = _joined(unpack(self._blocks, self.compression, memory_bytes))
        head = self.peek(lambda head: len(head) >= _TAR_HEADER or _has_first_line(head))
        if compression_of(head):
            raise InputError("this is compressed twice; unpack it once")
        for magic, kind in _UNSUPPORTED.items():
            if re.match(magic, head):
                raise InputError(f"this is {kind}")
        # The blocks of such a file are its bytes, unchanged.
        self.binary = next((kind for kind in _BINARY if re.match(_BINARY[kind], head)), None)
        if not self.binary:
            self._decode(head, encoding)

    def _decode(self, head: bytes, encoding: str | None) -> None:
        self.has_encoding = bool(encoding) or json.detect_encoding(head) != "utf-8"
        encoding = _encoding_of(head, encoding)
        if encoding != "utf-8":
            self._blocks = _transcode(self._blocks, encoding)
        head = self.peek(_has_first_line)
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
            try:
                head += next(self._blocks)
            except StopIteration:
                break
            except InputError as error:
                self._blocks = _failing(error)  # the rows before it come first
                break
        self._blocks = chain([head], self._blocks)
        return head[:HEAD_SIZE]

    def _is_ready(self, seconds: float | None) -> bool:
        return bool(select.select([self.descriptor], [], [], seconds)[0])

    def _read(self, size: int) -> bytes:
        self._is_ready(None)  # the descriptor may be in non-blocking mode
        data = os.read(self.descriptor, size)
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
    except OSError as error:
        yield bytes(block)
        raise InputError(f"cannot read: {error.strerror}") from None
    yield bytes(block)


def _joined(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks, each of which ends at the latest with an empty piece or an error."""
    block = bytearray()
    try:
        for piece in pieces:
            block += piece
            if len(block) >= BLOCK_SIZE or (block and not piece):
                yield bytes(block)
                block.clear()
    except InputError:
        yield bytes(block)
        raise


def _failing(error: InputError) -> Iterator[bytes]:
    yield b""
    raise error


def _tells_kind(head: bytes) -> bool:
    return len(head) >= 10 or head.endswith(b"\n")


def _has_first_line(head: bytes) -> bool:
    return b"\n" in head or head.lstrip().startswith(b"[{")


def _encoding_of(head: bytes, given: str | None) -> str:
    found = json.detect_encoding(head)
    if found in ("utf-8-sig", "utf-16", "utf-32"):  # by a byte-order mark
        return found.removesuffix("-sig")
    # It takes any zero byte for UTF-16 or UTF-32, but a log may start with zeros and be UTF-8.
    is_latin = all("\0" < each <= "\xff" for each in head[:4].decode(found, "replace"))
    return codecs.lookup(given or (found if is_latin else "utf-8")).name


def _transcode(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, encoding, _SPOIL):
            yield text.encode(errors="surrogatepass")
    except UnicodeError:  # such as utf-16 with no mark to give the byte order
        raise InputError(f"this cannot be read as {encoding}") from None
