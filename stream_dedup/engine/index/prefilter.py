"""Spares the index from reading the records of candidates that no message can match."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.records import KEY_MASK, ROW_MASK
from stream_dedup.engine.index.table import Table, slots_with
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.rule import Verifier

UNKNOWN_BITMAP = 2**64 - 1  # it may match any message


class Prefilter(NamedTuple):
    verifier: Verifier
    batch: Prepared
    is_query: bool = False  # then what is decided and not committed displaces nothing

    def newer(self, tables: Sequence[Table]) -> NDArray[np.uint64]:
        """In order, each key of a term as often as these full tables have it.

        Any word has been used before, but its last uses are mostly still in RAM.
        """
        if self.is_query or not self.batch.has_story_keys or not tables:
            return np.empty(0, np.uint64)
        keys = np.unique(self.batch.term_keys)
        return np.sort(np.concatenate([table.postings_under(keys) for table in tables]) & KEY_MASK)

    def needs(
        self,
        keys: NDArray[np.uint64],
        numbers: NDArray[np.int64],
        bitmaps: NDArray[np.uint64],
        is_newest: NDArray[np.bool_],
    ) -> NDArray[np.bool_]:
        """Of candidates, each with the key that found it. A key has at most KEY_CAP."""
        if len(keys) > ROW_MASK:
            return np.ones(len(keys), np.bool_)
        slots, _ = slots_with(keys | np.arange(len(keys), dtype=np.uint64))
        is_needed, batch = np.zeros(len(keys), np.bool_), self.batch.native
        _native.sift(self.verifier, batch, slots, bitmaps, numbers, is_newest, is_needed)
        return is_needed
