"""Texts that always match, in every scope. They lie in RAM beside the index, and never in it."""

from collections.abc import Callable

import numpy as np
import xxhash
from msgspec import UNSET
from msgspec.structs import replace

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.index.forgotten import Forgotten
from stream_dedup.engine.index.interface import TextPlace
from stream_dedup.engine.index.records import HAS_FIELDS, KEY_MASK, scope_hashes, toggle_scopes
from stream_dedup.engine.index.table import Table
from stream_dedup.engine.judging import Judging
from stream_dedup.engine.packing import Prepared, pack
from stream_dedup.engine.rule import Checks, Rule, Verifier
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.sketcher import Sketcher

_EXACT_KEY, _ID_KEY = 0, 1  # their columns among the keys


class KnownList:
    """Once it is filled, any thread may use it at any time."""

    def __init__(self, recipe: Recipe, rule: Rule) -> None:
        self._rule = rule._replace(
            renewal_ms=0, against_latest=False, checks=rule.checks & ~Checks.STORIES
        )
        self._sketch = Sketcher(replace(recipe, stories=UNSET))
        self._verifier = Verifier.of(recipe, self._rule, self._sketch)
        self._table, self._forgotten = Table(0), Forgotten([])
        self._given = 0

    @property
    def rows(self) -> int:
        """Without the empty ones."""
        return self._table.rows

    @property
    def size(self) -> int:
        """Of its arrays, in bytes."""
        return self._table.size

    def digest(self) -> str:
        """The same wherever the list gives the same verdicts."""
        return xxhash.xxh3_64_hexdigest(self._table.records(0, self.rows))

    def extend(self, rows: Batch) -> None:
        """Keeps every row, even one that copies another or has its id."""
        places = np.arange(self._given, self._given + len(rows))
        self._given += len(rows)
        # In a log with falling offsets each earlier row is yet to come, so none suppresses any.
        log = np.ones(len(rows), np.uint32)
        bare = Batch(rows.contents, rows.ids, sources=log, offsets=-places, links=rows.links)
        batch = pack(bare, self._sketch, self._rule, keeps_text=True)
        batch.headers["id_hash"], batch.keys[:, _ID_KEY] = places + 1, 0
        judging = self._judging(batch)
        self._table.reserve(len(rows), judging.record_bytes, len(judging.postings))
        judging.judge(self._verifier, 0, len(rows), 0, TextPlace(), store=True)

    def screen(self, batch: Prepared) -> Prepared:
        """Notes the messages that copy a row, and makes them empty to the index."""
        headers, keys = batch.headers.copy(), batch.keys.copy()
        headers["id_hash"] = headers["scope"] = headers["source"] = keys[:, _ID_KEY] = 0
        if batch.messages.scopes is not None:
            toggle_scopes(keys, scope_hashes(batch.messages.scopes))
        headers["size"][np.flatnonzero(batch.is_released)] = 0
        headers["flags"] &= ~np.uint8(HAS_FIELDS)  # a known text is known whatever is beside it
        keys[:, _EXACT_KEY] = headers["fingerprint"] & KEY_MASK
        judging = self._judging(batch._replace(headers=headers, keys=keys))
        judging.judge(self._verifier, 0, len(headers), 0, TextPlace(), store=False)
        verdicts = judging.verdicts(None)
        batch.headers["size"][verdicts.duplicate_rows] = batch.keys[verdicts.duplicate_rows] = 0
        return batch._replace(known=verdicts) if verdicts.duplicate_of else batch

    def _judging(self, batch: Prepared) -> Judging:
        return Judging(batch, [self._table], self._forgotten, finds_origins=False)


KnownLists = Callable[[int], KnownList | None]  # by the version of the recipe


def no_list(version: int) -> None:
    return None
