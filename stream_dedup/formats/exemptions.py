"""Finds the messages that `--pass` exempts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.formats.documents import Columns
from stream_dedup.formats.paths import FieldPath
from stream_dedup.formats.scalars import as_label
from stream_dedup.formats.steps import Items, is_array, items_of


class Exemptions:
    """Any one rule is enough, and so is any one item of an array."""

    def __init__(self, rules: Sequence[str]) -> None:
        values = defaultdict[str, set[str]](set)
        for path, _, value in (rule.partition("=") for rule in rules):
            values[path].add(value)
        self.paths = list(map(FieldPath, values))
        self._values = list(values.values())

    def read(self, columns: Columns) -> NDArray[np.bool_] | None:
        met = [
            [not wanted.isdisjoint(_labels_in(cell)) for cell in path.pick(columns)]
            for path, wanted in zip(self.paths, self._values, strict=True)
        ]
        return np.asarray(np.any(met, axis=0)) if met else None

    def unused_paths(self, columns: Columns) -> list[FieldPath]:
        return [path for path in self.paths if not any(_labels_in(path.pick(columns)))]


def _labels_in(cell: Any) -> Iterator[str | None]:
    if type(cell) is Items or is_array(cell):
        for item in items_of(cell):
            yield from _labels_in(item)
    else:
        yield as_label(cell)
