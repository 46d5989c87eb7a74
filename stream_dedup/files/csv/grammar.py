"""The csv module's strict grammar on bytes, for the rows that are too long for that module.

It would hold such a row several times over, at four bytes a character.
"""

import re
from collections.abc import Iterator

# A state is the shortest text that leads to it from the start of a row.
START, BARE, QUOTED, SHUT, ENDED = b"", b"x", b'"', b'""', b"\r"
BROKEN = b'""x'

_INSIDE = rb'[^"]*+(?>""[^"]*+)*+'


class Grammar:
    def __init__(self, delimiter: str, spaced: bool) -> None:
        gap, space = re.escape(delimiter.encode()), b" *+" if spaced else b""
        bare = rb'(?!")[^%s\r\n]*+' % gap
        self._row = re.compile(
            rb'(?>%s(?:"%s"|%s)%s)*+' % (space, _INSIDE, bare, gap)
            + rb'%s(?:(?P<quote>")%s(?P<shut>")?|(?P<bare>%s))' % (space, _INSIDE, bare)
            + rb"(?P<end>[\r\n]*+)"
        )
        self._cell = re.compile(rb'%s(?:"(%s)"|(%s))(%s?)' % (space, _INSIDE, bare, gap))

    def after(self, state: bytes, part: bytes) -> bytes:
        """The state once more of a row has been read. The row may be cut anywhere."""
        if state == QUOTED and b'"' not in part:
            return QUOTED
        if not (row := self._row.fullmatch(state + part)):
            return BROKEN
        if row["end"]:
            return ENDED
        if row["quote"]:
            return SHUT if row["shut"] else QUOTED
        return BARE if row["bare"] else START

    def cells(self, row: bytes) -> Iterator[bytes]:
        """Of a whole row that is not broken."""
        for cell in self._cell.finditer(row):
            yield cell[2] if cell.start(1) < 0 else cell[1].replace(b'""', b'"')
            if not cell[3]:
                return
