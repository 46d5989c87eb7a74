"""The column family that has the groups' members. It is made when the first is written."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, cast

import rocksdict as rocks

FAMILY = "members"


class MemberRows:
    """Implements `engine.index.interface.Rows`. RocksDB itself merges these, as they are small."""

    def __init__(
        self, options: rocks.Options, errors: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self.options, self._errors = options, errors
        self.family: rocks.Rdict | None = None

    @property
    def disk_bytes(self) -> int:
        """With the rows that have been deleted, until a compaction drops them."""
        if self.family is None:
            return 0
        return self.family.property_int_value("rocksdb.total-sst-files-size") or 0

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        if self.family is None:
            return [None] * len(keys)
        with self._errors():
            if len(keys) == 1:  # in half the time of a MultiGet
                return [cast(bytes | None, self.family.get(keys[0]))]
            return cast(list[bytes | None], self.family.get(cast(Any, keys)))

    def scan(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        """No cursor outlives a step, as it would keep the directory locked."""
        most = 32
        while rows := self._page(first, end, most):
            yield from rows
            if len(rows) < most:
                return
            first, most = rows[-1][0] + b"\0", 128

    def add_to(
        self, batch: rocks.WriteBatch, rows: Mapping[bytes, bytes | None], database: rocks.Rdict
    ) -> None:
        if self.family is None:
            self.family = database.create_column_family(FAMILY, self.options)
        handle = database.get_column_family_handle(FAMILY)
        try:
            for key, value in sorted(rows.items()):  # which the memtable takes much faster
                if value is None:
                    batch.delete(key, handle)
                else:
                    batch.put(key, value, handle)
        finally:
            del handle

    def _page(self, first: bytes, end: bytes, most: int) -> list[tuple[bytes, bytes]]:
        if self.family is None:
            return []
        bounded, rows = rocks.ReadOptions(), list[Any]()
        bounded.set_iterate_upper_bound(end)  # or it would step over all the deleted rows beyond
        with self._errors():
            cursor = self.family.iter(bounded)
            try:
                cursor.seek(first)
                while len(rows) < most and cursor.valid():
                    rows.append((cursor.key(), cursor.value()))
                    cursor.next()
                cursor.status()
            finally:
                del cursor
        return rows
