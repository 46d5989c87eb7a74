"""Reads a Parquet file a few rows at a time, however large its row groups are."""

import math
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import KEPT_OF_OVERSIZE, Chunk
from stream_dedup.files.parquet.file import ParquetFile, TooLargeError
from stream_dedup.files.parquet.values import least_size, objects_of, rows_without_text
from stream_dedup.files.source import BLOCK_SIZE, Source
from stream_dedup.formats.causes import LARGEST_MESSAGE, TOO_LARGE, printable, quoted
from stream_dedup.formats.json.splicing import encode

FAILURES = (pa.ArrowException, OSError, UnicodeError)

_MOST_PIECES = 16  # of a batch at a time, so that one large row does not part all the others


def read_parquet(source: Source, memory_bytes: int, texts: Collection[str]) -> Iterator[Chunk]:
    """A row's line is its number. Raises InputError, after the rows before the damage."""
    done = 0
    with _seekable(source) as file:
        size = source.bytes_read
        try:
            parquet = ParquetFile(file, memory_bytes)
            for group in range(parquet.metadata.num_row_groups):
                for chunk in _group(parquet, group, done, texts):
                    chunk.lines = range(done + 1, done + 1 + len(chunk.raws))
                    done += len(chunk.raws)
                    source.bytes_read = size * done // max(parquet.metadata.num_rows, 1)
                    yield chunk
                    del chunk
        except FAILURES as error:
            cause = printable(str(error).strip().partition("\n")[0])
            if isinstance(error, NotImplementedError):
                raise InputError(f"pyarrow cannot read this Parquet file: {cause}") from None
            raise InputError(f"the Parquet data is damaged or cut short: {cause}") from None
        if done != parquet.metadata.num_rows:
            raise InputError("the Parquet data is damaged: it has not as many rows as it says")


def _group(parquet: ParquetFile, group: int, start: int, texts: Collection[str]) -> Iterator[Chunk]:
    try:
        for batch in parquet.batches(group, start):
            for piece, size in _pieces(batch):
                yield _chunk(piece, size, parquet.schema, texts)
    except TooLargeError as error:
        # pyarrow can skip a row group, but not a row within one.
        described = parquet.metadata.row_group(group)
        if described.num_rows != 1:
            raise
        values = sum(described.column(n).num_values for n in range(described.num_columns))
        cause = f"{TOO_LARGE}; none of it is kept" if 2 * values > LARGEST_MESSAGE else str(error)
        blank = pa.record_batch(list(map(_blank, parquet.schema)), parquet.schema)
        yield Chunk([b""], [b""], (), {0: cause}, arrow=blank)


def _pieces(batch: pa.RecordBatch) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Slices of about a block of JSON, or of one row, each with its least size."""
    size = least_size(batch.to_struct_array())
    if size <= BLOCK_SIZE or len(batch) == 1:
        yield batch, size
        return
    step = math.ceil(len(batch) / min(size // BLOCK_SIZE + 1, _MOST_PIECES))
    for at in range(0, len(batch), step):
        yield from _pieces(batch.slice(at, step))


def _chunk(batch: pa.RecordBatch, size: int, schema: pa.Schema, texts: Collection[str]) -> Chunk:
    if size > LARGEST_MESSAGE:
        return _oversize(batch, schema)
    batch, names = _typed(batch, schema), schema.names
    documents = list(map(encode, objects_of(names, batch.columns)))
    if len(batch) == 1 and len(documents[0]) > LARGEST_MESSAGE:
        return _oversize(batch, schema)
    errors = {
        row: f"field {quoted(name)}: expected text in UTF-8, found other bytes"
        for name in texts
        if name in names
        for row in rows_without_text(batch[name])
    }
    return Chunk(documents, documents, (), errors, arrow=batch)


def _oversize(row: pa.RecordBatch, schema: pa.Schema) -> Chunk:
    """Keeps the small cells, which tell what row it was."""
    cells = [
        cell if least_size(cell) <= KEPT_OF_OVERSIZE else _blank(field)
        for cell, field in zip(row.columns, schema, strict=True)
    ]
    row = _typed(pa.record_batch(cells, schema.names), schema)
    raw = encode(objects_of(schema.names, row.columns)[0])[:KEPT_OF_OVERSIZE]
    return Chunk([raw], [raw], (), {0: f"{TOO_LARGE}; only its small cells are kept"}, arrow=row)


def _typed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """A copy in the file's types. A slice would keep the large rows beside it alive."""
    columns = zip(batch.columns, schema.types, strict=True)
    copies = ((pa.concat_arrays([column]), kind) for column, kind in columns)
    return pa.record_batch(
        [each if each.type == kind else each.cast(kind) for each, kind in copies], schema
    )


def _blank(field: pa.Field) -> pa.Array:
    """Null, or else the empty value that Arrow puts under a null struct."""
    if field.nullable:
        return pa.nulls(1, field.type)
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    parent = pa.struct([field.with_type(getattr(kind, "storage_type", kind))])
    return pa.array([None], parent).field(0).cast(field.type)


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
