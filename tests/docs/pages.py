"""Reads the manual's tables and examples, so that tests can hold them to the code."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def rows(page, *first_headers):
    """Of every table whose header starts with these cells. Each row is a dict by header."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", (DOCS / page).read_text(), re.MULTILINE):
        header, _, *body = map(_cells, table.splitlines())
        if header[: len(first_headers)] == list(first_headers):
            found += [dict(zip(header, cells, strict=True)) for cells in body]
    assert found, f"{page} has no table that starts with {first_headers}"
    return found


def code_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def _cells(line):
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
