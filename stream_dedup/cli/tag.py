"""`stream-dedup tag`: the engine on files and pipes."""

import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from types import FrameType

import click
from msgspec.structs import replace

from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.cli.output import SIGNAL_EXIT, require_output, write_output
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.files.json.writer import JsonWriter
from stream_dedup.files.known import read_known
from stream_dedup.files.pipeline import Writer, tag_rows
from stream_dedup.files.report import Report
from stream_dedup.files.rows import STDIN, RowReader, Rows
from stream_dedup.files.verdicts import optional_fields
from stream_dedup.formats.causes import needs_extra, printable
from stream_dedup.process import tune_process
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.output import Output
from stream_dedup.settings.tagging import Tagging
from stream_dedup.store.open import open_engine

_KAFKA_ONLY = ("value_format", "schema_registry", "registry_property")
_GRACE_SECONDS = 2  # for a reader that has stopped reading to take the rows in hand
_PARQUET_GRACE_SECONDS = 20  # a row group and the footer are still to be written


@click.command("tag", cls=GroupedCommand)
@click.argument(
    "files", metavar="[FILE]...", nargs=-1, type=click.Path(True, dir_okay=False, allow_dash=True)
)
@with_settings(Config, Fields, Output, Tagging)
def command(sources: Sources, files: tuple[str, ...]) -> None:
    """Tag the rows of files, or of standard input.

    Reads JSON Lines, JSON arrays, CSV, TSV, Parquet and plain lines, compressed or not. Writes each
    row, in order, with one more member, `dedup`. Exits with 1 if any row was invalid.

    \b
    Examples:
      stream-dedup tag posts.jsonl > tagged.jsonl
      stream-dedup tag --drop-duplicates --state-dir seen today.jsonl.gz
      stream-dedup tag --text-field title --text-field body --output-format csv news.csv
    """
    # Arrow's own allocator keeps tens of megabytes that nothing else can use.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    output, tagging = sources.section(Output), sources.section(Tagging)
    config = sources.section(Config)
    paths = files or (STDIN,)
    report = Report(paths)
    fields = sources.section(Fields)
    fields.require_authors(config.prefer)
    if not output.state_dir:  # nothing could ask for them
        config = replace(config, keep_copies=False, prefer=())
    reader = RowReader(config, fields, tagging, notify=report.note)
    writer = _writer(tagging, output, config, paths, report)
    _check_output(paths)
    known = cache(partial(read_known, config, fields))
    if config.window_from == "last" and not fields.time_field:
        report.note("--window-from has no effect: without --time-field, no window ever ends")
    if STDIN in paths and os.isatty(0):
        report.note("Reading standard input; end it with Ctrl-D.")

    def deliver(rows: Rows, verdicts: Verdicts) -> None:
        write_output(writer.render(rows, verdicts))
        report.add(rows, verdicts)

    grace = _PARQUET_GRACE_SECONDS if tagging.output_format == "parquet" else _GRACE_SECONDS
    tune_process(config.memory_bytes)
    try:
        with (
            closing(report),
            open_engine(config, output.state_dir, known) as engine,
            _signals(grace) as stop,
        ):
            try:
                tag_rows(engine, reader.read(paths), deliver, stop, config.memory_bytes)
            except InputError:
                write_output(writer.finish() if report.rows else ())
                raise
            write_output(writer.finish())
    except BrokenPipeError:
        sys.exit(SIGNAL_EXIT + signal.SIGPIPE)
    sys.exit(1 if report.invalid else 0)


command.params = [option for option in command.params if option.name not in _KAFKA_ONLY]


def _writer(
    tagging: Tagging, output: Output, config: Config, paths: Sequence[str], report: Report
) -> Writer:
    if tagging.output_format == "jsonl":
        return JsonWriter(output.drop_duplicates)
    if tagging.output_format == "csv":
        from stream_dedup.files.csv.writer import CsvWriter

        return CsvWriter(output.drop_duplicates, optional_fields(config))
    if output.state_dir:
        raise SettingsError(
            "--output-format parquet cannot go with --state-dir: Parquet is unreadable until its "
            "end is written, so after a kill the stored rows would hide posts that nobody saw. "
            "Write jsonl or csv"
        )
    if os.isatty(1):
        raise SettingsError("Parquet is not for a terminal: add > tagged.parquet")
    try:
        from stream_dedup.files.parquet.writer import ParquetWriter
    except ImportError:
        raise SettingsError(needs_extra("--output-format parquet", "parquet")) from None
    return ParquetWriter(
        output.drop_duplicates, paths, config.memory_bytes, report.note, optional_fields(config)
    )


def _check_output(paths: Sequence[str]) -> None:
    written = require_output()
    # `tag a.jsonl >> a.jsonl` would read its own rows until the disk is full.
    for path in paths:
        with suppress(OSError):
            read = os.stat(0 if path == STDIN else path)
            if stat.S_ISREG(written.st_mode) and os.path.samestat(read, written):
                raise SettingsError(f"{printable(path)} is both an input and the output")


@contextmanager
def _signals(grace_seconds: int) -> Iterator[threading.Event]:
    """Ctrl-C or TERM sets the event, so that output ends on a whole row. A second one exits."""
    stop, received = threading.Event(), list[int]()

    def handle(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) > 1:
            sys.exit(SIGNAL_EXIT + received[0])
        stop.set()
        signal.alarm(grace_seconds)

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)
    earlier = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield stop
    finally:
        signal.alarm(0)
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if received:
        sys.exit(SIGNAL_EXIT + received[0])
