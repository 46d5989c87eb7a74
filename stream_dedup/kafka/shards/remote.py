"""The shards' originals, as one source of candidates."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.records import located
from stream_dedup.engine.index.sharding import Share
from stream_dedup.kafka.shards.channel import Answer, Probe
from stream_dedup.kafka.shards.prober import Prober
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.store.candidates import (
    BLANK_RECORD,
    NO_CANDIDATES,
    Candidates,
    joined_within,
    newest_of,
)

# These bound an answer. The first holds the keys of a full batch of posts.
_KEYS_A_PROBE, _RECORDS_A_PROBE = 2**18, 2**13


@dataclass
class Remote:
    """Implements `store.candidates.Source`, for the originals from `floor` up to `end`.

    A key's newest originals are among the newest that each shard has, so one index would yield
    the very same. The shards know nothing of the rule.
    """

    prober: Prober
    shards: int
    floor: int
    end: int
    has_versions: bool = False

    def candidates(self, keys: NDArray[np.uint64]) -> Candidates:
        every, answers = list(range(self.shards)), list[Answer]()
        for at in range(0, len(keys), _KEYS_A_PROBE):
            wanted = keys[at : at + _KEYS_A_PROBE].tobytes()
            answers += self.prober.ask(Probe(every, self.floor, self.end, keys=wanted)).values()
        self.has_versions = any(answer.has_versions for answer in answers)
        return newest_of([_candidates_in(answer) for answer in answers])

    def records(
        self, numbers: NDArray[np.int64], needed: NDArray[np.int64], most_bytes: int | None
    ) -> bytes | None:
        starts = numbers.searchsorted(needed[_RECORDS_A_PROBE::_RECORDS_A_PROBE])
        slices = np.split(needed, range(_RECORDS_A_PROBE, len(needed), _RECORDS_A_PROBE))
        parts = map(self._records, np.split(numbers, starts), slices, repeat(most_bytes))
        return joined_within(parts, most_bytes)

    def _records(
        self, numbers: NDArray[np.int64], needed: NDArray[np.int64], most_bytes: int | None
    ) -> bytes | None:
        every = (needed[Share(shard, self.shards).holds(needed)] for shard in range(self.shards))
        held = {shard: own for shard, own in enumerate(every) if len(own)}
        each = most_bytes and most_bytes // len(held) + 1
        probe = Probe(list(held), self.floor, self.end, numbers=needed.tobytes(), most_bytes=each)
        answers, parts = self.prober.ask(probe), []
        for shard, own in held.items():
            if (records := answers[shard].records) is None:
                return None
            parts.append(located(records, len(own)))
        rows = np.zeros(len(numbers), np.int64)
        rows[numbers.searchsorted(np.concatenate(list(held.values())))] = np.arange(len(needed)) + 1
        return Ragged.stacked([located(BLANK_RECORD, 1), *parts]).take(rows).tobytes()


def _candidates_in(answer: Answer) -> Candidates:
    columns = zip(answer.candidates, NO_CANDIDATES, strict=True)
    return Candidates._make(np.frombuffer(data, empty.dtype) for data, empty in columns)
