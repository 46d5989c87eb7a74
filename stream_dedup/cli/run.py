"""`stream-dedup run`: the processor."""

import logging
import os

import click
from prometheus_client import CollectorRegistry, start_http_server

from stream_dedup.cli.options import with_settings
from stream_dedup.cli.signals import stop_on_signal
from stream_dedup.kafka.run import Job, run
from stream_dedup.monitor.metrics import Metrics
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import Sources
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output


@click.command("run")
@with_settings(KafkaSettings, Output, Monitoring, Config, Fields)
def command(sources: Sources) -> None:
    """Tag every record of Kafka topics, exactly once.

    \b
    Examples:
      stream-dedup run -b localhost:9092 --input-topic posts --output-topic tagged \\
        --state-dir state --http 9464
      stream-dedup run -F cloud.properties --input-topic news --output-topic fresh \\
        --preset article --window 7d --drop-duplicates
    """
    config, monitoring = sources.section(Config), sources.section(Monitoring)
    job = Job(
        config, sources.section(Fields), sources.section(Output), sources.section(KafkaSettings)
    )
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    metrics = Metrics(config.max_state_bytes)
    if monitoring.http:
        registry = CollectorRegistry()
        registry.register(metrics)
        host, _, port = monitoring.http.rpartition(":")
        start_http_server(int(port), host or "127.0.0.1", registry)
    run(job, os.environ, metrics, stop_on_signal())
