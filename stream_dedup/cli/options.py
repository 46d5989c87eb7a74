"""Makes a command's flags from the settings classes, so that each setting is declared once."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from stream_dedup.settings.load import Sources, is_list
from stream_dedup.settings.section import Section, choices_of, key_of, settings_of

Command = Callable[..., Any]


def with_settings(*sections: type[Section]) -> Callable[[Command], Command]:
    """Adds the sections' flags and `--config`. The command gets a `Sources` as first argument."""
    options = [
        click.option("--config", metavar="FILE.toml", help="Read settings from this file."),
        *(option for section in sections for option in _options(section)),
    ]
    names = ["config", *(name for section in sections for name in settings_of(section))]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**arguments: Any) -> Any:
            flags = {name: arguments.pop(name, None) for name in names}
            return command(Sources(flags, os.environ), **arguments)

        decorated: Command = call
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _options(section: type[Section]) -> list[Callable[[Command], Command]]:
    defaults = section()
    options: list[Callable[[Command], Command]] = []
    for name, annotation in settings_of(section).items():
        kind, meta = get_args(annotation)
        if meta.extra["file_only"]:
            continue
        flag, default = "--" + key_of(name).replace("_", "-"), getattr(defaults, name)
        if kind is bool:
            flag += f"/--no-{flag[2:]}"
        shown = " ".join(default) if isinstance(default, tuple) else default
        choices = choices_of(kind)
        options.append(
            click.option(
                *filter(None, (meta.extra["short"], flag)),
                name,
                default=None,
                multiple=is_list(annotation),
                type=click.Choice(choices) if choices else None,
                metavar=meta.extra["metavar"],
                help=meta.description + (f"  [default: {shown}]" if shown else ""),
            )
        )
    return options
