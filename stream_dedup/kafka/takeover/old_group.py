"""A worker's dealings with the old group, which its tasks share."""

from pathlib import Path

from stream_dedup.kafka.cluster import groups
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.failures import Aborted
from stream_dedup.kafka.takeover.fencing import fence
from stream_dedup.kafka.takeover.legacy import Legacy
from stream_dedup.kafka.takeover.old_changelog import Extent, extent_of


class OldGroup:
    """It takes the group's name in each call, as that may come from a task's changelog."""

    def __init__(self, clients: Clients, folder: Path, *, has_summaries: bool) -> None:
        self._clients, self._folder, self._has_summaries = clients, folder, has_summaries
        self._fenced_at: Extent | None = None
        self._held: dict[int, Legacy] = {}  # by task; it outlasts a task's setback

    def settle(self, group: str) -> None:
        """Makes sure that the group has stopped, and fences it unless it has not run since."""
        groups.require_stopped(self._clients, group)
        extent = extent_of(self._clients, group)
        if extent != self._fenced_at:
            fence(self._clients, group, max(len(extent.ends), 1))
            self._fenced_at = extent_of(self._clients, group)

    def legacy(self, group: str, task: int) -> Legacy:
        """The same object for as long as the changelog stands still. It may have yet to be read."""
        extent = extent_of(self._clients, group)
        if extent.has_open_transaction:
            raise Aborted(f"waiting for a transaction of {group} to end")
        held = (each for each in self._held.values() if each.extent == extent)
        legacy = next(held, None) or Legacy(
            self._clients, extent, self._folder, keeps_names=self._has_summaries
        )
        if self._held.get(task) is not legacy:
            self.release(task)
            self._held[task] = legacy
        return legacy

    def release(self, task: int) -> None:
        if (legacy := self._held.pop(task, None)) and legacy not in self._held.values():
            legacy.close()

    def close(self) -> None:
        for task in list(self._held):
            self.release(task)
