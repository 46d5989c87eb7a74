"""What the tools share in printing. Users' text is never read as markup or as control codes."""

import json
import sys
from datetime import datetime, timedelta
from typing import Any

import click
from msgspec.structs import replace
from rich.console import Console, RenderableType
from rich.table import Column, Table

from stream_dedup.files.judged import InvalidRow, JudgedRow
from stream_dedup.formats.causes import printable
from stream_dedup.settings.config import Config
from stream_dedup.settings.load import Sources

_MOST_REPORTED = 20  # a wrong setting fails every row
_WIDTH_OF_A_PIPE = 120

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON for programs.")
input_files = click.argument(
    "files", metavar="[FILE]...", nargs=-1, type=click.Path(True, dir_okay=False, allow_dash=True)
)
NOT_FOR_STUDY = (
    "value_format",
    "schema_registry",
    "registry_property",
    "output_format",
    "count",
    "allow",
    "known",
)


def show(*parts: RenderableType, style: str | None = None) -> None:
    """Tables fit the terminal. Other lines stay whole, so that an id in one can be copied."""
    width = None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        for part in parts:
            console.print(part, style=style, soft_wrap=isinstance(part, str))
    lines = "\n".join(line.rstrip() for line in captured.get().splitlines())
    click.echo(lines.encode(console.encoding, "backslashreplace").decode(console.encoding))


def table(*headers: str) -> Table:
    """A header that starts with > marks a column of numbers."""
    columns = (
        Column(name.lstrip(">"), justify="right" if name[:1] == ">" else "left", overflow="fold")
        for name in headers
    )
    return Table(*columns, box=None, pad_edge=False, show_header=any(headers))


def shown(content: Any, most: int = 400) -> str:
    """On one line, and cut to a length."""
    text = (
        content
        if isinstance(content, str)
        else json.dumps(content, default=repr, ensure_ascii=False)
    )
    line = printable(" ".join(text[: 2 * most].split()))
    return line[: most - 1] + "…" if len(line) > most or len(text) > 2 * most else line


def shown_time(time_ms: int | None) -> str:
    if time_ms is None:
        return "-"
    try:
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=time_ms)
    except OverflowError:
        return f"{time_ms} ms"
    return moment.isoformat(timespec="seconds") + "Z"


def row_document(row: JudgedRow) -> dict[str, Any]:
    place = {"id": row.id, "file": row.file, "line": row.line, "time_ms": row.time_ms}
    verdict = {"reason": row.verdict.reason, "similarity": row.verdict.similarity}
    return place | verdict | similar_to_member(row)


def similar_to_member(row: JudgedRow) -> dict[str, Any]:
    return {} if row.verdict.similar_to is None else {"similar_to": row.verdict.similar_to}


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, default=repr))


def note(message: str) -> None:
    click.echo(message, err=True)


def report(invalid: list[InvalidRow]) -> None:
    for row in invalid[:_MOST_REPORTED]:
        note(f"{row.file}: line {row.line}: {row.cause}")
    if invalid:
        note(f"{len(invalid):,} invalid row(s) were left out")


def finish(invalid: list[InvalidRow]) -> None:
    """Names the rows that could not be read, and exits with 1 if there are any."""
    report(invalid)
    if invalid:
        sys.exit(1)


def config_to_study(sources: Sources) -> Config:
    """Copies and no others are duplicates, whatever a file of settings allows or lists."""
    return replace(sources.section(Config), count=False, allow=1, known=())


def without(command: click.Command, *names: str) -> None:
    """Takes away the flags of settings that mean nothing to this command."""
    command.params = [option for option in command.params if option.name not in names]
