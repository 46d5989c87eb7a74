"""Finds a table's header and delimiter among its first lines."""

import csv
import re
from collections.abc import Collection
from typing import NamedTuple

from stream_dedup.formats.fields.paths import WHOLE

DELIMITERS = ",\t;|"
MOST_TITLE_LINES = 20
_LONGEST_HEADER = 2**16  # characters
_PLAIN_NAME = re.compile(r"[A-Za-z_@][\w.@-]{0,40}")


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    spaced: bool  # a space follows each delimiter


def fold(name: str) -> str:
    """Headers match whatever their case, and `Full Text` is `full_text`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def cells_of(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def as_header(line: str, wanted: Collection[str] | None, delimiters: str) -> Header | None:
    """The line as a header, if it names a wanted column. With None wanted, any line will do."""
    if len(line) > _LONGEST_HEADER:
        return None
    folded = set(map(fold, wanted or ()))
    headers = [
        Header(names, each, line.count(each + " ") >= len(names) - 1 > 0)
        for each in delimiters
        for names in [[cell.strip() for cell in cells_of(line, each)]]
        if wanted is None
        or folded & set(map(fold, names))
        or (WHOLE in folded and sum(map(bool, names)) > 1)  # a title has one cell
    ]
    return max(headers, key=lambda header: len(header.names), default=None)


def looks_like_table(lines: list[str], wanted: Collection[str]) -> bool:
    """Whether a header is followed by rows of its width. "call, text, or write" is no table."""
    for at, line in enumerate(lines):
        header = as_header(line, wanted, DELIMITERS)
        if not header and at == 0:
            # A table without the text column should get an error, not be read as prose.
            header = as_header(line, None, DELIMITERS)
            if header and (header.spaced or not all(map(_PLAIN_NAME.fullmatch, header.names))):
                continue
        if header and len(header.names) > 1:
            widths = [len(cells_of(row, header.delimiter)) for row in lines[at + 1 :]]
            if not widths:
                return at == 0 and not header.spaced
            # A quoted cell may span lines, so a first row that fits is enough after a bare header.
            fitting = widths.count(len(header.names))
            if 2 * fitting > len(widths) or (not header.spaced and widths[0] > 1):
                return True
    return False


def distinct_names(names: list[str]) -> list[str]:
    """Gives unnamed and repeated columns names of their own, so that no cell is lost."""
    distinct: dict[str, None] = {}
    for number, written in enumerate(names, start=1):
        name = written or f"column_{number}"
        while name in distinct:
            name += f"_{number}"
        distinct[name] = None
    return list(distinct)
