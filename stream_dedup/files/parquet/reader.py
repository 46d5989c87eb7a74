"""Reads a Parquet file a few rows at a time, however large its row groups are."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import Chunk
from stream_dedup.files.parquet.pandas_index import NamedRange
from stream_dedup.files.parquet.values import objects_of, rows_without_text
from stream_dedup.files.source import BLOCK_SIZE, Source
from stream_dedup.formats.causes import printable, quoted
from stream_dedup.formats.json.splicing import encode

FAILURES = (pa.ArrowException, OSError, UnicodeError)

_MOST_ROWS = 4096
_BUFFER_SIZE = 2**16  # bytes, for each column
_LATEST_NANOSECOND_MS = 2**63 // 10**6


def read_parquet(source: Source, texts: Collection[str]) -> Iterator[Chunk]:
    """A row's line is its number. Raises InputError, after the rows before the damage."""
    first = 1
    with _seekable(source) as file:
        size = source.bytes_read
        try:
            parquet = open_parquet(file)
            index, most_rows = NamedRange(parquet), 1
            for group in range(parquet.num_row_groups):
                fitting = _fitting(parquet.metadata.row_group(group))
                most_rows = min(most_rows, fitting)
                for batch in parquet.iter_batches(most_rows, [group], use_threads=False):
                    chunk = _chunk(index.added_to(batch, first - 1), first, texts)
                    first += len(batch)
                    source.bytes_read = size * (first - 1) // max(parquet.metadata.num_rows, 1)
                    # A long value that repeats is stored once, so only reading tells the size.
                    seen = BLOCK_SIZE * len(batch) // max(chunk.size, 1)
                    most_rows = max(1, min(8 * most_rows, seen, fitting))
                    parquet.reader.set_batch_size(most_rows)
                    yield chunk
                    del batch, chunk
        except FAILURES as error:
            cause = printable(str(error).strip().partition("\n")[0])
            if isinstance(error, NotImplementedError):
                raise InputError(f"pyarrow cannot read this Parquet file: {cause}") from None
            raise InputError(f"the Parquet data is damaged or cut short: {cause}") from None
        if first - 1 != parquet.metadata.num_rows:
            raise InputError("the Parquet data is damaged: it has not as many rows as it says")


def open_parquet(file: IO[bytes]) -> pq.ParquetFile:
    def opened(int96_unit: str) -> pq.ParquetFile:
        return pq.ParquetFile(
            file,
            buffer_size=_BUFFER_SIZE,
            pre_buffer=False,
            coerce_int96_timestamp_unit=int96_unit,
            page_checksum_verification=True,
        )

    # INT96 has nanoseconds for any year. In 64 bits, Spark's year 9999 would wrap around.
    parquet = opened("ms")
    if paths := [column.path for column in parquet.schema if column.physical_type == "INT96"]:
        batches = parquet.iter_batches(columns=paths, use_threads=False)
        is_near = all(_fits_nanoseconds(column) for batch in batches for column in batch.columns)
        parquet = opened("ns" if is_near else "us")
    names = parquet.schema_arrow.names
    if len(set(names)) < len(names):
        raise InputError(f"two columns are named {quoted(max(names, key=names.count))}")
    return parquet


def _fits_nanoseconds(times: pa.Array) -> bool:
    if not pa.types.is_timestamp(times.type):  # they are nested in it
        return False
    counts = times.view(pa.int64()).drop_null().to_pylist()
    return bool(max(map(abs, counts), default=0) < _LATEST_NANOSECOND_MS)


def _fitting(group: pq.RowGroupMetaData) -> int:
    """How many of its rows make about a block."""
    return int(max(1, min(_MOST_ROWS, BLOCK_SIZE * group.num_rows // (group.total_byte_size or 1))))


def _chunk(batch: pa.RecordBatch, first: int, texts: Collection[str]) -> Chunk:
    names = batch.schema.names
    documents = list(map(encode, objects_of(names, batch.columns)))
    errors = {
        row: f"field {quoted(name)}: expected text in UTF-8, found other bytes"
        for name in texts
        if name in names
        for row in rows_without_text(batch[name])
    }
    return Chunk(documents, documents, range(first, first + len(batch)), errors, arrow=batch)


@contextmanager
def _seekable(source: Source) -> Iterator[IO[bytes]]:
    """The index is at the end, so a pipe's data waits in a temporary file."""
    with open(source.descriptor, "rb", closefd=False) as file:
        if not source.compression and file.seekable() and file.tell() == source.bytes_read:
            source.bytes_read = file.seek(0, os.SEEK_END)
            yield file
            return
    try:
        with tempfile.TemporaryFile() as copy:
            copy.writelines(source)
            copy.flush()
            yield copy
    except OSError as error:
        raise InputError(f"cannot copy it to a temporary file: {error.strerror}") from None
