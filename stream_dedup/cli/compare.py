"""`stream-dedup compare`: why two texts do or do not match."""

import os
from pathlib import Path
from typing import Any

import click
import msgspec

from stream_dedup.analysis.compare import IDS, Banding, Comparison, compare
from stream_dedup.cli import terminal
from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.cli.terminal import shown
from stream_dedup.engine.batch import Content
from stream_dedup.engine.verdict import JsonVerdict
from stream_dedup.errors import InputError
from stream_dedup.formats.causes import printable
from stream_dedup.formats.fields.features import FeatureReader
from stream_dedup.formats.fields.links import bounded, reads_anchors
from stream_dedup.formats.fields.markup import read_html
from stream_dedup.formats.fields.paths import VALUE
from stream_dedup.formats.json.documents import parse_object
from stream_dedup.formats.json.scanning import flaws
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.section import settings_of


@click.command("compare", cls=GroupedCommand)
@click.argument("texts", metavar="TEXT TEXT", nargs=2)
@click.option("--files", is_flag=True, help="The two arguments name files to read.")
@terminal.as_json
@with_settings(Config, Fields)
def command(sources: Sources, texts: tuple[str, str], files: bool, as_json: bool) -> None:
    """Show why the second text is, or is not, a duplicate of the first.

    Under settings with `features`, each text is a JSON object. Put -- before texts that start
    with a dash.

    \b
    Examples:
      stream-dedup compare "Dam bursts near the old mill" "RT @a: dam bursts near the old mill!"
      stream-dedup compare --shingle char:2 --json baca vaca
      stream-dedup compare --preset html --files old.html new.html
    """
    config, strip_html = terminal.config_to_study(sources), sources.section(Fields).strip_html
    contents, links, reads_links = [], [], strip_html and reads_anchors(config)
    for name, text in zip(IDS, texts, strict=True):
        try:
            raw = _read(text) if files else os.fsencode(text)
            contents.append(_content(raw, config, strip_html))
            links.append(
                bounded(read_html(raw.decode(errors="replace")).links if reads_links else ())
            )
        except InputError as error:
            raise InputError(f"the {name} text: {error}") from None
    result = compare(contents[0], contents[1], config, links)
    if as_json:
        terminal.print_json(_document(result))
    else:
        _print(result)


terminal.without(command, *(settings_of(Fields).keys() - {"strip_html"}))
terminal.without(command, "window", "scope", "memory", "max_state_size", "store")
terminal.without(command, "window_from", "against", "count", "allow", "known")


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {printable(path)}: {error.strerror}") from None


def _content(raw: bytes, config: Config, strip_html: bool) -> Content:
    if not config.features:
        text = raw.decode(errors="replace")
        return read_html(text).text if strip_html else text
    message: dict[str, Any] = {}
    if config.feature_fields != (VALUE,):
        message = _fields(raw)
    return FeatureReader(config, strip_html).of_message(message | {VALUE: raw})


def _fields(raw: bytes) -> dict[str, Any]:
    try:
        for cause in flaws([raw]).values():
            raise InputError(cause)
        return parse_object(raw)
    except InputError as error:
        raise InputError(f"{error}. Settings with features compare JSON objects") from None


def _document(result: Comparison) -> dict[str, Any]:
    shares, banding, texts = result.overlap, result.banding, result.texts
    changes = [{"kind": each.kind, **each._asdict()} for each in result.changes]
    return {
        "verdict": msgspec.to_builtins(JsonVerdict.of(result.verdict)),
        "explanation": result.explanation,
        "jaccard": shares.resemblance,
        "containment": {
            "first_in_second": shares.first_in_second,
            "second_in_first": shares.second_in_first,
        },
        "sizes": shares._asdict(),
        "estimates": {
            "signature": banding and banding.agreeing / banding.samples,
            "stored": result.stored_estimate,
        },
        "supershingles": banding and banding.supershingles,
        "megashingles": banding and banding.megashingles,
        "chance_found": banding and banding.chance,
        "keys_shared": result.keys_shared,
        "random_bits": banding and banding.random_bits,
        "normalised": texts and texts.normalised,
        "shingles": texts
        and {name: getattr(texts, name) for name in ("shared", "only_first", "only_second")},
        "fields": [
            {"field": name, "jaccard": each.resemblance, **each._asdict()}
            for name, each in result.fields
        ],
        "changes": changes,
        "decoration": [each._asdict() for each in result.decoration],
    } | ({"change": changes[0]} if changes and result.verdict.reason == "changed" else {})


def _print(result: Comparison) -> None:
    table, shares, verdict = terminal.table("", ""), result.overlap, result.verdict
    table.columns[0].style, table.columns[0].no_wrap = "bold", True
    if texts := result.texts:
        for name, text in zip(IDS, texts.normalised, strict=True):
            table.add_row(name, shown(text) or "(nothing)")
        table.add_row()
        parts = ("shared", texts.shared, "green"), ("only first", texts.only_first, "red")
        for name, shingles, style in (*parts, ("only second", texts.only_second, "yellow")):
            table.add_row(f"{name} ({len(shingles):,})", shown(" | ".join(shingles)), style=style)
    for name, each in result.fields:
        sizes = f"{each.shared:g} shared of {each.first:g} and {each.second:g}"
        table.add_row(shown(name), f"{each.resemblance:.3f}  ({sizes})")
    table.add_row()
    table.add_row("resemblance", f"{shares.resemblance:.3f} exactly")
    if banding := result.banding:
        estimate = banding.agreeing / banding.samples
        table.add_row("", f"{estimate:.3f} by the {banding.samples} banded samples")
    if result.stored_estimate is not None:
        table.add_row("", f"{result.stored_estimate:.3f} by what is stored to verify")
    table.add_row("containment", f"{shares.second_in_first:.3f} of the second is in the first")
    table.add_row("", f"{shares.first_in_second:.3f} of the first is in the second")
    if banding:
        table.add_row("supershingles", _supershingles(banding, result.recipe.m))
    if banding and banding.random_bits:
        table.add_row("random bits", f"{banding.random_bits:.2f} a feature a sample")
    table.add_row("index keys", f"{result.keys_shared} shared")
    table.add_row()
    for name, differences in ("changed", result.changes), ("set aside", result.decoration):
        for row, both in enumerate(differences):
            sides = (
                f'"{shown(words)}" in the {id}'
                for id, words in zip(IDS, both, strict=True)
                if words
            )
            table.add_row("" if row else name, ", and ".join(sides))
    similarity = "" if verdict.similarity is None else f", {verdict.similarity:g}"
    table.add_row("verdict", f"{verdict.status} ({verdict.reason}{similarity})", style="bold")
    table.add_row("", shown(result.explanation))
    terminal.show(table)


def _supershingles(banding: Banding, needed: int) -> str:
    marks = "".join("=" if agrees else "." for agrees in banding.supershingles)
    return (
        f"[{marks}] {sum(banding.supershingles)} agree and {needed} must, "
        f"as they do for {banding.chance:.1%} of such pairs"
    )
