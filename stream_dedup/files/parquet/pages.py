"""Tells from a column's pages how much memory decoding it can take.

pyarrow takes no limit on memory and does not show pages, and the footer has no decoded sizes: a
file of 286 KB took 952 MB. Field numbers and encodings are those of the format's `parquet.thrift`.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import SEEK_CUR, BytesIO
from itertools import accumulate, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

VALUE_BYTES = 24  # a value's levels, and its number or offset as stored and as converted

_DAMAGE = (pa.ArrowException, OSError, LookupError, TypeError, ValueError, ArithmeticError)
_DICTIONARY_ENCODINGS, _DELTA_BYTE_ARRAY = (2, 8), 7
_MOST_LEVELS = 2**12  # unpacked at a time
_UINT32 = struct.Struct("<I")


@dataclass
class Cost:
    """Of a column in one row group, in bytes."""

    page: int = 0  # the largest, both compressed and not
    dictionary: int = 0
    plain: int = 0  # all the pages that do not refer to the dictionary
    plain_page: int = 0  # the largest of those
    row: int = 0  # the largest, decoded
    values: int = 1  # the number in the longest row


def cost_of(file: IO[bytes], chunk: Any, column: pq.ColumnSchema, room: int) -> Cost:
    """Opens no page larger than `room`. Leaves damage to pyarrow, which gives the rows before."""
    cost, longest_entry, last_row = Cost(), 0, 0
    bits = column.max_repetition_level.bit_length()
    with suppress(*_DAMAGE, RecursionError):
        for page in _pages(file, chunk, column):
            # A dictionary's compressed bytes are gone by the time that pyarrow copies it.
            sizes = page.size, page.compressed_size
            cost.page = max(cost.page, max(sizes) if page.is_dictionary else sum(sizes))
            if sum(sizes) > room:
                cost.page = sum(sizes)
                break
            values, width = 1, longest_entry
            if page.is_dictionary:
                cost.dictionary = page.size
            elif page.encoding not in _DICTIONARY_ENCODINGS:
                cost.plain += page.size
                cost.plain_page = max(cost.plain_page, page.size)
                width = page.size // max(page.count, 1)
            try:
                if page.is_dictionary and column.physical_type == "BYTE_ARRAY":
                    longest_entry = _longest_entry(page.parts()[1].read())
                elif page.count and (bits or page.encoding == _DELTA_BYTE_ARRAY):
                    levels, encoded = page.parts()
                    if bits:
                        values, last_row = _longest_row(levels, page.count, bits, last_row)
                    if page.encoding == _DELTA_BYTE_ARRAY:  # first come the shared lengths
                        shared = max(accumulate(islice(_deltas(encoded), page.count)))
                        width += min(shared, cost.plain)
            except (*_DAMAGE, struct.error):  # or Hadoop's LZ4, which pyarrow does not offer
                values, width = 1, page.size
            cost.values = max(cost.values, values)
            cost.row = max(cost.row, values * (VALUE_BYTES + max(width, column.length or 0)))
    return cost


class _Page:
    """Reads the header at the file's position."""

    def __init__(self, file: IO[bytes], codec: str, column: pq.ColumnSchema) -> None:
        self._file, self._codec, self._column = file, codec, column
        header = _thrift(file)
        self.size, self.compressed_size = max(header[2], 0), max(header[3], 0)
        self.is_dictionary, self._version_2 = 7 in header, header.get(8)
        details = self._version_2 or header.get(5) or header[7]
        self.count = 0 if self.is_dictionary else details[1]
        self.encoding = details[4 if self._version_2 else 2]

    def parts(self) -> tuple[BytesIO, BytesIO]:
        """The repetition levels and the values."""
        stored = self._file.read(self.compressed_size)
        if details := self._version_2:
            start = details[5] + details[6]  # its levels are never compressed
            rest = stored[start:]
            values = self._unpacked(rest, self.size - start) if details.get(7, True) else rest
            return BytesIO(stored[:start]), BytesIO(values)
        body = BytesIO(self._unpacked(stored, self.size))
        maxima = (self._column.max_repetition_level, self._column.max_definition_level)
        levels = [
            body.read(*_UINT32.unpack(body.read(4))) for most in maxima if most and self.count
        ]
        return BytesIO(levels[0] if levels else b""), body

    def _unpacked(self, data: bytes, size: int) -> Any:
        if self._codec == "UNCOMPRESSED" or not size:
            return data
        return pa.decompress(data, size, self._codec.replace("LZ4", "LZ4_RAW"), asbytes=True)


