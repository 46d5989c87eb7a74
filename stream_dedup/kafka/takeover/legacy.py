"""What an old group leaves: the records that it showed as originals, and its summaries."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from stream_dedup.engine.index.sharding import Share
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.takeover.old_changelog import Extent, entries
from stream_dedup.kafka.takeover.old_part import SEPARATOR, Liveness, OldPart
from stream_dedup.kafka.takeover.scratch import Places, Spool
from stream_dedup.store.disk.failures import explained

log = logging.getLogger(__name__)

_SLICE_S = 0.1  # then the group is polled, and the other tasks have their turn
_REPORT_EVERY_S = 5
_NAMES_A_BATCH = 8192
GONE = (
    "does not exist, so nothing says what the old group showed. The new index starts empty, and "
    "the old summaries get no tombstones"
)


class Legacy:
    """Ask it only once it `is_read`. What the changelog does not vouch for counts as unshown."""

    def __init__(
        self, clients: Clients, extent: Extent, folder: Path, *, keeps_names: bool
    ) -> None:
        self.extent, self.is_read = extent, False
        self._clients, self._folder, self._keeps_names = clients, folder, keeps_names
        self._steps = self._read()
        self._files = ExitStack()
        self._last_erasures = [-1] * len(extent.ends)

    def close(self) -> None:
        self._steps.close()
        self._files.close()

    def read_slice(self) -> None:
        """After an error, the next call starts over."""
        deadline = time.monotonic() + _SLICE_S
        try:
            with explained(self._folder):
                while not self.is_read and time.monotonic() < deadline:
                    next(self._steps, None)
        except BaseException:
            self.close()
            self._steps = self._read()
            raise

    def mark(self, batch: InputBatch) -> None:
        places = batch.sources, batch.records.offsets
        with explained(self._folder):
            batch.is_unshown = ~self._shown.has(*places)
            batch.is_unlisted = batch.is_unshown & ~self._listed.has(*places)
            batch.is_released = self._released.has(*places)

    def names(self, is_wanted: Callable[[int], bool]) -> Iterator[list[str]]:
        """Of the summaries, chosen by the source that a copy came from."""
        with explained(self._folder):
            for chunk in self._names:
                lines = (line.partition(b" ") for line in chunk.split(SEPARATOR)[:-1])
                names = [name.decode() for source, _, name in lines if is_wanted(int(source))]
                for first in range(0, len(names), _NAMES_A_BATCH):
                    yield names[first : first + _NAMES_A_BATCH]

    def may_have_erased_since(self, ends: list[int]) -> bool:
        """Whether it may have forgotten an id after those offsets, that no input record names."""
        columns = ends, self.extent.firsts, self.extent.ends, self._last_erasures
        return any(
            not first <= then <= end or erasure >= then
            for then, first, end, erasure in zip(*columns, strict=False)
        )

    def _read(self) -> Generator[None]:
        self._shown = self._files.enter_context(closing(Places(self._folder)))
        self._listed = self._files.enter_context(closing(Places(self._folder)))
        self._released = self._files.enter_context(closing(Places(self._folder)))
        self._names = self._files.enter_context(closing(Spool(self._folder)))
        topic, partitions = self.extent.topic, len(self.extent.ends)
        head: Liveness | None = None
        shown = lost = 0
        # The last first: that is a head's, which has the floor and the forgets of its shards.
        for partition in reversed(range(partitions)):
            with closing(OldPart(self._folder, keeps_names=self._keeps_names)) as part:
                yield from self._fill(part, partition)
                lost += max(part.known_from - part.ledger.floor, 0)
                if not part.division.startswith("--shards"):
                    shown += yield from self._keep(part, part.liveness())
                elif partition == partitions - 1:
                    head = part.liveness()
                elif head:
                    shown += yield from self._keep(part, head, Share(partition, partitions - 1))
                for copies in part.copies():
                    self._listed.add(copies["source"], copies["offset"])
                    yield
                for names in part.names():
                    self._names.add(names)
                    yield
        if not partitions:
            log.warning("%s %s", topic, GONE)
        elif lost:
            log.warning(
                "%s has lost its start, with live originals: their copies will pass as unique, "
                "and their summaries may get no tombstones",
                topic,
            )
        log.info("%s has %d live original(s) to carry on", topic, shown)
        self.is_read = True

    def _fill(self, part: OldPart, partition: int) -> Iterator[None]:
        reported_at, (topic, _, ends, _) = time.monotonic(), self.extent
        for entry in entries(self._clients, self.extent, partition):
            if entry:
                part.take(entry)
                if time.monotonic() - reported_at > _REPORT_EVERY_S:
                    reported_at, left = time.monotonic(), ends[partition] - entry.offset
                    log.info("reading %s:%d: %d offsets to go", topic, partition, left)
            yield
        self._last_erasures[partition] = part.last_erasure

    def _keep(
        self, part: OldPart, liveness: Liveness, share: Share | None = None
    ) -> Generator[None, None, int]:
        """Returns how many. A preloaded original has no source, and no record to be found by."""
        count = 0
        for originals in part.originals():
            numbers = share.whole_numbers(originals["number"]) if share else originals["number"]
            is_live = liveness.of(numbers, originals["id_hash"], ~originals["author"])
            live = originals[is_live & (originals["source"] > 0)]
            self._shown.add(live["source"], live["offset"])
            self._released.add(*(live[live["is_released"]][name] for name in ("source", "offset")))
            count += len(live)
            yield
        return count
