"""Takes the steps of `run` on the cluster: reach it, settle the recipe, and try the topics."""

from collections.abc import Iterable
from itertools import chain

from stream_dedup.errors import BrokerError, SettingsError, StateError
from stream_dedup.kafka.check.findings import Finding
from stream_dedup.kafka.check.preflight import Preflight
from stream_dedup.kafka.job import Job
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.matching import resolve
from stream_dedup.store.disk.directory import stored_manifest

_NEW = "for a new index"


def examine(
    kafka: KafkaSettings, properties: dict[str, str], job: Job | None
) -> tuple[Job | None, Iterable[Finding]]:
    """The job under the recipe that `run` would use, and findings, most made as they are read."""
    if not properties.get("bootstrap.servers"):
        return job, [Finding("warning", "brokers", "none given, so nothing is checked on Kafka")]
    try:
        preflight = Preflight(kafka, properties)
    except BrokerError as error:
        return job, [Finding("failed", "brokers", str(error))]
    if job is None:
        unchecked = Finding("warning", "topics", "none given, so no rights or records are checked")
        return job, [preflight.connection, unchecked]
    source = _NEW
    try:
        job, source = _with_recipe(preflight, job)
        recipe = Finding("ok", "recipe", f"{resolve(job.config)[0].version}, {source}")
    except (SettingsError, StateError) as error:
        recipe = Finding("failed", "recipe", str(error))
    except BrokerError as error:  # a missing right fails the changelog's own check
        recipe = Finding("warning", "recipe", f"the changelog may have another: {error}")
    others = preflight.findings(job.decoder(), job, is_new=source == _NEW)
    return job, chain([preflight.connection, recipe], others)


def _with_recipe(preflight: Preflight, job: Job) -> tuple[Job, str]:
    if manifest := stored_manifest(job.output.state_dir):
        job.division.require_same(manifest.division, "the state directory")
        return job, "which the state directory has"
    if logged := preflight.first_commit():
        job = job.adopting(logged.recipe, "the changelog")
        job.division.require_same(logged.division, "the changelog")
        job.decoder()  # refuses fields that this recipe cannot read
        return job, "which the changelog has"
    return job, _NEW
