"""Spares the index from reading the records of candidates that no message can match."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.records import ROW_MASK
from stream_dedup.engine.index.table import slots_with
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.rule import Verifier

UNKNOWN_BITMAP = 2**64 - 1  # it may match any message


class Prefilter(NamedTuple):
    verifier: Verifier
    batch: Prepared

    def needs(self, keys: NDArray[np.uint64], bitmaps: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Of candidates, each with the key that found it. A key has at most KEY_CAP."""
        if len(keys) > ROW_MASK:
            return np.ones(len(keys), np.bool_)
        slots, _ = slots_with(keys | np.arange(len(keys), dtype=np.uint64))
        is_needed = np.zeros(len(keys), np.bool_)
        _native.sift(self.verifier, self.batch.native, slots, bitmaps, is_needed)
        return is_needed
