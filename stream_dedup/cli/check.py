"""`stream-dedup check`: what `run` would do with these settings, and whether it could."""

import json
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import asdict

from stream_dedup.cli.options import with_settings
from stream_dedup.errors import BrokerError
from stream_dedup.formats.causes import printable
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.check.findings import Finding
from stream_dedup.kafka.check.preflight import Preflight
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.properties import REDACTED, given_properties, redacted
from stream_dedup.kafka.job import Job
from stream_dedup.monitor.logs import start_logging
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import SECTIONS, Sources
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output
from stream_dedup.store.directory import Manifest
from stream_dedup.store.folder import MANIFEST

_SHOWN = (KafkaSettings, Output, Monitoring, Config, Fields)
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("check")
@with_settings(*_SHOWN)
def command(sources: Sources) -> None:
    """Check the settings of `run`, and print the effective ones.

    Given brokers, it also checks the topics, the rights and the newest records. It changes
    nothing, so it is safe beside a running worker.

    \b
    Examples:
      stream-dedup check --config dedup.toml
      stream-dedup check -b localhost:9092 --input-topic posts \\
        --output-topic tagged --text-field body
    """
    start_logging("plain", logging.WARNING)
    for section in SECTIONS:
        sources.section(section)
    config, fields = sources.section(Config), sources.section(Fields)
    kafka, output = sources.section(KafkaSettings), sources.section(Output)
    job = Job(config, fields, output, kafka) if kafka.input_topic or kafka.output_topic else None
    decoder, properties = ValueDecoder(fields, config), given_properties(kafka, os.environ)
    _check_properties(kafka, properties)
    if output.state_dir:
        _check_state(Path(output.state_dir), config)

    for name, value in _effective(sources, properties).items():
        click.echo(printable(f"{name} = {json.dumps(value, ensure_ascii=False)}"))
    click.echo()
    levels = Counter[str]()
    for level, subject, detail in _findings(kafka, properties, decoder, job):
        levels[level] += 1
        click.echo(click.style(f"{level:8}", _COLOURS[level]) + printable(f"{subject}: {detail}"))
    if levels["failed"]:
        click.echo(f"error: {levels['failed']} check(s) failed", err=True)
        sys.exit(1)


def _findings(
    kafka: KafkaSettings, properties: dict[str, str], decoder: ValueDecoder, job: Job | None
) -> Iterator[Finding]:
    yield Finding("ok", "settings", "valid")
    if not properties.get("bootstrap.servers"):
        yield Finding("warning", "brokers", "none given, so nothing is checked on Kafka")
        return
    try:
        preflight = Preflight(kafka, properties)
    except BrokerError as error:
        yield Finding("failed", "brokers", str(error))
        return
    yield preflight.connection
    if job:
        yield from preflight.findings(decoder, job)
    else:
        yield Finding("warning", "topics", "none given, so no rights or records are checked")


def _check_properties(kafka: KafkaSettings, properties: dict[str, str]) -> None:
    """librdkafka judges them as a client is made. Given no brokers, it connects to none."""
    clients = Clients(kafka, properties | {"bootstrap.servers": ""})
    with closing(clients.member()):
        clients.probe_producer()


def _check_state(directory: Path, config: Config) -> None:
    """Without the directory's lock, which a running worker holds."""
    try:
        manifest = msgspec.json.decode((directory / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, ValueError):
        return  # `run` starts it anew, or says why it cannot
    remedy = "another state directory and --group"
    resolve(config)[0].require_same(manifest.recipe, str(directory), remedy)


def _effective(sources: Sources, properties: dict[str, str]) -> dict[str, Any]:
    """With what the preset and the topics imply filled in, and without the secrets."""
    values = {name: v for kind in _SHOWN for name, v in asdict(sources.section(kind)).items()}
    kafka, shown = sources.section(KafkaSettings), redacted(properties)
    recipe, rule = resolve(sources.section(Config))
    implied = {name: value or None for name, value in asdict(recipe).items()} | rule._asdict()
    values |= {name: implied.get(name) for name, value in values.items() if value is None}
    values |= {
        "brokers": shown.pop("bootstrap.servers", None),
        "group": kafka.group_id if kafka.output_topic else kafka.group,
        "client": [f"{name}={value}" for name, value in sorted(shown.items())],
    }
    if address := sources.section(Monitoring).address:
        values["http"] = ("[{}]:{}" if ":" in address[0] else "{}:{}").format(*address)
    if url := values["schema_registry"]:
        # The registry's client drops a query, but one may hold a token all the same.
        values["schema_registry"] = re.sub(r"(?<=//).*(?=@)|(?<=[?#]).+", REDACTED, url, flags=re.S)
    plain: dict[str, Any] = msgspec.to_builtins(values)
    return plain
