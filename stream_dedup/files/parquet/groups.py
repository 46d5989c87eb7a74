"""Gathers batches into row groups, and gives the bytes of a Parquet file as they are made."""

import io

import pyarrow as pa
import pyarrow.parquet as pq

_GROUP_SHARE = 32  # of the memory
_LARGEST_GROUP = 2**27  # bytes


class RowGroups:
    def __init__(self, schema: pa.Schema, memory_bytes: int) -> None:
        self._most_bytes = min(memory_bytes // _GROUP_SHARE, _LARGEST_GROUP)
        self._output = io.BytesIO()
        self._file = pq.ParquetWriter(self._output, schema)
        self._group: list[pa.RecordBatch] = []
        self._bytes = 0

    def add(self, columns: list[pa.Array]) -> None:
        batch = pa.record_batch(columns, self._file.schema)
        if self._group and any(map(_may_overflow, self._group[-1].columns, batch.columns)):
            self._end_group()
        self._group.append(batch)
        self._bytes += batch.nbytes
        if self._bytes >= self._most_bytes:
            self._end_group()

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
        self._group, self._bytes = [], 0


def _may_overflow(first: pa.Array, second: pa.Array) -> bool:
    """A group has one dictionary a column, and is unreadable if that outgrows its index's type."""
    is_narrow = pa.types.is_dictionary(first.type) and first.type.index_type.bit_width < 32
    return is_narrow and not first.dictionary.equals(second.dictionary)
