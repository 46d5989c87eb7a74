"""`stream-dedup run`: the processor."""

import logging
import os
import sys

import click

from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.errors import DedupError
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.run import run
from stream_dedup.monitor.api.answers import Answers
from stream_dedup.monitor.api.routes import Api
from stream_dedup.monitor.logs import RateLimit, start_logging
from stream_dedup.monitor.monitor import Monitor
from stream_dedup.process import favour_requests, stop_on_signal, tune_process
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import Sources
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output

log = logging.getLogger(__name__)


@click.command("run", cls=GroupedCommand)
@with_settings(KafkaSettings, Output, Monitoring, Config, Fields)
def command(sources: Sources) -> None:
    """Tag every record of Kafka topics, exactly once.

    \b
    Examples:
      stream-dedup run -b localhost:9092 --input-topic posts \\
        --output-topic tagged --state-dir state --http 9464
      stream-dedup run -F cloud.properties --input-topic news \\
        --output-topic fresh --preset article --window 7d --drop-duplicates
    """
    monitoring = sources.section(Monitoring)
    log_limit = start_logging(monitoring.log_format)
    try:
        _process(sources, monitoring, log_limit)
    except Exception as error:
        if monitoring.log_format == "plain":
            raise
        # The cause of an exit is the line that a collector of JSON most needs.
        is_expected = isinstance(error, DedupError)
        log.error("%s", error, exc_info=not is_expected)
        sys.exit(error.exit_code if isinstance(error, DedupError) else 1)


def _process(sources: Sources, monitoring: Monitoring, log_limit: RateLimit) -> None:
    config, kafka = sources.section(Config), sources.section(KafkaSettings)
    job = Job(config, sources.section(Fields), sources.section(Output), kafka, monitoring)
    title = f"{', '.join(kafka.input_topic)} → {', '.join(kafka.verdict_topics)}"
    tune_process(config.memory_bytes)
    stop = stop_on_signal()
    is_asked = monitoring.api_token or (monitoring.address and monitoring.show_text)
    api, live = None, LiveIndex() if is_asked else None
    if live and monitoring.api_token:
        favour_requests()
        answers = Answers(live, config, job.fields, shows_text=monitoring.show_text)
        api = Api(monitoring.api_token, answers)
    with Monitor(
        monitoring, config.max_state_bytes, title, log_limit, api=api, texts=live
    ) as monitor:
        if monitor.server:
            log.info("the live page, metrics and health checks are at %s", monitor.server.url)
        run(job, os.environ, monitor, stop, live)
