"""`stream-dedup check`: what `run` would do with these settings, and whether it could."""

import json
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from typing import Any

import click
import msgspec
from msgspec.structs import asdict

from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.errors import SettingsError
from stream_dedup.files.known import read_known
from stream_dedup.formats.causes import printable
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.changelog.replica import NEW_INDEX
from stream_dedup.kafka.check.examine import examine
from stream_dedup.kafka.check.findings import Finding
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
from stream_dedup.settings.registry import shown_properties
from stream_dedup.settings.section import key_of
from stream_dedup.settings.stored import advice_on_bands, differences, require_convertible
from stream_dedup.store.disk.directory import stored_manifest

_SHOWN = (KafkaSettings, Output, Monitoring, Config, Fields)
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("check", cls=GroupedCommand)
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
    kafka, output = sources.section(KafkaSettings), sources.section(Output)
    config, manifest = sources.section(Config), stored_manifest(output.state_dir)
    if manifest:
        require_convertible(config, manifest.recipe, str(output.state_dir), NEW_INDEX)
    fields, monitoring, job = sources.section(Fields), sources.section(Monitoring), None
    if kafka.input_topic or kafka.output_topic:
        job = Job(config, fields, output, kafka, monitoring)
    ValueDecoder(fields, config, monitoring.metric_label)  # refuses bad paths
    properties = given_properties(kafka, os.environ)
    _check_properties(kafka, properties)
    findings = chain(_known_list(config, fields), examine(kafka, properties, job))
    if manifest and not job and (changed := differences(config, manifest.recipe)):
        detail = "; ".join(changed)
        if manifest.store == "hashes":
            advice = advice_on_bands(config, manifest.recipe) or "Use the earlier settings"
            raise SettingsError(
                f"{output.state_dir} has no text to hash again, and {detail}. "
                f"{advice}, or use {NEW_INDEX}"
            )
        detail += ". It is hashed again, if all its originals have their text"
        findings = chain([Finding("warning", "state directory", detail)], findings)

    for name, value in _effective(sources, config, properties).items():
        click.echo(printable(f"{key_of(name)} = {json.dumps(value, ensure_ascii=False)}"))
    click.echo()
    levels = Counter[str]()
    for level, subject, detail in chain([Finding("ok", "settings", "valid")], findings):
        levels[level] += 1
        click.echo(click.style(f"{level:8}", _COLOURS[level]) + printable(f"{subject}: {detail}"))
    if levels["failed"]:
        click.echo(f"error: {levels['failed']} check(s) failed", err=True)
        sys.exit(1)


def _known_list(config: Config, fields: Fields) -> Iterator[Finding]:
    try:
        if known := read_known(config, fields):
            yield Finding("ok", "known", f"{known.rows:,} row(s), with the digest {known.digest()}")
    except SettingsError as error:
        yield Finding("failed", "settings", str(error))


def _check_properties(kafka: KafkaSettings, properties: dict[str, str]) -> None:
    """librdkafka judges them as a client is made. Given no brokers, it connects to none."""
    clients = Clients(kafka, properties | {"bootstrap.servers": ""})
    with closing(clients.member()):
        clients.trial_producer()


def _effective(sources: Sources, config: Config, properties: dict[str, str]) -> dict[str, Any]:
    """With what the preset and the topics imply filled in, and without the secrets."""
    values = {name: v for kind in _SHOWN for name, v in asdict(sources.section(kind)).items()}
    kafka, shown = sources.section(KafkaSettings), redacted(properties)
    recipe, rule = resolve(config)
    implied = {name: value or None for name, value in asdict(recipe).items()} | rule._asdict()
    values |= {name: implied.get(name) for name, value in values.items() if value is None}
    values |= {
        "brokers": shown.pop("bootstrap.servers", None),
        "group": kafka.group_id if kafka.output_topic else kafka.group,
        "client": [f"{name}={value}" for name, value in sorted(shown.items())],
    }
    if address := sources.section(Monitoring).address:
        values["http"] = ("[{}]:{}" if ":" in address[0] else "{}:{}").format(*address)
    if values["api_token"]:
        values["api_token"] = REDACTED
    values["registry_property"] = shown_properties(values["registry_property"], REDACTED)
    if url := values["schema_registry"]:
        # The registry's client drops a query, but one may hold a token all the same.
        values["schema_registry"] = re.sub(r"(?<=//).*(?=@)|(?<=[?#]).+", REDACTED, url, flags=re.S)
    plain: dict[str, Any] = msgspec.to_builtins(values)
    return plain
