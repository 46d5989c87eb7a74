"""Decodes a Parquet file in batches that fit the memory, however well it is compressed."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import IO, Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stream_dedup.errors import InputError
from stream_dedup.files.parquet.pages import VALUE_BYTES, cost_of
from stream_dedup.files.source import BLOCK_SIZE
from stream_dedup.formats.causes import quoted

MOST_ROWS = 4096

_RESERVED = 150 * 10**6  # bytes, for the program, its libraries and the rows on their way
_LARGEST_BATCH = 2**24  # bytes, were all its rows as large as the largest
_BUFFER_SIZE = 2**16  # bytes, for each column
_COLUMN_BYTES = 2**14  # a column's reader, writer and arrays
_DICTIONARY_COPIES = 6  # pyarrow keeps one, and gives each batch on its way another
_FOOTER_GROWTH = 8  # when it is parsed
_LATEST_NANOSECOND_MS = 2**63 // 10**6


class TooLargeError(InputError):
    def __init__(self, what: str, needed_bytes: int) -> None:
        megabytes = (_RESERVED + needed_bytes) // 10**6 + 1
        super().__init__(f"decoding {what} needs --memory {megabytes}MB or more")


class ParquetFile:
    """Raises InputError, or an error of pyarrow's if the file is damaged."""

    def __init__(self, file: IO[bytes], memory_bytes: int) -> None:
        self._file, self._room = file, memory_bytes - _RESERVED
        self._footer_bytes = _FOOTER_GROWTH * _footer_size(file)
        if self._footer_bytes > self._room:
            raise TooLargeError("its list of columns and row groups", self._footer_bytes)
        self.metadata, self._int96_unit = pq.read_metadata(file), "ms"
        self._parquet = self._opened(file)
        unreadable = SimpleNamespace(seek=file.seek, tell=file.tell, read=_refuse, closed=False)
        self._dry_run = self._opened(pa.PythonFile(unreadable, "r"))
        columns = enumerate(self._parquet.schema)
        if times := [number for number, column in columns if column.physical_type == "INT96"]:
            # INT96 has nanoseconds for any year. In 64 bits, Spark's year 9999 would wrap around.
            self._int96_unit = "ns" if all(map(self._fits_nanoseconds, times)) else "us"
            self._parquet = self._opened(file)
        self.schema: pa.Schema = self._parquet.schema_arrow
        names = self.schema.names
        if len(set(names)) < len(names):
            raise InputError(f"two columns are named {quoted(max(names, key=names.count))}")
        self._categories = {each.name for each in self.schema if pa.types.is_dictionary(each.type)}
        self._index = range(0)
        with suppress(LookupError, TypeError, ValueError):  # there is none
            self._add_pandas_index()

    def batches(self, group: int, start: int) -> Iterator[pa.RecordBatch]:
        """Of a row group that follows `start` rows. Raises TooLargeError before the first.

        Where `schema` has strings in lists, a batch may have a dictionary of them.
        """
        most_rows, dictionaries = self._plan(self.row_group(group), start)
        parquet = self._opened(self._file, dictionaries) if dictionaries else self._parquet
        for batch in _gathered(parquet.iter_batches(most_rows, [group], use_threads=False)):
            if self._index:
                index = np.array(self._index[start : start + len(batch)], np.int64)
                batch = batch.append_column(self.schema.names[-1], pa.array(index))
            start += len(batch)
            yield batch

    def row_group(self, group: int, paths: list[str] | None = None) -> pq.RowGroupMetaData:
        """pyarrow aborts the process on a damaged `column` of it, but raises if asked to read."""
        with suppress(EOFError):
            next(self._dry_run.iter_batches(1, [group], paths, use_threads=False), None)
        return self.metadata.row_group(group)

    def _plan(self, group: pq.RowGroupMetaData, start: int) -> tuple[int, list[str]]:
        """How many rows to decode at a time, and the columns to leave as dictionaries."""
        held, row, largest_page, dictionaries = self._footer_bytes, 1, 0, []
        for number, column in enumerate(self._parquet.schema):
            chunk = group.column(number)
            cost = cost_of(self._file, chunk, column, self._room)
            if cost.page > self._room + chunk.total_compressed_size + chunk.total_uncompressed_size:
                raise pa.ArrowInvalid("a page is larger than its column")
            as_dictionary = _DICTIONARY_COPIES * (cost.dictionary + cost.plain)
            indices = cost.values * VALUE_BYTES
            has_dictionary = cost.dictionary and column.physical_type == "BYTE_ARRAY"
            is_costly = has_dictionary and cost.row > max(_LARGEST_BATCH, as_dictionary + indices)
            # pyarrow cannot cast a dictionary back to views.
            if is_costly and not any("_view" in str(kind) for kind in self.schema.types):
                dictionaries.append(column.path)
                held, cost.row = held + as_dictionary, indices
            else:
                held += as_dictionary if column.path in self._categories else cost.dictionary
            held += cost.page + _COLUMN_BYTES
            row, largest_page = row + cost.row, max(largest_page, cost.plain_page)
        # A page does not say how its bytes are shared, so one value may have them all.
        if (needed := held + max(row, largest_page)) > self._room:
            raise TooLargeError(f"rows {start + 1} to {start + group.num_rows}", needed)
        usual = BLOCK_SIZE * group.num_rows // (group.total_byte_size or 1)
        return max(1, min(MOST_ROWS, usual, _LARGEST_BATCH // row)), dictionaries

    def _opened(self, file: Any, dictionaries: Sequence[str] = ()) -> pq.ParquetFile:
        return pq.ParquetFile(
            file,
            metadata=self.metadata,
            read_dictionary=dictionaries,
            buffer_size=_BUFFER_SIZE,
            pre_buffer=False,
            coerce_int96_timestamp_unit=self._int96_unit,
            page_checksum_verification=True,
        )

    def _fits_nanoseconds(self, number: int) -> bool:
        column, groups = self._parquet.schema.column(number), range(self.metadata.num_row_groups)
        chunks = (self.row_group(group, [column.path]).column(number) for group in groups)
        costs = (cost_of(self._file, chunk, column, self._room) for chunk in chunks)
        is_nested = column.path != column.name or column.max_repetition_level
        if is_nested or any(cost.page + cost.dictionary > self._room for cost in costs):
            return False
        batches = self._parquet.iter_batches(columns=[column.path], use_threads=False)
        counts = (batch[0].view(pa.int64()).drop_null().to_pylist() for batch in batches)
        return all(max(map(abs, each), default=0) < _LATEST_NANOSECOND_MS for each in counts)

    def _add_pandas_index(self) -> None:
        """pandas saves evenly spaced numbers, such as ids, as a range in the metadata alone."""
        described = self.schema.pandas_metadata
        [index] = described["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        if name and name not in self.schema.names and len(values) == self.metadata.num_rows:
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            described["columns"].append({"name": name, "field_name": name, **types})
            metadata = {"pandas": json.dumps(described | {"index_columns": [name]})}
            self.schema = pa.schema([*self.schema, pa.field(name, pa.int64())], metadata)
            self._index = values


def joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    if len(batches) == 1:
        return batches[0]
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return pa.record_batch(list(map(pa.concat_arrays, columns)), batches[0].schema)


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One large row makes all the batches of its group short, which the engine is slow on."""
    held: list[pa.RecordBatch] = []
    size = rows = 0
    try:
        for batch in batches:
            own = batch.get_total_buffer_size() + 2**9 * batch.num_columns
            if held and own > BLOCK_SIZE:
                yield joined(held)
                held, size, rows = [], 0, 0
            held.append(batch)
            size, rows = size + own, rows + len(batch)
            if size > BLOCK_SIZE // 2 or rows > MOST_ROWS // 2:
                yield joined(held)
                held, size, rows = [], 0, 0
    except (pa.ArrowException, OSError):
        yield from held  # the rows before the damage
        raise
    if held:
        yield joined(held)


def _refuse(size: int) -> NoReturn:
    raise EOFError


def _footer_size(file: IO[bytes]) -> int:
    """0 if the file has no footer."""
    length = file.seek(0, os.SEEK_END)
    file.seek(max(length - 8, 0))
    size = int.from_bytes(file.read(4), "little")
    return size if file.read(4) == b"PAR1" and size < length else 0
