"""Cuts texts and scopes to what a row of the page has room for."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

from stream_dedup.engine.batch import LONGEST_ID, SCOPE_SEPARATOR
from stream_dedup.formats.fields.scalars import spelled

LONGEST_COMPARED = 600  # characters, of a text that stands beside another
LONGEST_NAME = 80
_MOST_MARKS = 20
_LEAST_CONTEXT = 20  # characters on either side of a cut
_CUT = " […]"

Marks = Sequence[tuple[int, int]]


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + _CUT


def excerpt(text: str, marks: Marks) -> tuple[str, Marks]:
    """Cuts a long text between its marks, so that a difference at its end is still shown."""
    if len(text) <= LONGEST_COMPARED or not marks:
        return shortened(text, LONGEST_COMPARED), marks
    edges = [0, *chain.from_iterable(marks), len(text)][: 2 * _MOST_MARKS + 2]
    context = max(LONGEST_COMPARED // len(edges), _LEAST_CONTEXT)
    shown, moved = "", []
    for place, (start, end) in enumerate(pairwise(edges)):
        run = _without_middle(text[start:end], context)
        if place % 2:
            moved.append((len(shown), len(shown) + len(run)))
        shown += run
    return shown + _CUT * (edges[-1] < len(text)), moved


def _without_middle(run: str, context: int) -> str:
    if len(run) <= 2 * context + len(_CUT):
        return run
    head, tail = run[:context], run[-context:]
    return f"{head.rpartition(' ')[0] or head}{_CUT} {tail.partition(' ')[2] or tail}"


def scope_labelled(scope: bytes, count: int) -> dict[str, Any]:
    """`count` is that of its parts, or 0 if it is not known. Only the last can hold a separator."""
    written = scope.split(SCOPE_SEPARATOR, count - 1)
    parts = list(map(spelled, written))
    label = shortened(", ".join(parts), LONGEST_NAME) if any(parts) else ""
    is_text = [part.encode() for part in parts] == written  # a key may not be
    is_usable = is_text and len(parts) == count and len(scope) <= LONGEST_ID
    return {"scope": label, "scope_parts": parts if is_usable else None}