def _pages(file: IO[bytes], chunk: Any, column: pq.ColumnSchema) -> Iterator[_Page]:
    at = min(filter(None, [chunk.dictionary_page_offset, chunk.data_page_offset]))
    left = chunk.num_values
    while left > 0:
        file.seek(at)
        page = _Page(file, chunk.compression, column)
        page.count = min(page.count, left)
        at, left = file.tell() + page.compressed_size, left - page.count
        yield page


def _longest_entry(dictionary: bytes) -> int:
    longest, at, end, unpack = 0, 0, len(dictionary), _UINT32.unpack_from
    while at < end:
        [length] = unpack(dictionary, at)
        at += 4 + length
        if length > longest:
            longest = length
    return min(longest, end)


def _longest_row(levels: BytesIO, count: int, bits: int, last: int) -> tuple[int, int]:
    """The values in the longest row and in the last, which may go on. Level 0 starts a row."""
    longest = packed = 0
    while count > 0:
        if not packed:
            header = _varint(levels)
            if not header & 1:  # one level, repeated
                length = min(header >> 1, count)
                last = last + length if levels.read(1)[0] else 1
                longest, count = max(longest, last), count - length
                continue
            packed = 8 * (header >> 1)
        length = min(packed, count, _MOST_LEVELS)
        flags = int.from_bytes(levels.read((length * bits + 7) // 8), "little")
        for _ in range(bits - 1):
            flags |= flags >> 1  # until a level's lowest bit tells whether it has any
        first, *rest = bin(flags | 1 << length * bits + 8)[::-bits][:length].split("0")
        last += len(first)
        longest = max(longest, last)
        if rest:
            longest, last = max(longest, len(max(rest)) + 1), len(rest[-1]) + 1
        packed, count = packed - length, count - length
    return longest, last


def _deltas(encoded: BytesIO) -> Iterator[int]:
    """The first number of DELTA_BINARY_PACKED, then the step to each of the others."""
    block_size, miniblocks, count = _varint(encoded), _varint(encoded), _varint(encoded)
    yield _zigzag(encoded)
    while count > 1:
        least = _zigzag(encoded)
        for bits in encoded.read(miniblocks):
            for _ in range(0, min(block_size // miniblocks, count - 1), 8):
                eight, mask = int.from_bytes(encoded.read(bits), "little"), 2**bits - 1
                yield from [least + (eight >> n * bits & mask) for n in range(min(8, count - 1))]
                count -= 8


def _thrift(file: IO[bytes]) -> dict[int, Any]:
    """A struct in the compact protocol, by field number. Only the types that a page header has."""
    fields: dict[int, Any] = {}
    number = 0
    while tag := file.read(1)[0]:
        step, kind = divmod(tag, 16)
        number = number + step if step else _zigzag(file)
        if kind == 8:  # bytes, such as a statistic
            file.seek(_varint(file), SEEK_CUR)
        elif kind == 12:
            fields[number] = _thrift(file)
        else:  # a boolean or an integer
            fields[number] = kind == 1 if kind < 3 else _zigzag(file)
    return fields


def _zigzag(file: IO[bytes]) -> int:
    number = _varint(file)
    return (number >> 1) ^ -(number & 1)


def _varint(file: IO[bytes]) -> int:
    number = shift = 0
    while (byte := file.read(1)[0]) > 127 and shift < 64:
        number, shift = number | (byte & 127) << shift, shift + 7
    return number | byte << shift
