"""How much of --memory the records on their way may take."""

from typing import NamedTuple, Self

MOST_ROWS = 16_384  # of a batch
MOST_LISTED_ROWS = 4096  # if each may become a member of a group, which takes 2 KB until it commits

_MB = 10**6
_FETCH_BYTES_A_PARTITION = 8000  # a broker's work for a fetch grows with the partitions in it


class InputLimits(NamedTuple):
    batch_bytes: int  # three batches are under way, each with its texts and its output
    waiting_bytes: int  # in all queues, to be merged by time
    fetch_bytes: int  # compressed, from one broker
    unpacked_bytes: int  # what that fetch may grow to

    @classmethod
    def within(cls, memory_bytes: int, brokers: int, partitions: int) -> Self:
        # Small, as it is all that bounds the first fetch of records that compress far better.
        fetch_bytes = max(memory_bytes // 1000, partitions * _FETCH_BYTES_A_PARTITION)
        return cls(
            batch_bytes=min(memory_bytes // 64, 10 * _MB),
            waiting_bytes=min(memory_bytes // 12, 64 * _MB),
            fetch_bytes=min(fetch_bytes, 4 * _MB) // brokers,
            unpacked_bytes=memory_bytes // 8 // brokers,
        )
