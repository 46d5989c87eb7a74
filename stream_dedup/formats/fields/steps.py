"""Follows a path's steps into a JSON value: a name, an index, or some items of an array.

`*` takes each item, and `[a=b]` those whose member `a` is the string `b`.
`**.a,b` ends a path, and takes the strings of all members of those names, at any depth.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from stream_dedup.formats.json.large import Lazy, value_of
from stream_dedup.formats.json.members import MISSING

EACH, DEEP = "*", "**"
_INDEX = re.compile(r"[0-9]{1,9}")
_FILTER = re.compile(r"\[([^=]+)=(.*)\]", re.DOTALL)


def takes_items(step: str) -> bool:
    return step in (EACH, DEEP) or (step[:1] == "[" and bool(_FILTER.fullmatch(step)))


class Items:
    """What a `*` finds, less what is absent, null or empty. There is at least one.

    They are found anew for each reading, since a large document may have millions.
    """

    json_kind = "an array of several items"

    def __init__(self, array: Any, steps: list[str]) -> None:
        self._array = array
        self._steps = steps

    def __iter__(self) -> Iterator[Any]:
        return filter(_holds_something, _ends(self._array, self._steps))


def follow(value: Any, steps: list[str]) -> Any:
    """Gives Items if a `*` meets an array. In an object, `*` is a name like any other."""
    for at, step in enumerate(steps):
        if (takes_items(step) and is_array(value)) or (step == DEEP and is_object(value)):
            return _gathered(value, steps[at:])
        value = step_into(value, step)
    return value


def sole(value: Any) -> Any:
    """For a field that takes one value. Several stay Items, which its reader then refuses."""
    if type(value) is not Items:
        return value
    first, *more = islice(value, 2)
    return value if more else first


def step_into(value: Any, step: str) -> Any:
    if type(value) is dict:
        return value.get(step, MISSING)
    if value is None:  # such as the `after` of a deleted row: null, which is no mistake
        return None
    if type(value) is list and _INDEX.fullmatch(step) and int(step) < len(value):
        return value[int(step)]
    if type(value) is Lazy and value.is_object:
        return value.pick({step}).get(step, MISSING)
    if type(value) is Lazy and value.is_array and _INDEX.fullmatch(step):
        return value.item(int(step), MISSING)
    return MISSING


def without(value: Any, routes: list[list[str]]) -> Any:
    """An object less the members at these steps. Names match in any case, as a table's do."""
    if type(value) is not dict or not routes:
        return value
    onward = {name: [r[1:] for r in routes if r[0].lower() == name.lower()] for name in value}
    return {name: without(value[name], rest) for name, rest in onward.items() if [] not in rest}


def is_array(value: Any) -> bool:
    return isinstance(value, list | tuple) or (type(value) is Lazy and value.is_array)


def is_object(value: Any) -> bool:
    return type(value) is dict or (type(value) is Lazy and value.is_object)


def items_of(array: Any) -> Iterator[Any]:
    return array.values() if type(array) is Lazy else iter(array)


def _gathered(array: Any, steps: list[str]) -> Any:
    """An empty array is as good as null. One whose items all lack the member may be misnamed."""
    if array == []:
        return None
    are_missing = set()
    for end in _ends(array, steps):
        if _holds_something(end):
            return Items(array, steps)
        are_missing.add(end is MISSING)
    return MISSING if are_missing == {True} else None


def _ends(value: Any, steps: list[str]) -> Iterator[Any]:
    for at, step in enumerate(steps):
        if step == DEEP:
            yield from _strings(value, ",".join(steps[at + 1 :]).split(","), False)
            return
        if takes_items(step) and is_array(value):
            wanted = _FILTER.fullmatch(step)
            for item in items_of(value):
                if not wanted or step_into(item, wanted[1]) == wanted[2]:
                    yield from _ends(item, steps[at + 1 :])
            return
        value = step_into(value, step)
    yield value


def _strings(value: Any, names: list[str], is_wanted: bool) -> Iterator[str]:
    if type(value) is str and is_wanted:
        yield value
    for item in items_of(value) if is_array(value) else ():
        yield from _strings(item, names, is_wanted)
    for name, member in value.items() if is_object(value) else ():
        member = value_of(member) if type(value) is Lazy else member
        yield from _strings(member, names, name in names)


def _holds_something(value: Any) -> bool:
    return bool(value) if isinstance(value, str) else value is not None and value is not MISSING
