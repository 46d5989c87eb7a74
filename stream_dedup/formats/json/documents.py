"""Decodes chosen members of many JSON objects into columns, and skips the rest."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from operator import attrgetter
from typing import Any

import msgspec

from stream_dedup.errors import InputError
from stream_dedup.formats.causes import MOST_NAMES, NOT_UTF8, kind_of, listed
from stream_dedup.formats.json.large import LARGEST_PARSED, Lazy, value_of
from stream_dedup.formats.json.lenient import LENIENT, REFUSALS, Number
from stream_dedup.formats.json.members import MISSING, members_of
from stream_dedup.formats.json.scanning import flaws
from stream_dedup.sketch.columns import ByteColumn, TextColumn

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

Columns = dict[str, Sequence[Any]]


class DocumentDecoder:
    """`names` gives a key's name in the documents, where that differs."""

    def __init__(self, keys: Iterable[str], names: Mapping[str, str] | None = None) -> None:
        self._names = {key: (names or {}).get(key, key) for key in keys}
        distinct = dict.fromkeys(self._names.values())
        self._slots = {name: f"slot{number}" for number, name in enumerate(distinct)}
        self._record = msgspec.defstruct(
            "Record",
            [(slot, Any, MISSING) for slot in self._slots.values()],
            rename={slot: name for name, slot in self._slots.items()},
            gc=False,
        )
        self._decode = msgspec.json.Decoder(self._record, float_hook=Number).decode
        self._wanted = TextColumn.of(list(self._slots))

    def decode(self, documents: Sequence[bytes], errors: dict[int, str]) -> Columns:
        """Adds to `errors` the rows that fail. They and those already there come out MISSING."""
        columns = None if errors else self.decode_usual(documents)
        return self.decode_any(documents, errors) if columns is None else columns

    def decode_any(self, documents: Sequence[bytes], errors: dict[int, str]) -> Columns:
        """The same, without a try at the short cut."""
        records = self._decode_each(list(documents), errors)
        slots = {key: attrgetter(self._slots[name]) for key, name in self._names.items()}
        return {key: list(map(slot, records)) for key, slot in slots.items()}

    def decode_usual(self, documents: Sequence[bytes]) -> Columns | None:
        """The same, far more quickly. None if any document is invalid or unusual."""
        if (columns := members_of(ByteColumn.of(documents), self._wanted)) is None:
            return None
        by_name = dict(zip(self._slots, columns, strict=True))
        return {key: by_name[name] for key, name in self._names.items()}

    def _decode_each(self, documents: list[bytes], errors: dict[int, str]) -> list[msgspec.Struct]:
        for row, cause in flaws(documents).items():
            errors.setdefault(row, cause)
        if errors:
            documents = [b"{}" if row in errors else each for row, each in enumerate(documents)]
        if max(map(len, documents), default=0) <= LARGEST_PARSED:
            with suppress(*REFUSALS):
                return list(map(self._decode, documents))
        return [self._decode_one(each, row, errors) for row, each in enumerate(documents)]

    def _decode_one(self, document: bytes, row: int, errors: dict[int, str]) -> msgspec.Struct:
        try:
            if len(document) > LARGEST_PARSED:
                members = large_object(document).pick(set(self._slots))
            else:
                try:
                    return self._decode(document)
                except REFUSALS:
                    members = parse_object(document)
        except InputError as error:
            errors[row], members = str(error), {}
        return self._record(*(members.get(name, MISSING) for name in self._slots))


def blanked(columns: Columns, rows: Collection[int], blank: Any = None) -> Columns:
    """Copies, with `blank` in these rows. Every member of a tombstone is None."""
    copies = {key: list(column) for key, column in columns.items()}
    for column, row in product(copies.values(), rows):
        column[row] = blank
    return {**copies}


def large_object(document: bytes) -> Lazy:
    """A document that is within the limits. Raises InputError."""
    value = Lazy.of(document)
    if not value.is_object:
        raise InputError(f"expected a JSON object, found {kind_of(value_of(value.written))}")
    return value


def parse_object(document: bytes) -> dict[str, Any]:
    """The whole of a document that is within the limits, slowly. Raises InputError."""
    try:
        value = LENIENT.decode(document.decode())
    except UnicodeDecodeError:
        raise InputError(NOT_UTF8) from None
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InputError(f"not valid JSON: {problem} at character {error.pos + 1}") from None
    except ValueError:
        raise InputError("a number has too many digits") from None
    if not isinstance(value, dict):
        raise InputError(f"expected a JSON object, found {kind_of(value)}")
    return value


def fields_of(document: bytes) -> str:
    if len(document) <= LARGEST_PARSED:
        return listed(_field_names(parse_object(document)))
    names = (name for name, _ in large_object(document).items())
    return listed(list(islice(names, MOST_NAMES)), unseen=sum(1 for _ in names))


def _field_names(members: dict[str, Any]) -> list[str]:
    """The top-level names, then the paths of nested strings, since the text is likely one."""
    return list(dict.fromkeys([*members, *_string_paths(members, "", levels=3)]))


def _string_paths(members: dict[str, Any], prefix: str, levels: int) -> Iterator[str]:
    for name, value in members.items():
        if isinstance(value, str):
            yield prefix + name
        elif isinstance(value, dict) and levels > 1:
            # Cut, or one long name would be copied for each member under it.
            yield from _string_paths(value, f"{prefix}{name[:40]}.", levels - 1)
