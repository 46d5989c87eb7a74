"""Makes a command's flags from the settings classes, so that each setting is declared once."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from stream_dedup.settings.load import Sources, is_list
from stream_dedup.settings.section import Purpose, Section, choices_of, key_of, settings_of

Command = Callable[..., Any]


class _Setting(click.Option):
    def __init__(self, *names: Any, purpose: Purpose, **details: Any) -> None:
        super().__init__(*names, **details)
        self.purpose = purpose


class GroupedCommand(click.Command):
    """Its help has its own options, and then the settings by their purpose."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Options", *Purpose)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                groups[getattr(option, "purpose", "Options")].append(record)
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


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
                cls=_Setting,
                purpose=meta.extra["purpose"],
                default=None,
                multiple=is_list(annotation),
                type=click.Choice(choices) if choices else None,
                metavar=meta.extra["metavar"],
                help=meta.description + (f"  [default: {shown}]" if shown else ""),
            )
        )
    return options
