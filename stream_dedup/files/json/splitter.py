"""Cuts JSON into rows as it comes, without parsing it.

A streaming parser will not do. On a row of 8 MiB of tiny members ijson takes 195 MB, where this
takes 14. It also stops at NaN or a damaged row, and gives no row back as it was written.
"""

import re
from dataclasses import dataclass

from stream_dedup.formats.causes import LARGEST_MESSAGE
from stream_dedup.formats.fields.paths import FieldPath
from stream_dedup.formats.fields.steps import EACH
from stream_dedup.formats.json.lenient import LENIENT
from stream_dedup.formats.json.scanning import Scanner

Route = list[str]  # the steps from a document to an array of rows

# What JavaScript puts before a value: comments, and such as `window.YTD.tweets.part0 =`.
ASSIGNMENT = (
    rb"(?>//.*+\s*+|/\*(?>[^*]|\*(?!/))*+\*/\s*+)*+"
    rb"(?:export\s++default|(?:(?:export\s++)?(?:var|let|const)\s++)?"
    rb"""[A-Za-z_$][\w$]*+(?>\.[\w$]++|\[["'][^]\n]*+\])*+\s*+=)\s*+"""
)
_SCRIPT = re.compile(rb";?\s*+(?:%s)?" % ASSIGNMENT)
_LARGEST_PARENT = 2**12  # bytes
_LONGEST_NAME = 1024  # bytes, with the space after it
_NAME_BACKWARDS = re.compile(rb'\s*+:\s*+("[^"]*+")(?!\\)')
_OPENS, _CLOSES = 1, -1


def routes_of(rows: str | None) -> list[Route]:
    """For the setting. `posts.*` is `posts`, and every choice of `a|b` counts."""
    routes = FieldPath(rows).routes if rows else []
    return [route[:-1] if route[1:][-1:] == [EACH] else route for route in routes]


@dataclass(slots=True)
class _Level:
    """An open array or object whose members matter."""

    routes: list[Route]  # from here, or for an array of rows from each of them
    holds_rows: bool = False
    start: int = 0  # of an object, in what has been taken of the row
    index: int | None = None  # of the current item, in an array on the way to the rows


class Splitter:
    """The rows are the documents, which stand alone or in an array, or those at their `routes`."""

    def __init__(self, routes: list[Route], line: int = 1) -> None:
        # Each with its line and its parent, for the caller to take.
        self.rows: list[tuple[bytes, int, bytes]] = []
        self.line = line
        self.is_lost = False  # a bracket was closed that was not open
        self.has_unwrapped = False
        self._scanner = Scanner()
        self._levels = [_Level(routes, holds_rows=True)]
        self._deepest = 2 + max(map(len, routes)) if routes else 1
        self._is_in_wrapper, self._parent = False, b""
        self._row, self._row_line = bytearray(), line
        self._block, self._start, self._before = b"", 0, b""

    @property
    def is_in_array(self) -> bool:
        return self._is_in_wrapper or any(level.holds_rows for level in self._levels[1:])

    def feed(self, block: bytes) -> None:
        self._block, self._start = block, 0
        marks = self._scanner.scan(block)
        shallow, levels = marks.depths <= self._deepest, self._levels
        for at, step, depth in zip(*(column[shallow].tolist() for column in marks), strict=True):
            if depth - (step == _OPENS) >= len(levels):
                continue
            if step == _OPENS:
                self._open(at)
            elif step == _CLOSES:
                self._close(at, depth)
                if self.is_lost:
                    return
            elif levels[-1].holds_rows:
                self._end_row(at, skipped=1)
            elif levels[-1].index is not None:
                levels[-1].index += 1
        self._take_up_to(len(block))
        self._before = (self._before + block[-_LONGEST_NAME:])[-_LONGEST_NAME:]

    def finish(self) -> None:
        if self._levels[-1].holds_rows or not self._is_in_wrapper:
            self._drop_script()
            self._end_row(self._start)

    def _open(self, at: int) -> None:
        level, is_array = self._levels[-1], self._block[at] == ord("[")
        if len(self._levels) == 1:
            self._take_up_to(at)
            self._drop_script()
            if is_array:
                self._end_row(at, skipped=1)
                self._levels.append(_Level(level.routes, holds_rows=True))
                return
        if level.holds_rows:
            if level.routes and not is_array:
                self._enter(_Level(level.routes), at)
            return
        steps = (self._name_before(at),) if level.index is None else (EACH, str(level.index))
        onward = [route[1:] for route in level.routes if route[0] in steps]
        if is_array and [] in onward:
            self._take_up_to(at)
            is_kept = level.index is None and len(self._row) - level.start <= _LARGEST_PARENT
            self._parent = bytes(self._row[level.start :] + b"[]}") if is_kept else b""
            self._drop_up_to(at + 1)
            self._is_in_wrapper = self.has_unwrapped = True
            self._levels.append(_Level([], holds_rows=True))
        elif onward := list(filter(None, onward)):
            self._enter(_Level(onward, index=0 if is_array else None), at)

    def _enter(self, level: _Level, at: int) -> None:
        self._take_up_to(at)
        level.start = len(self._row)
        self._levels.append(level)

    def _close(self, at: int, depth: int) -> None:
        closed = self._levels.pop() if depth < len(self._levels) - 1 else None
        self.is_lost = depth < 0
        if closed and closed.holds_rows:
            self._end_row(at, skipped=1)
        elif self._levels[-1].holds_rows and closed and self._is_in_wrapper:
            self._drop_up_to(at + 1)
            self._is_in_wrapper, self._parent = False, b""
        elif self._levels[-1].holds_rows:
            self._end_row(at + 1)

    def _name_before(self, at: int) -> str | None:
        text = self._block[max(at - _LONGEST_NAME, 0) : at]
        found = _NAME_BACKWARDS.match((text if at >= _LONGEST_NAME else self._before + text)[::-1])
        try:
            return found and str(LENIENT.decode(found[1][::-1].decode()))
        except ValueError:
            return None

    def _take_up_to(self, end: int) -> None:
        piece, self._start = self._block[self._start : end], end
        self.line += piece.count(b"\n")
        if not self._row:
            piece = piece.lstrip()
            self._row_line = self.line - piece.count(b"\n")
        if len(self._row) <= LARGEST_MESSAGE:
            self._row += piece

    def _drop_up_to(self, end: int) -> None:
        self._take_up_to(end)
        self._row.clear()

    def _drop_script(self) -> None:
        if len(self._levels) == 1 and _SCRIPT.fullmatch(self._row):
            self._row.clear()

    def _end_row(self, end: int, skipped: int = 0) -> None:
        self._take_up_to(end)
        self._start += skipped
        if self._row:
            raw = bytes(self._row)
            raw = raw if len(raw) > LARGEST_MESSAGE else raw.rstrip()
            self.rows.append((raw, self._row_line, self._parent))
            self._row.clear()
