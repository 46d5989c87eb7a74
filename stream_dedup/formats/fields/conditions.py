"""Finds the messages that carry no post, such as deletions, and those that `--pass` exempts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.errors import SettingsError
from stream_dedup.formats.fields.paths import FieldPath, has_any
from stream_dedup.formats.fields.scalars import as_label
from stream_dedup.formats.fields.steps import Items, is_array, items_of
from stream_dedup.formats.json.documents import MISSING, Columns
from stream_dedup.settings.fields import Fields


class _Term:
    """`a` is there and not null, `!a` is not, and `a=b` has that value."""

    def __init__(self, written: str) -> None:
        path, sign, value = (part.strip() for part in written.partition("="))
        if path.endswith(("!", "<", ">")) or value.startswith("="):
            raise SettingsError(f"{written!r} is not a condition: write it like a, !a or a=b")
        self.path = FieldPath(path.removeprefix("!"))
        self._is_negated, self._value = path.startswith("!"), value if sign else None

    def among(self, rows: set[int], columns: Columns) -> set[int]:
        cells, met = self.path.pick(columns), set[int]()
        if has_any(cells):
            met = {row for row in rows if self._holds(cells[row])}
        return rows - met if self._is_negated else met

    def _holds(self, cell: Any) -> bool:
        if cell is MISSING or cell is None:
            return False
        return self._value is None or as_label(cell) == self._value


class _Conditions:
    """Any one is enough. Each is some terms with `&` between, which must all hold."""

    def __init__(self, conditions: Sequence[str]) -> None:
        self._conditions = [list(map(_Term, each.split("&"))) for each in conditions]
        self.paths = [term.path for terms in self._conditions for term in terms]

    def among(self, rows: set[int], columns: Columns) -> set[int]:
        met = set[int]()
        for terms in self._conditions:
            left = rows - met
            for term in terms:
                left = left and term.among(left, columns)
            met |= left
        return met


def _is_no_text(cell: Any) -> bool:
    """An event may use the name of a text field for an object or a number."""
    return cell in (MISSING, None, "") or isinstance(cell, dict | int | float)


class Events:
    def __init__(self, fields: Fields) -> None:
        self._events, self._deletions = _Conditions(fields.event), _Conditions(fields.deletion)
        self._placeholders = fields.placeholder
        self.paths = [*self._events.paths, *self._deletions.paths]
        self.are_expected = bool(self.paths or self._placeholders)

    def read(self, columns: Columns, texts: list[list[Any]]) -> tuple[set[int], set[int]]:
        """The rows without a post, and the deletions among them. `texts` has a column a field."""
        rows = set(range(len(texts[0])))
        deletions = self._deletions.among(rows, columns)
        withheld = set[int]()
        for column in texts:
            rows = {row for row in rows if _is_no_text(column[row])}
            if any(each in column for each in self._placeholders):
                withheld |= {row for row, text in enumerate(column) if text in self._placeholders}
        return deletions | withheld | self._events.among(rows, columns), deletions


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
