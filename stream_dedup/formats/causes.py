"""Why a message is refused: its limits, and what users sent, made safe for a log or a header."""

from collections.abc import Collection
from itertools import islice

LARGEST_MESSAGE = 8 * 2**20  # bytes
# Far beyond real messages, and far enough below Python's recursion limit that whether a message
# decodes never depends on who calls.
DEEPEST_NESTING = 256
_LONGEST_QUOTE = 40  # characters; enough to recognise a value, too few to leak a message
MOST_NAMES = 20

TOO_LARGE = "the message is larger than the limit of 8 MiB"
TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST_NESTING} levels"
NOT_UTF8 = "not valid UTF-8"


def printable(text: str) -> str:
    """Escapes control characters, line breaks and lone surrogates."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str) -> str:
    cut = "…" if len(text) > _LONGEST_QUOTE else ""
    return f"'{printable(text[:_LONGEST_QUOTE])}{cut}'"


def listed(names: Collection[str], unseen: int = 0) -> str:
    shown = ", ".join(map(quoted, islice(names, MOST_NAMES))) or "none"
    more = len(names) + unseen - MOST_NAMES
    return shown + (f" and {more} more" if more > 0 else "")


def needs_extra(what: str, extra: str) -> str:
    return f"{what} needs an extra: in the checkout, pip install '.[{extra}]'"


def kind_of(value: object) -> str:
    """The value's type as JSON calls it."""
    kinds = ((bool, "a boolean"), (int | float, "a number"), (str, "a string"), (list, "an array"))
    for kind, name in (*kinds, (dict, "an object"), (type(None), "null")):
        if isinstance(value, kind):
            return name
    return getattr(value, "json_kind", type(value).__name__)  # a `Lazy` knows its own
