"""Writes rows as CSV whose cells a spreadsheet takes as text, never as formulas."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from stream_dedup.engine.verdict import Verdict, Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.files.verdicts import (
    INVALID,
    OTHER,
    REPLACED,
    VERDICT_FIELDS,
    details,
    other_cell,
)
from stream_dedup.formats.json.large import value_of
from stream_dedup.formats.json.splicing import MEMBER, Written, members_of

MOST_COLUMNS = 2**16  # more than a spreadsheet has, or a table that we read
# The first valid row gives the columns. Invalid ones wait for it, up to this many bytes.
_MOST_HELD = 2**24

_EMPTY = b'"",'
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00]*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
# A spreadsheet would round these past 15 digits, or drop their zeros.
_FRAGILE_DIGITS = re.compile(r"-?[0-9]{16,}|0[0-9]+")


def as_text_cell(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run or alter."""
    is_formula = _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula or _FRAGILE_DIGITS.fullmatch(text) else text


class CsvWriter:
    """Quotes every cell, so that it stays whole where the spreadsheet's delimiter is ; or a tab."""

    def __init__(self, drop_duplicates: bool, optional: Sequence[str] = ()) -> None:
        self._fields = [*VERDICT_FIELDS, *optional]
        self._cells_of = attrgetter(*self._fields)
        self._drop_duplicates = drop_duplicates
        self._columns: dict[str, None] | None = None
        self._held: list[bytes] = []  # lines without the cells of the columns
        self._held_bytes = 0

    def render(self, rows: Rows, verdicts: Verdicts) -> Iterator[Written]:
        judged = iter(verdicts.to_list())
        for row, document in enumerate(rows.chunk.documents):
            if row in rows.chunk.errors:
                yield from self._invalid(details(rows, row, {}))
            else:
                yield from self._valid(document, next(judged))

    def finish(self) -> Iterator[Written]:
        return self._start([]) if self._columns is None else iter(())

    def _valid(self, document: bytes, verdict: Verdict) -> Iterator[Written]:
        members = members_of(document)
        if self._columns is None:
            names = (name for name, _ in members.items() if name not in {*REPLACED, OTHER})
            yield from self._start(islice(names, MOST_COLUMNS))
        if verdict.is_duplicate and self._drop_duplicates:
            return
        columns = self._columns or {}
        values = {name: value for name, value in members.items() if name in columns}
        yield b"".join([_cell(values.get(name)) for name in columns])
        if isinstance(members, dict) and len(values) == len(members) and not verdict.similar_to:
            yield from _ending(self._cells_of(verdict), ())
            return
        others = (
            (name, value)
            for name, value in members.items()
            if name not in columns and name not in REPLACED
        )
        yield from _ending(self._cells_of(verdict), other_cell(verdict.similar_to, others))

    def _invalid(self, cause: Iterable[bytes]) -> Iterator[Written]:
        ending = _ending(map(INVALID.get, self._fields), cause)
        if self._columns is not None:
            yield _EMPTY * len(self._columns)
            yield from ending
            return
        self._held.append(b"".join(ending))
        self._held_bytes += len(self._held[-1])
        if self._held_bytes > _MOST_HELD:
            yield from self._start([])

    def _start(self, names: Iterable[str]) -> Iterator[Written]:
        self._columns = dict.fromkeys(names)
        yield from map(_quoted, [*self._columns, *(f"{MEMBER}.{n}" for n in self._fields)])
        yield b'"%s"\r\n' % OTHER.encode()
        for ending in self._held:
            yield _EMPTY * len(self._columns)
            yield ending
        self._held.clear()


def _ending(verdict: Iterable[Any], other: Iterable[Written]) -> Iterator[bytes]:
    yield b"".join([_EMPTY if value is None else _quoted(str(value)) for value in verdict]) + b'"'
    for piece in other:
        yield bytes(piece).replace(b'"', b'""')
    yield b'"\r\n'


def _cell(value: memoryview | None) -> bytes:
    """A string's text, nothing for null, and any other value as it was written."""
    if value is None or value[0] == ord("n"):
        return _EMPTY
    return _quoted(value_of(value) if value[0] == ord('"') else str(value, "utf-8"))


def _quoted(text: str) -> bytes:
    """With the comma after it."""
    return b'"%s",' % as_text_cell(text).encode(errors="backslashreplace").replace(b'"', b'""')
