"""`stream-dedup clusters`: a file's rows under their originals, or in their stories."""

from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from stream_dedup.analysis.clusters import Cluster, cluster
from stream_dedup.cli import terminal
from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.cli.terminal import row_document, shown, shown_time
from stream_dedup.engine.groups.summaries import Member
from stream_dedup.errors import InputError
from stream_dedup.files.judged import JudgedRow, judge_files
from stream_dedup.files.rows import STDIN
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.shown import membership
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging
from stream_dedup.sketch.columns import utf8

_ROWS_FOR_PEOPLE = 20
_NAMES_SHOWN = 5
_LONGEST_ID = 200
_LONGEST_TEXT = 160


@click.command("clusters", cls=GroupedCommand)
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

    With --stories it prints a digest: each story's lead, its size and its sources. With --json,
    each line is a cluster.

    \b
    Examples:
      stream-dedup clusters --time-field created_at posts.jsonl
      stream-dedup clusters --stories --author-field publisher --prefer Reuters headlines.jsonl
      stream-dedup clusters --preset html --id-field url --id https://example.org/old crawl.jsonl
    """
    config, fields = terminal.config_to_study(sources), sources.section(Fields)
    tagging, extra = sources.section(Tagging), config.scope_fields
    fields.require_authors(config.prefer)
    judged = replace(config, keep_copies=False, prefer=())  # every row is kept here anyway
    rows = judge_files(files or [STDIN], judged, fields, tagging, extra=extra, notify=terminal.note)
    clusters, invalid = cluster(rows, config)
    top = top or (None if as_json else _ROWS_FOR_PEOPLE)
    if wanted is None:
        size = partial(_size, config)
        large = sorted(
            (each for each in clusters if size(each) >= min_size), key=size, reverse=True
        )
        if as_json:
            for each in large[:top]:
                listed = {"rows": list(map(row_document, each.rows))}
                terminal.print_json(_document(each) | _membership(each, config) | listed)
        elif config.has_members:
            _print_digest(large, top, sum(map(size, clusters)), config)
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


def _size(config: Config, group: Cluster) -> int:
    if config.has_members:
        return len(group.live) if group.members(config) else 0
    return len(group.rows)


def _membership(group: Cluster, config: Config) -> dict[str, Any]:
    if not config.has_members:
        return {}
    members = [Member(row.id, utf8(row.author)) for row in group.members(config)]
    id, sources = group.original.verdict.story or group.original.id, group.sources.most_common()
    return {"id": id, **membership(len(group.live), members), "sources": dict(sources)}


def _print_digest(groups: list[Cluster], top: int | None, messages: int, config: Config) -> None:
    held = sum(len(each.live) for each in groups)
    kind = ("Stories" if config.stories else "Groups") + f": {len(groups):,}"
    rest = f"; here are the {top} largest" if top and top < len(groups) else ""
    terminal.show(f"{kind}, with {held:,} of {messages:,} messages{rest}")
    for group in groups[:top]:
        lead, sources, (first_ms, last_ms) = group.members(config)[0], group.sources, group.span_ms
        span = "" if first_ms is None else f", {shown_time(first_ms)} to {shown_time(last_ms)}"
        by = f" from {shown(lead.author, _LONGEST_ID)}" if lead.author else ""
        terminal.show("\n" + shown(lead.content, _LONGEST_TEXT), style="bold")
        terminal.show(
            f"  {shown(lead.id, _LONGEST_ID)}{by} leads {len(group.live):,} message(s){span}"
        )
        if others := [name for name, _ in sources.most_common() if name != lead.author]:
            terminal.show(f"  also from {_some(others)}")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(shown(name, _LONGEST_ID) for name in names[:_NAMES_SHOWN]) + more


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
        _print_heading(each)
        if ids := [row.id for row in each.rows[1:]]:
            terminal.show(f"  copies: {_some(ids)}")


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
