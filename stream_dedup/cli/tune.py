"""`stream-dedup tune`: the detection curve, and the bands that suit a threshold."""

from dataclasses import asdict
from typing import Any

import click
from rich.table import Table

from stream_dedup.analysis.tune import Plan, anchor_keys, current, recommended
from stream_dedup.cli import terminal
from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.settings.config import Config
from stream_dedup.settings.load import Sources
from stream_dedup.settings.matching import MOST_KEYS, resolve
from stream_dedup.sketch.curve import CHANCE_AT_THRESHOLD, KEY_BUDGET

_RESEMBLANCES = [step / 20 for step in range(1, 21)]
_BAR_WIDTH = 20


@click.command("tune", cls=GroupedCommand)
@click.option(
    "--recall",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=CHANCE_AT_THRESHOLD,
    show_default=True,
    help="The share of pairs right at the threshold that must be found.",
)
@click.option(
    "--most-keys",
    type=click.IntRange(1, MOST_KEYS),
    default=KEY_BUDGET,
    show_default=True,
    help="The most keys a message that the bands may make.",
)
@terminal.as_json
@with_settings(Config)
def command(sources: Sources, recall: float, most_keys: int, as_json: bool) -> None:
    """Plot the chance of finding a pair, and recommend k, s and m.

    \b
    Examples:
      stream-dedup tune --threshold 0.8
      stream-dedup tune --threshold 0.5 --recall 0.99 --most-keys 64
      stream-dedup tune --preset altavista
    """
    config = sources.section(Config)
    recipe, rule = resolve(config)
    threshold = rule.threshold
    plans = {
        "current": current(recipe, config.keeps_text),
        "recommended": recommended(recipe, threshold, recall, most_keys, config.keeps_text),
    }
    if as_json:
        described = {name: _document(plan, threshold) for name, plan in plans.items()}
        terminal.print_json({"threshold": threshold, **described})
        return
    best = plans["recommended"]
    is_set = best == plans["current"]
    if is_set:
        del plans["recommended"]
    terminal.show(_curves(plans, threshold), "", _costs(plans, threshold, config.keeps_text), "")
    if anchor_keys(recipe):
        terminal.show("Keys from a text's passages find more than the curves show.")
    flags = f"--threshold {threshold:g} --k {best.k} --s {best.s} --m {best.m}"
    terminal.show(f"Recommended{', and in use already' if is_set else ''}: {flags}")


terminal.without(command, "containment", "distinct_numbers", "window", "scope", "seed")
terminal.without(command, "shingle", "modulus", "known", "memory", "max_state_size")
terminal.without(command, "mask", "window_from", "against", "count", "allow", "min_words")


def _document(plan: Plan, threshold: float) -> dict[str, Any]:
    curve = [{"resemblance": p, "chance": plan.chance(p)} for p in _RESEMBLANCES]
    return asdict(plan) | {"chance_at_threshold": plan.chance(threshold), "curve": curve}


def _curves(plans: dict[str, Plan], threshold: float) -> Table:
    table = terminal.table(">resemblance", *(part for name in plans for part in (">found", name)))
    for resemblance in sorted({*_RESEMBLANCES, threshold}):
        cells = [f"{'> ' if resemblance == threshold else ''}{resemblance:.3f}"]
        for chance in (plan.chance(resemblance) for plan in plans.values()):
            cells += [f"{chance:.4f}", "#" * round(chance * _BAR_WIDTH)]
        table.add_row(*cells, style="bold" if resemblance == threshold else None)
    return table


def _costs(plans: dict[str, Plan], threshold: float, keeps_text: bool) -> Table:
    table = terminal.table("", *(">" + name for name in plans))
    columns = [
        {
            "k, s, m": f"{plan.k}, {plan.s}, {plan.m}",
            "found at the threshold": f"{plan.chance(threshold):.1%}",
            "half are found at": f"{plan.resemblance_at(0.5):.2f}",
            "99% are found at": f"{plan.resemblance_at(0.99):.2f}",
            "samples a message": str(plan.samples),
            "keys a message": str(plan.keys),
            "index bytes an original": f"{plan.index_bytes:,}",
            "all bytes, at most": f"{plan.most_bytes:,} + id" + " + text" * keeps_text,
        }
        for plan in plans.values()
    ]
    for name in columns[0]:
        table.add_row(name, *(column[name] for column in columns))
    return table
