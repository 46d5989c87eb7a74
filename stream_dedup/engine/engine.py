"""Judges batches of messages against the originals before them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import xxhash
from msgspec.structs import replace

from stream_dedup import _native
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.changes import Changes
from stream_dedup.engine.forgotten import Forgotten
from stream_dedup.engine.index import Index, Lookup
from stream_dedup.engine.ledger import TICK, Limits
from stream_dedup.engine.losses import LossLog
from stream_dedup.engine.records import Prepared, pack
from stream_dedup.engine.rule import Rule
from stream_dedup.engine.table import Table
from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.engine.verifier import Verifier
from stream_dedup.engine.versions import most_postings
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.sketcher import Sketcher


@dataclass
class Decision:
    verdicts: Verdicts
    changes: Changes


class Engine:
    """A batch goes through `prepare`, `decide` and `commit`.

    `decide` may run ahead of `commit`, in another thread too, and both take batches in order.
    What is decided but not committed is in RAM alone: to take it back, open the index again.
    """

    def __init__(self, recipe: Recipe, rule: Rule, index: Index, size_limit: int | None) -> None:
        self._sketch = Sketcher(recipe)
        self._verifier = Verifier.of(recipe, rule, self._sketch)
        self._index = index
        self._limits = Limits(rule.window_ms, size_limit)
        self._forgotten = Forgotten(index.forgets())
        self.ledger = index.ledger
        self._losses = LossLog(index.ledger)

    def prepare(self, batch: Batch) -> Prepared:
        """Pure, so any thread may call it at any time."""
        return pack(batch, self._sketch)

    def look_up(self, batch: Prepared) -> Lookup:
        """Does the reading that `decide` would do. Any thread may call it, ahead of time."""
        return self._index.look_up(batch.keys.reshape(-1), self.ledger.floor)

    def query(self, batch: Prepared) -> Verdicts:
        """Judges each message as if it came next, and stores none."""
        judging = _Judging(batch, self.look_up(batch).tables())
        self._judge(judging, 0, len(batch.headers), store=False)
        return judging.verdicts()

    def decide(
        self,
        batch: Prepared,
        forget_rows: frozenset[int] = frozenset(),
        forget_first: Sequence[str] = (),
        lookup: Lookup | None = None,
    ) -> Decision:
        """Each of `forget_rows` also forgets the originals so far that have its id."""
        self.ledger = self.ledger.fitted(self._limits.size)
        count, first_number = len(batch.headers), self.ledger.next_number
        record_bytes, times_ms = batch.most_record_bytes, batch.headers["time_ms"]
        table = self._index.table_for(first_number, record_bytes, most_postings(batch))
        table.reserve(count, record_bytes, most_postings(batch))
        judging, first_row = _Judging(batch, (lookup or self.look_up(batch)).tables()), table.rows
        forgets = [self._forget(xxhash.xxh3_64_intdigest(id.encode())) for id in forget_first]

        # Stop at the ticks only if one may expire something: each stop waits for the GIL.
        most_size = record_bytes + _native.POSTING_BYTES * most_postings(batch)
        is_steady = self.ledger.keeps_floor(times_ms, most_size, self._limits)
        ticks = () if is_steady else range(self.ledger.until_tick, count, TICK)
        start = 0
        for end in sorted({*ticks, *(row + 1 for row in forget_rows), count} - {0}):
            self._judge(judging, start, end, store=True)
            sizes = judging.sizes[start:end]
            self.ledger = self.ledger.after(times_ms[start:end], sizes, self._limits)
            if end - 1 in forget_rows:
                forgets.append(self._forget(int(batch.headers["id_hash"][end - 1])))
            start = end

        records = table.records(first_row, table.rows)
        postings = judging.postings[: judging.posted]
        postings -= np.uint64(first_row)
        changes = Changes(first_number, records, postings.tobytes(), forgets, self.ledger)
        return Decision(judging.verdicts(), changes)

    def commit(self, changes: Changes, checkpoint: bytes = b"") -> None:
        self._index.commit(changes, checkpoint)
        self._losses.note(changes.ledger)

    def apply(self, changes: Changes, checkpoint: bytes) -> None:
        """Takes in, and commits, what another engine decided, within this one's size limit."""
        postings = np.frombuffer(changes.postings, np.uint64)
        table = self._index.table_for(changes.first_number, len(changes.records), len(postings))
        table.extend(changes.records, changes.count, postings)
        for forget in changes.forgets:
            self._forgotten.add(*forget, self.ledger.floor)
        self.ledger = changes.ledger.fitted(self._limits.size, self.ledger.floor)
        self._index.commit(replace(changes, ledger=self.ledger), checkpoint)
        self._losses.skip(changes.ledger)  # the other engine has warned of its own
        self._losses.note(self.ledger)

    def _forget(self, id_hash: int) -> tuple[int, int]:
        self._forgotten.add(id_hash, self.ledger.next_number, self.ledger.floor)
        return id_hash, self.ledger.next_number

    def _judge(self, judging: "_Judging", start: int, end: int, *, store: bool) -> None:
        tables, forgotten = judging.tables, (self._forgotten.hashes, self._forgotten.before)
        originals, checked, posted, tables[0].rows, tables[0].taken = _native.judge(
            self._verifier,
            judging.batch,
            start,
            end,
            store,
            ([table.native for table in tables], self.ledger.floor, forgotten),
            judging.reasons,
            judging.similarities,
            judging.sizes,
            judging.postings[judging.posted :],
        )
        judging.originals.append(originals)
        judging.checked += checked
        judging.posted += posted


class _Judging:
    """A batch whose verdicts are being filled in."""

    def __init__(self, batch: Prepared, tables: list[Table]) -> None:
        self.batch = batch
        self.tables = tables
        self.reasons = np.empty(len(batch.headers), np.uint8)
        self.similarities = np.empty(len(batch.headers))
        self.sizes = np.empty(len(batch.headers), np.uint32)
        self.originals: list[bytes] = []
        self.postings = np.empty(most_postings(batch), np.uint64)
        self.checked = self.posted = 0

    def verdicts(self) -> Verdicts:
        rows = np.flatnonzero(self.reasons >= Reason.CHANGED)
        ids = list(map(bytes.decode, b"".join(self.originals).split(b"\xff")[:-1]))
        is_copy = self.reasons[rows] >= Reason.EXACT
        changed = zip(rows[~is_copy].tolist(), compress(ids, (~is_copy).tolist()), strict=True)
        copies, originals = rows[is_copy], list(compress(ids, is_copy.tolist()))
        similarities = self.similarities[copies].round(4)
        return Verdicts(self.reasons, copies, originals, similarities, self.checked, dict(changed))
