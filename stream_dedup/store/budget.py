"""Shares one memory setting among a process's indexes."""

from rocksdict import WriteBufferManager

_MB = 10**6
_UNCOUNTED = 160 * _MB  # the interpreter, its libraries and the batches under way


class Budget:
    """Affects speed alone, never a verdict."""

    def __init__(self, total_bytes: int) -> None:
        self.indexes = 0  # that are open now
        self._spare = total_bytes - _UNCOUNTED
        self.write_buffer_bytes = min(self._spare // 32, 16 * _MB)
        self.write_buffers = WriteBufferManager(2 * self.write_buffer_bytes, False)

    @property
    def table_bytes(self) -> int:
        """For an index's slots, and as much for its records. It holds two tables."""
        return min(self._spare // 24 // max(self.indexes, 1), 128 * _MB)

    @property
    def filter_bytes(self) -> int:
        return self._spare * 7 // 10 // max(self.indexes, 1)
