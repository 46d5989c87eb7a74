"""Writes rows as CSV whose cells a spreadsheet takes as text, never as formulas."""

import csv
import io
import re
from typing import Any

from msgspec.structs import astuple

from stream_dedup.engine.verdict import Verdict, Verdicts
from stream_dedup.files.json_writer import invalid_verdict
from stream_dedup.files.rows import Rows
from stream_dedup.formats.documents import LENIENT
from stream_dedup.formats.splice import MEMBER, encode, join_members, members_of

_VERDICT_COLUMNS = [f"{MEMBER}.{name}" for name in Verdict.__struct_fields__]
# What has no column, as JSON: members that the first row lacked, or an invalid row's details.
_OTHER = f"{MEMBER}.other"
# The first valid row gives the columns. Invalid ones wait for it, up to this many bytes.
_MOST_HELD = 2**24

_FORMULA = re.compile(r"[\t\r\n]|[\s\x00]*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
# A spreadsheet would round these past 15 digits, or drop their zeros.
_FRAGILE_DIGITS = re.compile(r"-?[0-9]{16,}|0[0-9]+")


def as_text_cell(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run or alter."""
    is_formula = _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula or _FRAGILE_DIGITS.fullmatch(text) else text


class CsvWriter:
    def __init__(self, drop_duplicates: bool) -> None:
        self._drop_duplicates = drop_duplicates
        self._columns: list[str] | None = None
        self._held: list[tuple[dict[str, bytes], tuple[Any, ...]]] = []
        self._held_bytes = 0
        self._buffer = io.StringIO()
        # All quoted, so that a cell stays whole where the spreadsheet's delimiter is ; or a tab.
        self._writer = csv.writer(self._buffer, quoting=csv.QUOTE_ALL)

    def render(self, rows: Rows, verdicts: Verdicts) -> bytes:
        judged = iter(verdicts.to_list())
        for row, document in enumerate(rows.chunk.documents):
            if row in rows.chunk.errors:
                self._add_invalid(invalid_verdict(rows, row))
                continue
            verdict, members = next(judged), members_of(document)
            for name in (MEMBER, *_VERDICT_COLUMNS):
                members.pop(name, None)
            if members.get(_OTHER) == b'""':
                del members[_OTHER]
            if self._columns is None:
                self._start([name for name in members if name != _OTHER])
            if not (verdict.is_duplicate and self._drop_duplicates):
                values = [_cell(members.pop(name, b"null")) for name in self._columns or ()]
                self._write(values, astuple(verdict), members)
        return self._take()

    def finish(self) -> bytes:
        if self._columns is None:
            self._start([])
        return self._take()

    def _add_invalid(self, verdict: dict[str, Any]) -> None:
        cells = tuple(verdict.pop(name) for name in Verdict.__struct_fields__)
        details = {name: encode(value) for name, value in verdict.items()}
        if self._columns is not None:
            return self._write([""] * len(self._columns), cells, details)
        self._held.append((details, cells))
        self._held_bytes += sum(map(len, details.values()))
        if self._held_bytes > _MOST_HELD:
            self._start([])

    def _start(self, columns: list[str]) -> None:
        self._columns = columns
        self._writer.writerow(map(as_text_cell, [*columns, *_VERDICT_COLUMNS, _OTHER]))
        for details, cells in self._held:
            self._write([""] * len(columns), cells, details)
        self._held.clear()

    def _write(self, values: list[str], verdict: tuple[Any, ...], other: dict[str, bytes]) -> None:
        cells = [*values, *("" if value is None else str(value) for value in verdict)]
        cells.append(join_members(other).decode() if other else "")
        self._writer.writerow(map(as_text_cell, cells))

    def _take(self) -> bytes:
        text = self._buffer.getvalue()
        self._buffer.seek(0)
        self._buffer.truncate()
        return text.encode(errors="backslashreplace")


def _cell(value: bytes) -> str:
    """A string's text, nothing for null, and any other value as it was written."""
    written = value.decode()
    if written.startswith('"'):
        return str(LENIENT.decode(written)) if "\\" in written else written[1:-1]
    return "" if written == "null" else written
