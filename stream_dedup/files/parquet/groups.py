"""Gathers batches into row groups, and gives the bytes of a Parquet file as they are made."""

import io

import pyarrow as pa
import pyarrow.parquet as pq

from stream_dedup.errors import InputError
from stream_dedup.files.parquet.file import joined

_GROUP_SHARE = 32  # of the memory
_FOOTER_SHARE = 4
_ENTRY_BYTES = 2**11  # in the footer, for each column of each group
_MOST_ARRAYS = 2**14  # in a group; each takes about 1 KB beside its values
_LARGEST_GROUP = 2**27  # bytes


class RowGroups:
    def __init__(self, schema: pa.Schema, memory_bytes: int) -> None:
        self._most_bytes = min(memory_bytes // _GROUP_SHARE, _LARGEST_GROUP)
        self._entries_left = memory_bytes // _FOOTER_SHARE // _ENTRY_BYTES
        self._output = io.BytesIO()
        self._file = pq.ParquetWriter(self._output, schema)
        self._group: list[pa.RecordBatch] = []
        self._bytes = 0

    def add(self, columns: list[pa.Array]) -> None:
        if self._entries_left < 0:
            raise InputError("Parquet output of so many columns and rows needs a larger --memory")
        batch = pa.record_batch(columns, self._file.schema)
        if self._group and any(map(_may_overflow, self._group[-1].columns, batch.columns)):
            self._end_group()
        self._group.append(batch)
        self._bytes += batch.nbytes
        if self._bytes >= self._most_bytes:
            self._end_group()
        elif len(self._group) * len(columns) > _MOST_ARRAYS:
            self._group = [joined(self._group)]

    def close(self) -> None:
        self._end_group()
        self._file.close()

    def take(self) -> bytes:
        """What was made since the last call."""
        made = self._output.getvalue()
        self._output.seek(0)
        self._output.truncate()
        return made

    def _end_group(self) -> None:
        if any(map(len, self._group)):
            self._file.write_table(pa.Table.from_batches(self._group))
            self._entries_left -= len(self._file.schema)
        self._group, self._bytes = [], 0


def _may_overflow(first: pa.Array, second: pa.Array) -> bool:
    """A group has one dictionary a column, and is unreadable if that outgrows its index's type."""
    is_narrow = pa.types.is_dictionary(first.type) and first.type.index_type.bit_width < 32
    return is_narrow and not first.dictionary.equals(second.dictionary)
