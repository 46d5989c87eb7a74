"""Takes the state directory and reaches the cluster, and then processes until it is stopped."""

import logging
import threading
from collections.abc import Mapping
from functools import cache, partial

from stream_dedup.errors import DamagedStateError, SettingsError
from stream_dedup.files.known import read_known
from stream_dedup.kafka.changelog.peek import last_commits, version_after
from stream_dedup.kafka.changelog.replica import NEW_INDEX
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.properties import user_properties
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.layouts import topics_of
from stream_dedup.kafka.processing.capacity import budgets_for
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.processing.session import Session
from stream_dedup.monitor.observer import Observer
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.stored import require_convertible
from stream_dedup.store.disk.directory import Manifest, StateDirectory

log = logging.getLogger(__name__)


def run(
    job: Job,
    environment: Mapping[str, str],
    observer: Observer,
    stop: threading.Event,
    live: LiveIndex | None = None,
) -> None:
    """Returns once `stop` is set, or at the end of the input under `exit_at_end`."""
    clients = Clients(job.kafka, user_properties(job.kafka, environment))
    decoder = job.decoder()
    with StateDirectory(job.output.state_dir) as directory:
        if manifest := _manifest_of(directory):
            require_convertible(job.config, manifest.recipe, str(directory.path), NEW_INDEX)
            job.division.require_same(manifest.division, str(directory.path))
        cluster = Cluster(clients, job.kafka)
        observer.connected(True)
        topics = topics_of(cluster, job, job.division)
        changelog = f"{topics.changelog.name} (id {topics.changelog.id})"
        owner = {"cluster": cluster.id, "group": job.kafka.group_id, "changelog": changelog}
        owner |= {"division": flag} if (flag := job.division.flag) else {}
        directory.require_owner(owner)
        recipe, _ = resolve(job.config)
        if not manifest or manifest.recipe != recipe:
            version = version_after(job, last_commits(cluster, clients, topics.changelog))
            recipe, _ = resolve(job.config, version)
        observer.recipe_known(recipe.version)
        lists = cache(partial(read_known, job.config, job.fields))
        if known := lists(recipe.version):
            digest = known.digest()
            log.info("the known list has %d rows, and the digest %s", known.rows, digest)
            observer.list_read(known.rows, digest)
        budgets = budgets_for(job, topics.division, cluster.brokers, known.size if known else 0)

        if manifest and manifest.store == "text":  # also in the folders of tasks that have moved
            masks_more = set(recipe.masks) - set(manifest.recipe.masks)
            if masks_more or job.config.store == "hashes":
                log.warning("%s has other settings for its texts; rebuilding it", directory.path)
                directory.clear()
        directory.claim(recipe, owner, job.config.store)
        session = Session(job, clients, cluster, decoder, directory, observer, stop, lists, live)
        try:
            session.run(topics, budgets)
        except SettingsError:
            # Another worker began the changelog otherwise. A second try must not find ours here.
            if not manifest:
                directory.clear()
            raise


def _manifest_of(directory: StateDirectory) -> Manifest | None:
    """None if the directory is new, or was damaged and is now empty."""
    try:
        return directory.manifest()
    except DamagedStateError as error:
        log.warning("%s; rebuilding it from the changelog", error)
        directory.clear()
        return None
