"""JSON Lines left in their block, since a Python object for each costs as much as decoding it.

This is only a short cut for blocks in which nothing is amiss. Any other is split into lines.
"""

from collections.abc import Sequence
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.formats.causes import DEEPEST_NESTING, LARGEST_MESSAGE
from stream_dedup.formats.json.large import LARGEST_PARSED

_SHORTEST_LINE = len(b'{"":0}\n')


class Packed(Sequence[bytes]):
    """Lines that are UTF-8, small, within the limits, start with `{"` and end with `}`.

    Valid JSON never has a `}` and then a `{` with only space between, so no document spans two of
    them. If they hold as many documents as lines, each line is one.
    """

    def __init__(self, block: bytes, bounds: NDArray[np.int64]) -> None:
        self._block = block
        self._bounds = bounds

    @classmethod
    def of(cls, block: bytes) -> Self | None:
        if len(block) > LARGEST_MESSAGE:
            return None
        bounds = np.empty((len(block) // _SHORTEST_LINE + 1, 2), np.int64)
        count = _native.find_objects(block, DEEPEST_NESTING, bounds)
        if not count or np.diff(bounds[:count]).max() > LARGEST_PARSED:
            return None
        return cls(block, bounds[:count].copy())

    @classmethod
    def of_documents(cls, documents: list[bytes]) -> Self | None:
        """Each makes at least one line, so with no more lines than that each is one."""
        if not documents or documents[0][:2] != b'{"' or max(map(len, documents)) > LARGEST_PARSED:
            return None
        packed = cls.of(b"\n".join([*documents, b""]))
        return packed if packed and len(packed) == len(documents) else None

    @property
    def text(self) -> memoryview:
        return memoryview(self._block)[self._bounds[0, 0] : self._bounds[-1, 1]]

    def with_endings(self, endings: list[bytes]) -> bytes:
        """The lines, each with an ending in place of its closing brace. An empty one drops it."""
        return _native.replace_endings(self._block, self._bounds, endings)

    def __len__(self) -> int:
        return len(self._bounds)

    @overload
    def __getitem__(self, row: int) -> bytes: ...
    @overload
    def __getitem__(self, row: slice) -> "Packed": ...
    def __getitem__(self, row: int | slice) -> "bytes | Packed":
        if isinstance(row, slice):
            return Packed(self._block, self._bounds[row])
        start, end = self._bounds[row].tolist()
        return self._block[start:end]
