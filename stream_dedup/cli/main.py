"""The `stream-dedup` command."""

import importlib
import os
import sys
from typing import Any

import click

from stream_dedup.errors import DedupError
from stream_dedup.formats.causes import printable
from stream_dedup.version import VERSION

# Each is the `command` of the module of that name, imported on use so that start-up stays quick.
COMMANDS = ("run", "check", "tag", "demo", "compare", "tune", "eval", "clusters", "state")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"stream_dedup.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            # click would quote it, and after `-X sasl.password` without "=" it is the password.
            if error.message.startswith("Got unexpected extra") and {"-X", "--client"} & {
                *sys.argv
            }:
                message = "Got an unexpected argument. Write each -X as key=value."
                raise click.UsageError(message, error.ctx) from None
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="stream-dedup")
def cli() -> None:
    """Tag the near duplicates in a Kafka topic or a file.

    \b
    Examples:
      stream-dedup demo
      stream-dedup tag posts.jsonl > tagged.jsonl
      stream-dedup check --config dedup.toml
      stream-dedup run -b localhost:9092 --input-topic posts --output-topic tagged
    """


def main() -> None:
    # Nothing here multiplies matrices, and starting NumPy's thread pool takes time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        cli(prog_name="stream-dedup")
    except DedupError as error:
        click.echo(f"error: {printable(str(error))}", err=True)
        sys.exit(error.exit_code)
