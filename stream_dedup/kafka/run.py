"""Takes the state directory and reaches the cluster, and then processes until it is stopped."""

import logging
import threading
from collections.abc import Mapping

from stream_dedup.errors import DamagedStateError, SettingsError
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.properties import user_properties
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.capacity import budget_for
from stream_dedup.kafka.processing.session import Session
from stream_dedup.monitor.observer import Observer
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.store.directory import StateDirectory

log = logging.getLogger(__name__)


def run(
    job: Job, environment: Mapping[str, str], observer: Observer, stop: threading.Event
) -> None:
    """Returns once `stop` is set, or at the end of the input under `exit_at_end`."""
    clients = Clients(job.kafka, user_properties(job.kafka, environment))
    decoder = ValueDecoder(job.fields, job.config)
    with StateDirectory(job.output.state_dir) as directory:
        is_new = _check_before_connecting(directory, job.config)
        cluster = Cluster(clients, job.kafka)
        topics = cluster.topics(is_keyed=job.config.scope == "key")
        budget = budget_for(job, topics.tasks, cluster.brokers)
        changelog = f"{topics.changelog.name} (id {topics.changelog.id})"
        owner = {"cluster": cluster.id, "group": job.kafka.group_id, "changelog": changelog}
        directory.claim(resolve(job.config)[0], owner)
        try:
            Session(job, clients, cluster, decoder, directory, observer, stop).run(topics, budget)
        except SettingsError:
            # The changelog has another recipe, and a second try should not find this one here.
            if is_new:
                directory.clear()
            raise


def _check_before_connecting(directory: StateDirectory, config: Config) -> bool:
    """Returns whether the directory is new."""
    try:
        manifest = directory.manifest()
    except DamagedStateError as error:
        log.warning("%s; rebuilding it from the changelog", error)
        directory.clear()
        return True
    if manifest:
        remedy = "another state directory and --group"
        resolve(config)[0].require_same(manifest.recipe, str(directory.path), remedy)
    return manifest is None
