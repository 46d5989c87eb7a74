"""`stream-dedup eval`: precision and recall on a labelled file."""

from typing import Any

import click
from msgspec.structs import asdict
from rich.table import Table

from stream_dedup.analysis.evaluate import Pair, Score, score, worst
from stream_dedup.analysis.stories import StoryScore, score_stories
from stream_dedup.cli import terminal
from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.cli.terminal import shown
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.files.rows import STDIN, RowReader
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging

_SHARES = ["precision", "recall", "near_recall", "f1"]
_STORY_SHARES = ["precision", "recall", "f1", "strayed", "cards"]
_SWEEP, _STORY_SWEEP = "0.3,0.4,0.5,0.6,0.7,0.8,0.9", "0.1,0.2,0.3,0.4,0.5,0.6"
AnyScore = Score | StoryScore
_LONGEST_TEXT = 240
Errors = list[tuple[float, Pair]]


@click.command("eval", cls=GroupedCommand)
@terminal.input_files
@click.option(
    "--label-field",
    metavar="PATH",
    default="cluster",
    show_default=True,
    help="Rows with the same value here are true copies, or with --stories one event.",
)
@click.option(
    "--sweep",
    metavar="T,T,...",
    help=f"More thresholds to score. '' is none.  [default: {_SWEEP}, "
    f"or with --stories {_STORY_SWEEP}]",
)
@click.option(
    "--errors",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="How many of the worst errors of each kind to list.",
)
@terminal.as_json
@with_settings(Config, Fields, Tagging)
def command(
    sources: Sources,
    files: tuple[str, ...],
    label_field: str,
    sweep: str | None,
    errors: int,
    as_json: bool,
) -> None:
    """Score the settings on a labelled file, over a sweep of thresholds.

    With --stories it scores the stories, and sweeps --story-threshold.

    \b
    Examples:
      stream-dedup eval labelled.jsonl
      stream-dedup eval --preset article --label-field story --sweep 0.4,0.5,0.6 news.csv
      stream-dedup eval --stories --label-field event headlines.jsonl
    """
    config = terminal.config_to_study(sources)
    swept, usual = ("story_threshold", _STORY_SWEEP) if config.stories else ("threshold", _SWEEP)
    thresholds = _thresholds(usual if sweep is None else sweep)
    settings: dict[str, Any] = asdict(config)
    others = {each: Config(**{**settings, swept: each}) for each in thresholds}
    measure = score_stories if config.stories else score
    extra = [label_field, *config.scope_fields]
    fields, tagging = sources.section(Fields), sources.section(Tagging)
    batches = list(RowReader(config, fields, tagging, extra, terminal.note).read(files or [STDIN]))
    chosen: AnyScore = measure(batches, config, label_field)
    if not chosen.rows:
        terminal.report(chosen.invalid)
        raise InputError("there are no rows to score")
    others.pop(chosen.threshold, None)
    scores: list[AnyScore] = [measure(batches, other, label_field) for other in others.values()]
    scores = sorted([chosen, *scores], key=lambda each: each.threshold)
    wrong = worst(chosen.wrong, config, label_field, errors, closest_first=False)
    missed = worst(chosen.missed, config, label_field, errors, closest_first=True)
    if as_json:
        listed = {"worst_wrong": _documents(wrong), "worst_missed": _documents(missed)}
        terminal.print_json(_figures(chosen) | {"sweep": list(map(_figures, scores))} | listed)
    else:
        _print(chosen, scores, wrong, missed)
    terminal.finish(chosen.invalid)


terminal.without(command, *terminal.NOT_FOR_STUDY)


def _thresholds(sweep: str) -> list[float]:
    try:
        return sorted({float(part) for part in sweep.split(",") if part.strip()})
    except ValueError:
        raise SettingsError(f"--sweep takes numbers such as 0.5,0.7, not {sweep!r}") from None


def _figures(result: AnyScore) -> dict[str, Any]:
    if isinstance(result, StoryScore):
        counts = {"rows": result.rows, "events": result.events, "stories": result.stories}
        shares = {name: getattr(result, name) for name in _STORY_SHARES}
        return {"story_threshold": result.threshold} | counts | shares
    names = ("threshold", "rows", "repeats", "flagged", "right", *_SHARES)
    errors = {"wrong": len(result.wrong), "missed": len(result.missed)}
    changed = {"changed": result.changed, "changed_repeats": result.changed_repeats}
    return {name: getattr(result, name) for name in names} | errors | changed


def _documents(errors: Errors) -> list[dict[str, Any]]:
    return [
        {
            "jaccard": resemblance,
            "earlier": terminal.row_document(earlier) | {"content": earlier.content},
            "later": terminal.row_document(later) | {"content": later.content},
        }
        for resemblance, (earlier, later) in errors
    ]


def _print(chosen: AnyScore, scores: list[AnyScore], wrong: Errors, missed: Errors) -> None:
    if isinstance(chosen, StoryScore):
        terminal.show(f"{chosen.rows:,} labelled rows, about {chosen.events:,} events", "")
        names, counts, verb = _STORY_SHARES, ["stories"], "grouped"
    else:
        terminal.show(
            f"{chosen.rows:,} rows, of which {chosen.repeats:,} repeat an earlier label", ""
        )
        names, counts, verb = _SHARES, ["wrong", "missed"], "flagged"
    headers = (
        each.replace("_", " ").replace("f1", "F1") for each in ("threshold", *names, *counts)
    )
    table = terminal.table(*(">" + header for header in headers), "")
    best = max(scores, key=lambda each: (each.f1 or 0, each is chosen))
    can_rank = len(scores) > 1 and bool(best.f1)
    for each in scores:
        figures = _figures(each)
        shares = map(figures.get, names)
        marks = ["in use"] * (each is chosen) + ["best F1"] * (each is best and can_rank)
        table.add_row(
            f"{each.threshold:g}",
            *("-" if share is None else f"{share:.4f}" for share in shares),
            *(f"{figures[name]:,}" for name in counts),
            ", ".join(marks),
            style="bold" if each is chosen else None,
        )
    terminal.show(table)
    if isinstance(chosen, Score) and chosen.changed:
        terminal.show(
            f"\n{chosen.changed:,} row(s) were let through as changed, "
            f"of which {chosen.changed_repeats:,} repeat an earlier label"
        )
    titles = (f"Wrongly {verb}, the least alike first", "Missed, the most alike first")
    for title, errors in zip(titles, (wrong, missed), strict=True):
        if errors:
            terminal.show(f"\n{title}", style="bold")
            terminal.show(_errors(errors))


def _errors(errors: Errors) -> Table:
    table = terminal.table(">resemblance", "verdict", ">line", "id", "content")
    for resemblance, (earlier, later) in errors:
        for measure, row in ((f"{resemblance:.3f}", earlier), ("", later)):
            content = shown(row.content, _LONGEST_TEXT)
            table.add_row(measure, row.verdict.reason, str(row.line), shown(row.id, 24), content)
    return table
