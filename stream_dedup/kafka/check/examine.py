"""Takes the steps of `run` on the cluster: reach it, settle the recipe, and try the topics."""

from collections.abc import Iterable
from itertools import chain

from stream_dedup.errors import BrokerError, SettingsError, StateError
from stream_dedup.kafka.changelog.peek import version_after
from stream_dedup.kafka.check.findings import Finding
from stream_dedup.kafka.check.preflight import Preflight
from stream_dedup.kafka.job import Job
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.stored import differences
from stream_dedup.store.disk.directory import stored_manifest


def examine(kafka: KafkaSettings, properties: dict[str, str], job: Job | None) -> Iterable[Finding]:
    """Most are made as they are read."""
    if not properties.get("bootstrap.servers"):
        return [Finding("warning", "brokers", "none given, so nothing is checked on Kafka")]
    try:
        preflight = Preflight(kafka, properties)
    except BrokerError as error:
        return [Finding("failed", "brokers", str(error))]
    if job is None:
        unchecked = Finding("warning", "topics", "none given, so no rights or records are checked")
        return [preflight.connection, unchecked]
    is_new = True
    try:
        if manifest := stored_manifest(job.output.state_dir):
            job.division.require_same(manifest.division, "the state directory")
        commits = preflight.last_commits()
        version, is_new = version_after(job, commits), not commits
        source = "for a new index" if is_new else "which the changelog has"
        if any(
            each.recipe.version < version or differences(job.config, each.recipe)
            for each in commits
        ):
            source = "under which the stored texts will be hashed again"
        recipe = Finding("ok", "recipe", f"{version}, {source}")
    except (SettingsError, StateError) as error:
        recipe = Finding("failed", "recipe", str(error))
    except BrokerError as error:  # a missing right fails the changelog's own check
        recipe = Finding("warning", "recipe", f"the changelog may have another: {error}")
    others = preflight.findings(job.decoder(), job, is_new=is_new)
    return chain([preflight.connection, recipe], others)
