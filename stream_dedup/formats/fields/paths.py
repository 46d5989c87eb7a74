"""Field paths: `a.b` is nested, `a.0` one item, `a.*` each, `a|b` a fallback, `a?` optional.

`{a}/{b}` is a template, which joins fields into one string. `{a=b}` in it holds only that value.
`a.[id={b}]` looks `b` up in an array.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from stream_dedup.errors import SettingsError
from stream_dedup.formats.fields.scalars import as_label, styled
from stream_dedup.formats.fields.steps import Items, follow, is_array, sole, step_into, takes_items
from stream_dedup.formats.json.documents import Columns
from stream_dedup.formats.json.members import MISSING, Objects

KEY, VALUE, HEADER = "@key", "@value", "@header:"
WHOLE, PARENT = ".", "@parent"
# msgspec cannot match a name that JSON must escape.
_UNUSABLE = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')
_SLOT = re.compile(r"\{([\w@$][^{}]*)\}")
_REQUIRED = re.compile(r"=(?=\w+$)")
_LOOKUP = re.compile(r"([^{}]+)\.\[([^={}]+)=\{([^{}]+)\}\]")


def is_record_part(key: str) -> bool:
    """Whether a key means part of a Kafka record. Others, such as @timestamp, are members."""
    return key in (KEY, VALUE) or key.startswith(HEADER)


class FieldPath:
    def __init__(self, written: str) -> None:
        self.written = written
        self.optional = written.endswith("?")
        self.choices = [choice.strip() for choice in written.removesuffix("?").split("|")]
        if not all(self.choices) or HEADER in self.choices or _UNUSABLE.search(written):
            raise SettingsError(
                f"{written!r} is not a field path: write it like text, user.name or full_text|text"
            )
        self.routes = [route for choice in self.choices for route in _routes(choice)]
        self._templates = {each: _template(each) for each in self.choices if _SLOT.search(each)}
        steps = (step for route in self.routes for step in route[1:])
        self._has_each = bool(self._templates) or any(map(takes_items, steps))

    @property
    def keys(self) -> list[str]:
        """The top-level members that `pick` needs."""
        slots = (slot for template in self._templates.values() for slot in template.slots)
        return [*(route[0] for route in self.routes), *(key for s in slots for key in s.keys)]

    @property
    def needs_kafka(self) -> bool:
        """A file's row has a value, but no key and no headers."""
        return all(map(is_record_part, self.choices)) and self.choices != [VALUE]

    def pick(self, columns: Columns) -> Sequence[Any]:
        """Each row's first choice that holds something; failing that "", None or MISSING."""
        found = list(self._found(columns))
        picked, *others = list(filter(has_any, found)) or found[:1]
        for other in others:
            picked = [
                first if second is MISSING or first not in (MISSING, None, "") else second
                for first, second in zip(picked, other, strict=True)
            ]
        return picked

    def pick_one(self, columns: Columns) -> Sequence[Any]:
        """As `pick`, but where a `*` finds a single item, that is the value."""
        picked = self.pick(columns)
        return list(map(sole, picked)) if self._has_each else picked

    def each(self, row: Columns) -> Sequence[Any]:
        """Of a single row: a value for each item that a `*` finds, in a template too."""
        for route in self.routes:
            values = _spread(_follow(route, row)[0])
            if not values and (template := self._templates.get(route[0])):
                values = template.each(row)
            if values:
                return values
        return []

    def _found(self, columns: Columns) -> Iterator[Sequence[Any]]:
        for route in self.routes:
            yield _follow(route, columns)
            if template := self._templates.get(route[0]):
                yield template.fill(columns)


class _Template:
    def __init__(self, written: str) -> None:
        parts = _SLOT.split(written)
        terms = [_REQUIRED.split(slot) for slot in parts[1::2]]
        self.slots = [FieldPath(term[0]) for term in terms]
        self._required = ["".join(term[1:]) for term in terms]
        self._form = "%s".join(part.replace("%", "%%") for part in parts[::2])

    def fill(self, columns: Columns) -> Sequence[Any]:
        """MISSING where any slot holds nothing."""
        texts = []
        for slot, required in zip(self.slots, self._required, strict=True):
            cells = slot.pick(columns)
            texts.append(_texts(cells, required) if has_any(cells) else [])
            if not any(texts[-1]):  # as is usual, and then the other slots cost nothing
                return [MISSING] * len(cells)
        return [self._form % each if all(each) else MISSING for each in zip(*texts, strict=True)]

    def each(self, row: Columns) -> Sequence[Any]:
        cells = (_spread(slot.pick(row)[0]) for slot in self.slots)
        texts = map(_texts, cells, self._required)
        return [self._form % each for each in product(*texts) if all(each)]


class _Lookup:
    def __init__(self, array: str, member: str, wanted: str) -> None:
        self.slots, self._member = [FieldPath(array), FieldPath(wanted)], member

    def fill(self, columns: Columns) -> Sequence[Any]:
        arrays, wanted = (slot.pick_one(columns) for slot in self.slots)
        return [
            follow(array, [f"[{self._member}={value}]"]) if type(value) is str else MISSING
            for array, value in zip(arrays, wanted, strict=True)
        ]

    def each(self, row: Columns) -> Sequence[Any]:
        return _spread(self.fill(row)[0])


def _template(written: str) -> _Template | _Lookup:
    lookup = _LOOKUP.fullmatch(written)
    return _Lookup(*lookup.groups()) if lookup else _Template(written)


def _texts(cells: Sequence[Any], required: str) -> list[str]:
    texts = [cell if type(cell) is str else _spelled(cell) for cell in cells]
    return [text if text == required else "" for text in texts] if required else texts


def _spelled(value: Any) -> str:
    if value is None or value is MISSING:
        return ""
    if type(value) is Items:
        return "\n".join(map(_spelled, value))
    return (styled(value) if is_array(value) else as_label(value)) or ""


def _spread(value: Any) -> Sequence[Any]:
    return list(value) if type(value) is Items else [value] * (value not in (MISSING, None, ""))


def has_any(column: Sequence[Any]) -> bool:
    # The first decides for an ordinary field, whose every value a count would have to compare.
    return bool(column) and (column[0] is not MISSING or column.count(MISSING) < len(column))


def _routes(choice: str) -> Iterator[list[str]]:
    # Flattened exports have the dots in their names, so the whole is tried as one name first.
    yield [choice]
    if "." in choice and choice != WHOLE and not is_record_part(choice):
        yield choice.split(".")


def _follow(route: list[str], columns: Columns) -> Sequence[Any]:
    values = columns[route[0]]
    for at, step in enumerate(route[1:], 1):
        if not has_any(values):
            break
        if takes_items(step):
            return [value if value is MISSING else follow(value, route[at:]) for value in values]
        if isinstance(values, Objects):
            values = values.member(step)
            continue
        values = [
            value.get(step, MISSING)
            if type(value) is dict
            else (value if value is MISSING else step_into(value, step))
            for value in values
        ]
    return values
