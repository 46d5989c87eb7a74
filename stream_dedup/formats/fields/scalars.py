"""What one field's value means as a text, an id, a time or a scope. Each raises InputError."""

import io
import json
import re
from typing import Any

import xxhash

from stream_dedup.engine.batch import LONGEST_ID, NO_TIME, SCOPE_SEPARATOR
from stream_dedup.errors import InputError
from stream_dedup.formats.causes import kind_of
from stream_dedup.formats.fields.steps import Items, is_array, items_of, step_into
from stream_dedup.formats.fields.times import to_epoch_ms
from stream_dedup.formats.json.large import Lazy, parsed
from stream_dedup.formats.json.lenient import Number
from stream_dedup.formats.json.members import MISSING
from stream_dedup.formats.json.scanning import is_utf8

_LARGEST_PARSED = 2**16  # bytes of a watched value; a larger one is compared as it is written
_CONTROL_BYTE = re.compile(rb"[\x00-\x1f]")


def as_text(value: Any) -> str:
    if value is None or value is MISSING:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if type(value) is Items:
        return _lines(value)
    if isinstance(value, str):
        return value
    if is_array(value) and (text := styled(value)) is not None:
        return text
    if type(value) is Lazy and value.is_object:
        raise InputError("an object to compare may have at most 512 KiB")
    if type(value) is dict:
        return _written_out(value)
    raise InputError(f"expected a string, found {kind_of(value)}")


def as_id(value: Any) -> str | None:
    """Also gives the id that a Kafka key stands for. None if the value is absent or empty."""
    if isinstance(value, bool):
        raise InputError("expected a string or a number, found a boolean")
    name = spelled(value)
    if len(name) > LONGEST_ID:
        raise InputError(f"an id may have at most {LONGEST_ID} characters, not {len(name)}")
    # Escaping lone surrogates may lengthen it past the limit.
    escaped = name.encode(errors="backslashreplace").decode()
    return (name if escaped == name else as_id(escaped)) or None


def as_scope(value: Any) -> bytes:
    """The number 7 and the string "7" are one scope, so that CSV and JSON agree."""
    return spelled(value).encode(errors="surrogatepass")


def as_watched(value: Any) -> bytes:
    """A long value, an object or an array becomes a hash. The order of members does not count."""
    if type(value) is Items:
        digest = xxhash.xxh3_128()
        for item in value:
            digest.update(as_watched(item) + SCOPE_SEPARATOR)
        return stand_in(digest.intdigest()).encode()
    if (label := as_label(value)) is not None:
        written = label.encode(errors="surrogatepass")
        if len(written) <= LONGEST_ID:
            return written
    elif type(value) is Lazy and len(value.written) > _LARGEST_PARSED:
        written = bytes(value.written)
    else:
        written = json.dumps(parsed(value), sort_keys=True, default=_written).encode()
    return stand_in_for(written).encode()


def stand_in_for(data: bytes) -> str:
    return stand_in(xxhash.xxh3_128_intdigest(data))


def stand_in(digest: int) -> str:
    """For a value that is too large to keep. As a link it is a media id, compared as it is."""
    return f"hash-{digest % 2**128:032x}"


def _written(value: Any) -> str:
    return bytes(value.written).hex() if type(value) is Lazy else repr(value)


def as_label(value: Any) -> str | None:
    """None for an object or an array. It raises nothing, as no verdict is at stake."""
    try:
        return spelled(value)
    except InputError:
        return None


def as_time(value: Any, unit: str) -> int:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if value is None or value is MISSING or (isinstance(value, str) and not value.strip()):
        return NO_TIME
    return to_epoch_ms(value, unit)


def _lines(items: Items) -> str:
    lines = io.StringIO()  # `join` would hold every item at once
    lines.writelines(f"{as_text(item)}\n" for item in items)
    return lines.getvalue().removesuffix("\n")


def _written_out(value: Any) -> str:
    """Members come in the order of their names. One that is null or empty is as good as absent."""
    if type(value) is list:
        return f"{len(value)} items {', '.join(map(_written_out, value))}"
    if type(value) is not dict:
        return spelled(value)
    members = sorted(item for item in value.items() if item[1] not in (None, ""))
    lines = "".join(f"\n{name} {_written_out(member)}" for name, member in members)
    # With the count on both sides, a record that lacks a member is no excerpt of one that has it.
    return lines and f"{len(members)} members{lines}\nend of {len(members)}"


def styled(runs: Any) -> str | None:
    """Strings, and objects with a `text` for the styled parts, as Telegram writes them.

    None for strings alone, since nothing says whether they are parts of a word or paragraphs.
    """
    text, has_style = io.StringIO(), False
    for run in items_of(runs):
        if not isinstance(run, str):
            run, has_style = step_into(run, "text"), True
        if not isinstance(run, str):
            return None
        text.write(run)
    return text.getvalue() if has_style else None


def spelled(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is MISSING:
        return ""
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, Number):
        return value.written.removesuffix(".0")  # as pandas writes whole numbers beside a null
    if isinstance(value, bytes):
        is_text = is_utf8(value) and not _CONTROL_BYTE.search(value)
        return value.decode() if is_text else f"0x{value.hex()}"
    raise InputError(f"expected a string or a number, found {kind_of(value)}")
