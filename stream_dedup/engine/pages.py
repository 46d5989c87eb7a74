"""Memory for the large arrays that are read at random."""

import mmap
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_HUGE_PAGE = 2**21


def zeroed_words(count: int, *, is_touched: bool = True) -> NDArray[np.uint64]:
    """Starts on a cache line, which NumPy's do not, and asks for huge pages to spare the TLB."""
    if 8 * count < _HUGE_PAGE:
        return np.zeros(count, np.uint64)
    memory = mmap.mmap(-1, 8 * count, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # only Linux has them, and not always
        memory.madvise(mmap.MADV_HUGEPAGE)
    words = np.frombuffer(memory, np.uint64)
    if is_touched:
        words[:: mmap.PAGESIZE // 8] = 0  # a page that is read before it is written faults twice
    return words
