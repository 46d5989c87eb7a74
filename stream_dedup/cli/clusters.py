"""`stream-dedup clusters`: a file's rows under their originals."""

from typing import Any

import click

from stream_dedup.analysis.clusters import Cluster, cluster
from stream_dedup.cli import terminal
from stream_dedup.cli.options import with_settings
from stream_dedup.cli.terminal import row_document, shown, shown_time
from stream_dedup.errors import InputError
from stream_dedup.files.judged import JudgedRow, judge_files
from stream_dedup.files.rows import STDIN
from stream_dedup.formats.causes import quoted
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging

_ROWS_FOR_PEOPLE = 20
_COPIES_SHOWN = 5
_LONGEST_ID = 200
_LONGEST_TEXT = 160


@click.command("clusters")
@terminal.input_files
@click.option("--id", "wanted", metavar="ID", help="Show where else this id's content appeared.")
@click.option(
    "--min-size",
    type=click.IntRange(1),
    default=2,
    show_default=True,
    help="Leave out clusters with fewer rows.",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    help=f"List only this many.  [default: {_ROWS_FOR_PEOPLE}, or all with --json]",
)
@terminal.as_json
@with_settings(Config, Fields, Tagging)
def command(
    sources: Sources,
    files: tuple[str, ...],
    wanted: str | None,
    min_size: int,
    top: int | None,
    as_json: bool,
) -> None:
    """Group a file's rows under their originals, the largest group first.

    With --json, each line is a cluster.

    \b
    Examples:
      stream-dedup clusters --time-field created_at posts.jsonl
      stream-dedup clusters --preset html --id-field url --id https://example.org/old crawl.jsonl
    """
    config, fields = terminal.config_to_study(sources), sources.section(Fields)
    tagging, extra = sources.section(Tagging), config.scope_fields
    rows = judge_files(files or [STDIN], config, fields, tagging, extra=extra, notify=terminal.note)
    clusters, invalid = cluster(rows, config)
    top = top or (None if as_json else _ROWS_FOR_PEOPLE)
    if wanted is None:
        large = [each for each in clusters if len(each.rows) >= min_size]
        large.sort(key=lambda each: -len(each.rows))
        if as_json:
            for each in large[:top]:
                terminal.print_json(_document(each) | {"rows": list(map(row_document, each.rows))})
        else:
            _print_largest(large, top, sum(len(each.rows) for each in clusters))
    elif holding := [each for each in clusters if each.has(wanted)]:
        for each in holding:
            (_write_places if as_json else _print_places)(each, each.elsewhere(wanted), top)
    else:
        terminal.report(invalid)
        raise InputError(f"no valid row has the id {quoted(wanted)}")
    terminal.finish(invalid)


terminal.without(command, *terminal.NOT_FOR_STUDY)


def _document(group: Cluster) -> dict[str, Any]:
    first_ms, last_ms = group.span_ms
    return {
        "original": group.original.id,
        "size": len(group.rows),
        "first_time_ms": first_ms,
        "last_time_ms": last_ms,
        "content": group.original.content,
        **terminal.similar_to_member(group.original),
    }


def _print_largest(clusters: list[Cluster], top: int | None, rows: int) -> None:
    held = sum(len(each.rows) for each in clusters)
    rest = f"; here are the {top} largest" if top and top < len(clusters) else ""
    terminal.show(f"{len(clusters):,} cluster(s) hold {held:,} of {rows:,} rows{rest}")
    for each in clusters[:top]:
        ids = [shown(row.id, _LONGEST_ID) for row in each.rows[1 : 1 + _COPIES_SHOWN]]
        more = len(each.rows) - 1 - len(ids)
        _print_heading(each)
        if ids:
            terminal.show(f"  copies: {', '.join(ids)}" + (f" and {more:,} more" if more else ""))


def _print_heading(group: Cluster) -> None:
    first_ms, last_ms = group.span_ms
    span = "" if first_ms is None else f", {shown_time(first_ms)} to {shown_time(last_ms)}"
    name = shown(group.original.id, _LONGEST_ID)
    terminal.show(f"\n{len(group.rows):,} row(s) under {name}{span}", style="bold")
    terminal.show("  " + shown(group.original.content, _LONGEST_TEXT))
    verdict = group.original.verdict
    if verdict.similar_to is not None:
        terminal.show(f"  {verdict.reason}, similar to {shown(verdict.similar_to, _LONGEST_ID)}")


def _write_places(group: Cluster, others: list[JudgedRow], top: int | None) -> None:
    places = list(map(row_document, others[:top]))
    latest = places[0] if places else None
    terminal.print_json(_document(group) | {"most_recent": latest, "elsewhere": places})


def _print_places(group: Cluster, others: list[JudgedRow], top: int | None) -> None:
    _print_heading(group)
    if not others:
        within = "" if group.original.time_ms is None else " within the --window"
        terminal.show(f"It appeared under no other id{within}.")
        return
    terminal.show(f"Most recently at {shown(others[0].id, _LONGEST_ID)}")
    table = terminal.table("id", "time", "place", "verdict")
    for row in others[:top]:
        place = f"{row.file}:{row.line}"
        table.add_row(
            shown(row.id, _LONGEST_ID), shown_time(row.time_ms), place, row.verdict.reason
        )
    terminal.show(table)
    if len(others) > table.row_count:
        terminal.show(f"and {len(others) - table.row_count:,} more")
