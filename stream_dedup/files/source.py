"""A file or a pipe as blocks of UTF-8, whatever its compression, encoding and line ends."""

import codecs
import os
import select
import time
import zlib
from collections.abc import Callable, Iterator
from itertools import chain

from stream_dedup.errors import InputError

BLOCK_SIZE = 2**20  # bytes; the engine is fastest on batches of about this much text
HEAD_SIZE = 2**16  # bytes; the most that is looked at to tell a file's kind
# A pipe holds a fraction of a block. This is how long a read waits for the writer to fill one.
_GATHER_SECONDS = 0.01

_GZIP = b"\x1f\x8b"
_UNSUPPORTED = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstd -dc",
    b"\xfd7zXZ": "compressed with xz; pipe it through xz -dc",
    b"BZh91AY": "compressed with bzip2; pipe it through bzip2 -dc",
    b"PAR1\x15": "a Parquet file; export it as JSON Lines",
    b"Obj\x01": "an Avro container; export it as JSON Lines",
}
# UTF-32 comes first, since its mark starts with that of UTF-16.
_MARKS = {"\ufeff".encode(name): name for name in ("utf-32-le", "utf-32-be", "utf-16-le")}
_MARKS |= {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}

# Bytes that do not decode become a lone surrogate, which spoils their row and no other.
_SPOIL = "stream_dedup.spoil"
codecs.register_error(_SPOIL, lambda error: ("\udfff", getattr(error, "end", 0)))


class Source:
    """Reads an open descriptor, and blocks as it does. Raises InputError if it cannot."""

    def __init__(self, descriptor: int, encoding: str | None = None) -> None:
        self.bytes_read = 0
        self._descriptor = descriptor
        self._blocks = self._read()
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

    def _read(self) -> Iterator[bytes]:
        ended = False
        while not ended:
            self._is_ready(None)  # the descriptor may be in non-blocking mode
            pieces, room, deadline = [], BLOCK_SIZE, time.monotonic() + _GATHER_SECONDS
            while True:
                try:
                    pieces.append(os.read(self._descriptor, room))
                except OSError as error:
                    raise InputError(f"cannot read: {error.strerror}") from None
                ended, room = not pieces[-1], room - len(pieces[-1])
                patience = deadline - time.monotonic()
                if ended or not room or patience <= 0 or not self._is_ready(patience):
                    break
            self.bytes_read += BLOCK_SIZE - room
            yield b"".join(pieces)


def _tells_kind(head: bytes) -> bool:
    return len(head) >= 8 or head.endswith(b"\n")


def _encoding_of(head: bytes, given: str | None) -> str:
    for mark, name in _MARKS.items():
        if head.startswith(mark):
            return name
    if given:
        return codecs.lookup(given).name
    # Without a mark, UTF-16 shows in the zero bytes beside the ASCII that starts most files.
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8"


def _gunzip(blocks: Iterator[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(wbits=31)
    for block in blocks:
        full = False
        while block or full:
            if inflater.eof:  # files may be joined with cat, or padded with zeros
                if not (block := block.lstrip(b"\0")):
                    break
                inflater = zlib.decompressobj(wbits=31)
            try:
                plain = inflater.decompress(block, BLOCK_SIZE)
            except zlib.error:
                raise InputError("the gzip data is damaged") from None
            block = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            full = len(plain) == BLOCK_SIZE
            yield plain
    if not inflater.eof:
        raise InputError("the gzip data is cut short")


def _transcode(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(_SPOIL)
    try:
        for block in blocks:
            yield decoder.decode(block).encode(errors="surrogatepass")
        yield decoder.decode(b"", final=True).encode(errors="surrogatepass")
    except UnicodeError:  # such as utf-16 with no mark to give the byte order
        raise InputError(f"this cannot be read as {encoding}") from None
