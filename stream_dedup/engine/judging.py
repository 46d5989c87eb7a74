"""A batch before the compiled judge, with the arrays that it reads and fills."""

from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.forgotten import Forgotten
from stream_dedup.engine.index.interface import TextPlace
from stream_dedup.engine.index.records import FIRST_KEY, KEY_CAP, LARGEST_RECORD
from stream_dedup.engine.index.table import Table
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.rule import Verifier
from stream_dedup.engine.verdict import Reason, Verdicts

# Of a message's host: a copy's original, or the member of a story that it joined.
# Mirrored in native/judge/judge.h.
_ORIGIN = np.dtype(
    [("number", "i8"), ("renewed_number", "i8"), ("time_ms", "i8"), ("author", "u8")]
)
_NOTHING = np.empty(0, np.int64)
_KEYS_A_LISTING = 2**15
_NONE_FORGOTTEN = Forgotten([])


class Listing(NamedTuple):
    numbers: NDArray[np.int64]  # rising
    largest_record: int
    longest_trailer: int


class Judging:
    """`record_bytes` and `postings` are as much as the batch can store of its own."""

    def __init__(
        self, batch: Prepared, tables: list[Table], forgotten: Forgotten, *, finds_origins: bool
    ) -> None:
        rows = len(batch.headers)
        self.batch = batch
        self.reasons = np.empty(rows, np.uint8)
        self.sizes = np.empty(rows, np.uint32)
        self.origins = np.empty(rows if finds_origins or batch.has_story_keys else 0, _ORIGIN)
        self.stories: list[str | None] = []
        self.hosts: bytes | None = None  # unless None, the records of the last rows' hosts
        self.copy_times = _NOTHING, _NOTHING
        self.record_bytes = batch.most_record_bytes
        # The most that a row may store of another's record: its story, or all of it to renew it.
        self.borrowed_bytes = _native.LARGEST_STORY * batch.has_story_keys
        self.postings = np.empty(batch.most_postings, np.uint64)
        self.posted = self._checked = 0
        self.displaced = bytearray()  # postings of the newest table, whose keys were full
        self.tables = tables
        self._forgotten = forgotten
        self.similarities = np.empty(rows)
        self._originals: list[bytes] = []

    def allow_renewals(self, met: Listing | None) -> None:
        """Each row may store one of these again, or any if None. Before any is judged."""
        met = met or Listing(_NOTHING, LARGEST_RECORD, self.batch.keys.shape[1] + FIRST_KEY + 1)
        self.borrowed_bytes += int(self.batch.most_bytes_each.max(initial=met.largest_record))
        most = len(self.postings) + len(self.reasons) * met.longest_trailer
        self.postings = np.empty(most, np.uint64)

    def judge(
        self, verifier: Verifier, start: int, end: int, floor: int, texts: TextPlace, *, store: bool
    ) -> None:
        newest = self.tables[0]
        originals, stories, hosts, displaced, *counts = _native.judge(
            verifier,
            self.batch.native,
            self.batch.texts.native,
            start,
            end,
            store,
            self.hosts is not None,
            _index(self.tables, floor, self._forgotten, self.copy_times),
            texts,
            self.reasons,
            self.similarities,
            self.sizes,
            self.origins,
            self.postings[self.posted :],
        )
        checked, posted, newest.rows, newest.taken, size = counts
        self.stories += [id or None for id in _ids(stories)]
        self.hosts = None if self.hosts is None else hosts
        newest.text_bytes += size - texts.size
        self._originals.append(originals)
        self.displaced += displaced
        self._checked += checked
        self.posted += posted

    def verdicts(self, copy_numbers: NDArray[np.int64] | None) -> Verdicts:
        self.reasons[self.batch.exempt_rows] = Reason.EXEMPT
        rows = np.flatnonzero(self.reasons >= Reason.CHANGED)
        ids, is_copy = self._named, self.reasons[rows] >= Reason.EXACT
        similar = zip(rows[~is_copy].tolist(), compress(ids, (~is_copy).tolist()), strict=True)
        copies, originals = rows[is_copy], list(compress(ids, is_copy.tolist()))
        closeness = self.similarities[copies].round(4)
        verdicts = Verdicts(
            self.reasons, copies, originals, closeness, self._checked, dict(similar), copy_numbers
        )
        if self.stories:
            alone = np.flatnonzero(self.origins["number"] < 0).tolist()
            verdicts.stories = self.stories
            verdicts.opening_rows = frozenset(filter(self.stories.__getitem__, alone))
        return verdicts.with_known(self.batch.known) if self.batch.known else verdicts

    def copied(self) -> list[str]:
        """The original's id for each copy, allowed or not."""
        naming = self.reasons[self.reasons >= Reason.CHANGED]
        return list(compress(self._named, (naming != Reason.CHANGED).tolist()))

    @cached_property
    def _named(self) -> list[str]:
        """Once all are judged."""
        return _ids(b"".join(self._originals))


def originals_under(keys: NDArray[np.uint64], tables: list[Table], floor: int) -> Listing:
    """All that the keys yield, the forgotten too."""
    index = _index(tables, floor, _NONE_FORGOTTEN, (_NOTHING, _NOTHING))
    found = Listing(_NOTHING, 0, 0)
    numbers = np.empty(KEY_CAP * min(len(keys), _KEYS_A_LISTING), np.int64)
    for first in range(0, len(keys), _KEYS_A_LISTING):
        part = keys[first : first + _KEYS_A_LISTING]
        count, *sizes = _native.list_originals(index, part, numbers)
        found = Listing(np.union1d(found.numbers, numbers[:count]), *map(max, found[1:], sizes))
    return found


def _ids(joined: bytes) -> list[str]:
    return joined.decode(errors="surrogateescape").split("\udcff")[:-1]


def _index(tables: list[Table], floor: int, forgotten: Forgotten, copy_times: Any) -> Any:
    natives = [table.native for table in tables]
    return natives, floor, (forgotten.hashes, forgotten.before), copy_times
