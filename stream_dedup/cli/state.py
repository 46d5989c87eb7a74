"""`stream-dedup state`: looks into a state directory that no process is using."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import wraps
from typing import Any

import click
import msgspec
from msgspec.structs import astuple, replace

from stream_dedup.cli import terminal
from stream_dedup.cli.output import SIGNAL_EXIT, require_output, write_output
from stream_dedup.cli.terminal import shown, shown_time
from stream_dedup.engine.batch import NO_TIME, SCOPE_SEPARATOR
from stream_dedup.errors import (
    DamagedStateError,
    IncompleteStateError,
    InputError,
    SettingsError,
    StateError,
)
from stream_dedup.formats.causes import listed
from stream_dedup.formats.fields.scalars import as_id, spelled
from stream_dedup.formats.shown import message_shown, post_shown
from stream_dedup.process import raise_file_limit
from stream_dedup.settings.config import Config
from stream_dedup.settings.load import Sources
from stream_dedup.settings.output import Output
from stream_dedup.store.audit import audit
from stream_dedup.store.export import Original, live_originals
from stream_dedup.store.inspect import (
    Existing,
    describe,
    erase,
    holdings,
    review_of,
)

_IF_INCOMPLETE = (
    "If a restore was stopped, start `run` to finish it, and check again. If the originals are "
    "still missing, the changelog has lost them, and a rebuild cannot bring them back: their "
    "copies pass as unique until the window has moved on. Only another worker's directory or a "
    "backup may still have them. See that nothing but `run` deletes from the changelog topic, "
    "and that its retention.ms and retention.bytes are -1."
)


@click.group("state")
def command() -> None:
    """Describe, check, export, search or edit a state directory.

    The settings come from the directory itself. Stop the process that uses it first.

    \b
    Examples:
      stream-dedup state info --state-dir seen
      stream-dedup state export --state-dir seen > backup.jsonl
      stream-dedup state forget --state-dir seen 1234
    """


def _with_state(action: Callable[..., None]) -> Callable[..., None]:
    @click.option("--state-dir", metavar="DIR", help="The directory.")
    @click.option("--memory", metavar="SIZE", help="The memory budget.  [default: 1GB]")
    @click.option("--config", metavar="FILE.toml", help="Read those two settings from this file.")
    @wraps(action)
    def call(**arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in ("state_dir", "memory", "config")}
        sources = Sources(flags, os.environ)
        path = sources.section(Output).state_dir
        if not path:
            raise SettingsError("name the directory with --state-dir")
        require_output()
        with closing(Existing(path, sources.section(Config).memory_bytes)) as state:
            action(state, **arguments)

    return call


@command.command()
@terminal.as_json
@_with_state
def info(state: Existing, as_json: bool) -> None:
    """Show the recipe, and how much each task holds.

    \b
    Example:
      stream-dedup state info --state-dir seen --json
    """
    tasks, recipe = {}, state.manifest.recipe
    for task in state.tasks:
        with state.index(task) as index:
            recipe = state.recipe_of(index)
            tasks[task] = describe(index, recipe.version)
    manifest = msgspec.to_builtins(replace(state.manifest, recipe=recipe))
    del manifest["former"]
    if as_json:
        rows = [{"task": task, **msgspec.to_builtins(each)} for task, each in tasks.items()]
        for row in rows:
            del row["recipe"]  # the manifest has it, once for all
        terminal.print_json(manifest | {"tasks": rows})
        return
    about = terminal.table("", "")
    about.add_row("format", str(manifest["format"]))
    about.add_row("store", shown(manifest["store"]))
    for name, value in (manifest["owner"] or {"owner": "tag or the Python API"}).items():
        about.add_row(shown(name), shown(value))
    for name, value in manifest["recipe"].items():
        about.add_row("recipe version" if name == "version" else name, shown(value, 2000))
    table = terminal.table(">task", ">messages", ">originals", ">evicted early", ">bytes", "clock")
    for task, each in tasks.items():
        counts = (task, each.messages, each.originals, each.evicted_early, each.disk_bytes)
        table.add_row(*(f"{count:,}" for count in counts), shown_time(each.event_time_ms))
    terminal.show(about, "", table)
    if state.manifest.owner:
        terminal.show("", "This is one worker's copy. The changelog may be ahead of it.")


@command.command()
@_with_state
def check(state: Existing) -> None:
    """Read everything, and exit with 1 if any of it is damaged or missing.

    \b
    Example:
      stream-dedup state check --state-dir seen
    """
    is_damaged = is_incomplete = False
    if not state.tasks:
        click.echo("nothing to check: no task has been stored here")
    for task in state.tasks:
        try:
            with state.index(task) as index:
                audit(index)
                click.echo(f"task {task}: sound, with {index.originals:,} original(s)")
        except IncompleteStateError as error:
            click.echo(f"task {task}: {error}")
            is_incomplete = True
        except DamagedStateError as error:
            click.echo(f"task {task}: {error}")
            is_damaged = True
    if is_damaged:
        terminal.note(
            "`run` rebuilds a damaged task from its changelog."
            if state.manifest.owner
            else "Restore the directory from a backup, or start afresh with an empty one."
        )
    if is_incomplete:
        terminal.note(_IF_INCOMPLETE)
    if is_damaged or is_incomplete:
        sys.exit(1)


@command.command()
@_with_state
def export(state: Existing) -> None:
    """Write a JSON line for each live original, which `run --preload` reads back.

    \b
    Example:
      stream-dedup state export --state-dir seen > backup.jsonl
    """
    raise_file_limit()
    scope_parts, textless = _scope_parts(state), 0

    def lines() -> Iterator[bytes]:
        nonlocal textless
        for original in live_originals(state, terminal.note):
            textless += original.text is None
            yield _exported(original, scope_parts)

    try:
        write_output(lines())
    except BrokenPipeError:
        sys.exit(SIGNAL_EXIT + signal.SIGPIPE)
    if textless:
        terminal.note(f"{textless:,} original(s) have no text, so --preload cannot bring them back")


def _exported(original: Original, scope_parts: int) -> bytes:
    row: dict[str, Any] = {"id": original.id, "text": original.text}
    links, scope, author, watched = astuple(original.details)
    if original.time_ms != NO_TIME:
        row["time"] = original.time_ms
    if scope:
        row["scope"] = _one_or_all(scope.split(SCOPE_SEPARATOR, scope_parts - 1))
    if watched:
        row["watch"] = _one_or_all(watched.split(SCOPE_SEPARATOR))
    if author:
        row["author"] = _text_of(author)
    if links:
        row["links"] = links
    try:
        return msgspec.json.encode(row) + b"\n"
    except UnicodeEncodeError:  # a lone surrogate, which JSON can only escape
        return json.dumps(row).encode() + b"\n"


def _one_or_all(parts: list[bytes]) -> str | list[str]:
    return list(map(_text_of, parts)) if len(parts) > 1 else _text_of(parts[0])


def _text_of(value: bytes) -> str:
    """Only a Kafka key can be bytes that are no text."""
    try:
        return value.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return spelled(value)


@command.command("look-up")
@click.argument("id")
@click.option(
    "--scope", metavar="VALUE", multiple=True, help="Picks among equal ids. Once for each part."
)
@_with_state
def look_up(state: Existing, id: str, scope: tuple[str, ...]) -> None:
    """Write a message as JSON, with its verdict, its original, the differences and its copies.

    \b
    Example:
      stream-dedup state look-up --state-dir seen 1234
    """
    if state.manifest.division.startswith("--shards"):
        raise StateError("a sharded index answers only while it runs: send GET /v1/messages/ID")
    name, within = as_id(id) or "", SCOPE_SEPARATOR.join(map(os.fsencode, scope)) if scope else None
    found = []
    for task in state.tasks:
        with state.index(task) as index:
            review = review_of(index, state.recipe_of(index))
            if message := review.message(name, within):
                found.append((message, review.all_copies(name, message.scope or within)))
    if not found:
        raise InputError(
            f"this directory has no message with the id {listed([name])}. "
            "It has a duplicate only if that was tagged under --keep-copies"
        )
    message, copies = max(found, key=lambda each: each[0].time_ms or 0)
    written = message_shown(message, _scope_parts(state), with_text=True)
    written |= {"copies": [post_shown(each, with_text=False) for each in copies]} if copies else {}
    click.echo(json.dumps(written, indent=2))


@command.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--author",
    "authors",
    metavar="VALUE",
    multiple=True,
    help="Forget all that is stored of this author.",
)
@_with_state
def forget(state: Existing, ids: tuple[str, ...], authors: tuple[str, ...]) -> None:
    """Forget the messages with these ids or authors, and take their text off the disk.

    Exits with 1 if nothing is stored of one of them, once the others are forgotten.

    \b
    Examples:
      stream-dedup state forget --state-dir seen 1234 5678
      stream-dedup state forget --state-dir seen --author alice
    """
    if not (ids or authors):
        raise click.UsageError("name an id, or an author with --author")
    if state.manifest.owner:
        raise StateError(
            "this directory belongs to `run`, whose changelog would undo the change. Start `run` "
            "with --api-token and send DELETE /v1/originals/ID or /v1/authors/VALUE, or with "
            "--forget-tombstones and --id-field @key and send a tombstone with the message's key"
        )
    names, writers = (
        list(dict.fromkeys(as_id(id) or "" for id in ids)),
        list(dict.fromkeys(authors)),
    )
    asked = [*(("id", name) for name in names), *(("author", name) for name in writers)]
    with state.index(0) as index:
        held = dict(zip(asked, holdings(index, names, writers), strict=True))
        # Also for what has expired or was forgotten before, as the disk may still have its text.
        if state.manifest.store == "text" or any(map(any, held.values())):
            state.upgrade()
            erase(index, names, writers)
    for (kind, name), holding in held.items():
        if any(holding):
            copies = "the kept copy" if kind == "id" else "the kept copies"
            what = f"{holding.originals} original(s)" if holding.originals else copies
            click.echo(f"forgot {what} with the {kind} {shown(name)}")
    if unknown := [name for name in names if not any(held["id", name])]:
        raise InputError(
            f"no original has the id {listed(unknown)}. Duplicates, and originals that have "
            "expired or been forgotten, suppress nothing"
        )
    if unknown := [name for name in writers if not any(held["author", name])]:
        raise InputError(
            f"no message has the author {listed(unknown)}. One has an author only if it was "
            "tagged under --author-field"
        )


def _scope_parts(state: Existing) -> int:
    return len(state.manifest.recipe.scope.split(" and "))
