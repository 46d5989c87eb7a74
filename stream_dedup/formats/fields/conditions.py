"""Finds the messages that carry no post, such as deletions, and those that `--pass` exempts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import Deleted
from stream_dedup.errors import SettingsError
from stream_dedup.formats.fields.paths import FieldPath, has_any
from stream_dedup.formats.fields.scalars import as_label
from stream_dedup.formats.fields.steps import Items, is_array, items_of
from stream_dedup.formats.json.documents import Columns
from stream_dedup.formats.json.members import MISSING
from stream_dedup.settings.fields import Fields

EMPTY = "@empty"  # holds where the text and the links are there, but null or empty


class _Term:
    """`a` is there and not null, `!a` is not, `a=b` has that value, and `a={b}` that of `b`."""

    def __init__(self, written: str) -> None:
        path, sign, value = (part.strip() for part in written.partition("="))
        if path.endswith(("!", "<", ">")) or value.startswith("="):
            raise SettingsError(f"{written!r} is not a condition: write it like a, !a or a=b")
        self.path = FieldPath(path.removeprefix("!"))
        self._is_negated, self._value = path.startswith("!"), value if sign else None
        self.other = FieldPath(value) if value.startswith("{") else None

    def among(self, rows: set[int], columns: Columns) -> set[int]:
        cells, met = self.path.pick(columns), set[int]()
        if has_any(cells):
            values = self.other.pick(columns) if self.other else [self._value] * len(cells)
            met = {row for row in rows if _holds(cells[row], values[row])}
        return rows - met if self._is_negated else met


def _holds(cell: Any, value: Any) -> bool:
    if cell is MISSING or cell is None:
        return cell is None and value == "null"
    return bool(value is None or as_label(cell) == value)


class _Conditions:
    """Any one is enough. Each is some terms with `&` between, which must all hold."""

    def __init__(self, conditions: Sequence[str]) -> None:
        self._conditions = [list(map(_Term, each.split("&"))) for each in conditions]
        terms = list(chain.from_iterable(self._conditions))
        self.paths = [path for term in terms for path in (term.path, term.other) if path]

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
        kinds = fields.event, fields.deletion, fields.author_deletion, fields.truncation
        every = list(map(_Conditions, kinds))
        self._events, self._deletions, self._of_authors, self._truncations = every
        self._placeholders = fields.placeholder
        self.paths = [path for each in every for path in each.paths]
        self.are_expected = bool(self.paths or self._placeholders)
        self._asks_if_empty = any(EMPTY in path.keys for path in self.paths)

    def read(
        self, columns: Columns, texts: Sequence[Sequence[Any]], links: Iterable[Sequence[Any]]
    ) -> tuple[set[int], dict[int, Deleted]]:
        """The rows without a post, and the deletions among them. Each field has a column."""
        rows, withheld = set(range(len(texts[0]))), set[int]()
        if self._asks_if_empty:
            columns = columns | {EMPTY: list(map(_are_emptied, zip(*texts, *links, strict=True)))}
        deletions: dict[int, Deleted] = dict.fromkeys(self._deletions.among(rows, columns), "id")
        for column in texts:
            rows = {row for row in rows if _is_no_text(column[row])}
            if any(each in column for each in self._placeholders):
                withheld |= {row for row, text in enumerate(column) if text in self._placeholders}
        deletions |= dict.fromkeys(self._of_authors.among(rows, columns), "author")
        deletions |= dict.fromkeys(self._truncations.among(rows, columns), "all")
        return {*deletions, *withheld, *self._events.among(rows, columns)}, deletions


def _are_emptied(cells: tuple[Any, ...]) -> bool | None:
    present = [cell for cell in cells if cell is not MISSING]
    return True if present and all(cell in (None, "") for cell in present) else None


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
