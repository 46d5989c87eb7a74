"""Chooses how much to ask of a broker at once.

librdkafka unpacks a whole fetch before it looks at any limit, and a fetch is sized in compressed
bytes. So the size must follow how well the records compress, which the client does not report.
"""

import zlib

from stream_dedup.kafka.input.records import Records

ONE_BATCH = 1000  # the least that librdkafka takes; a broker always sends one whole batch

_MEMORY_BYTES = 4 * 2**20  # the estimate stands for about this much of the latest records
_SAMPLE_BYTES = 2**14  # two of these fit zlib's window
_LEAST_WIRE_BYTES = 8  # a record's offset and time, even if all else repeats


class FetchSize:
    """Starts at one batch, since nothing is known of the records yet."""

    def __init__(self, most_bytes: int, most_unpacked_bytes: int) -> None:
        self.bytes = ONE_BATCH
        self._most_bytes = most_bytes
        self._most_unpacked_bytes = most_unpacked_bytes
        self._share = 0.0  # of its weight that a record may have on the wire
        self._seen_bytes = 0

    def adapt(self, records: Records) -> None:
        """A change of `bytes` takes a new consumer, so it is made only where it matters."""
        weight = int(records.weights.sum())
        share = _LEAST_WIRE_BYTES * len(records) / weight
        if share * self._most_unpacked_bytes < self._most_bytes:
            share = max(share, _wire_bytes(records) * len(records) / weight)
        self._seen_bytes = min(self._seen_bytes + weight, max(_MEMORY_BYTES, weight))
        self._share += (share - self._share) * weight / self._seen_bytes
        fitting = int(self._share * self._most_unpacked_bytes)
        wanted = max(min(fitting, self._most_bytes), ONE_BATCH)
        if not self.bytes // 2 <= wanted <= 4 * self.bytes:
            self.bytes = wanted


def _wire_bytes(records: Records) -> int:
    """A low guess at what one record adds to a compressed batch, after its neighbour."""
    middle = len(records) // 2
    before, own = ((records.values[row] or b"")[:_SAMPLE_BYTES] for row in (middle - 1, middle))
    before = before if len(records) > 1 else b""
    added = len(zlib.compress(before + own, 1)) - len(zlib.compress(before, 1))
    return (added - len(own) // 128) // 2  # zstd does better than zlib, most of all on padding
