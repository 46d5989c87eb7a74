"""pandas saves an index of evenly spaced numbers, such as ids, as a range in the metadata alone."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


class NamedRange:
    """Makes such an index the last column, if it has a name. `schema` is the file's with it."""

    def __init__(self, parquet: pq.ParquetFile) -> None:
        self.schema: pa.Schema = parquet.schema_arrow
        self._values = range(0)
        with suppress(LookupError, TypeError, ValueError):  # there is none
            described = self.schema.pandas_metadata
            [index] = described["index_columns"]
            name, values = index["name"], range(index["start"], index["stop"], index["step"])
            if name and name not in self.schema.names and len(values) == parquet.metadata.num_rows:
                types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
                described["columns"].append({"name": name, "field_name": name, **types})
                metadata = {"pandas": json.dumps(described | {"index_columns": [name]})}
                self.schema = pa.schema([*self.schema, pa.field(name, pa.int64())], metadata)
                self._values = values

    def added_to(self, batch: pa.RecordBatch, start: int) -> pa.RecordBatch:
        if not self._values:
            return batch
        column = np.array(self._values[start : start + len(batch)], np.int64)
        return pa.record_batch([*batch.columns, pa.array(column)], self.schema)
