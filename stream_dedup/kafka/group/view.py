"""The workers of a group, as its members' client ids show them."""

import math
from collections import defaultdict

from stream_dedup.kafka.group.announcement import Announcement

# A worker that dies in mid-announcement leaves two members. The older holds up a rebalance until
# it expires, and only then does the newer one's session begin. So one that stays a pair for long
# counts as dead, and a live one that may have looked so announces once more.
_PAIRED_S, _UNSEEN_S, _DEAD_S, _FORGOTTEN_S = 1.5, 3.5, 4.5, 20


class View:
    def __init__(self, worker: str, tasks: int, session_s: float) -> None:
        self._worker, self._tasks = worker, tasks
        # In a longer gap between two sightings, this worker may have been out of the group.
        self._lapse_s = min(session_s / 3, _UNSEEN_S)
        self.own: Announcement | None = None  # as it was last shown
        self.others: dict[str, str] = {}  # the holdings of those that are running
        self.has_older_members = False
        self.seen_at = -math.inf  # when it last showed this worker
        self.lapsed_at = -math.inf  # it has been a member without a break since then
        self.replicas = 1
        self._own_members = 0
        self._settled: Announcement | None = None  # the last that was soon its only one
        self._paired_at: dict[Announcement, float] = {}
        self._dead_at: dict[Announcement, float] = {}

    def read(self, client_ids: list[str], asked_at: float) -> None:
        announced = filter(None, map(Announcement.of, client_ids))
        fitting = sorted(each for each in announced if len(each.holdings) in (0, self._tasks))
        self.has_older_members = len(fitting) < len(client_ids)
        members = defaultdict[str, list[Announcement]](list)
        for each in fitting:
            members[each.worker].append(each)
        pairs = (each[1] for each in members.values() if len(each) == 2)
        self._paired_at = {each: self._paired_at.get(each, asked_at) for each in pairs}
        dead = {each: asked_at for each, at in self._paired_at.items() if asked_at - at > _DEAD_S}
        dead = self._dead_at | dead
        self._dead_at = {each: at for each, at in dead.items() if asked_at - at < _FORGOTTEN_S}

        newest = {worker: each[-1] for worker, each in members.items()}
        self.replicas = max((each.replicas for each in newest.values()), default=1)
        own, self._own_members = newest.pop(self._worker, None), len(members[self._worker])
        if asked_at - self.seen_at > self._lapse_s:
            self.lapsed_at = asked_at
        self.own, self.seen_at = own or self.own, asked_at if own else -math.inf
        running = (each for each in newest.values() if each.holdings and each not in self._dead_at)
        self.others = {each.worker: each.holdings for each in running}

    def must_repeat(self, newest: Announcement, made_at: float) -> bool:
        """Whether the others may take this worker for dead until it announces again."""
        if newest != self.own or newest == self._settled or not newest.serial:
            return False
        age_s = self.seen_at - made_at
        if self._own_members == 1 and age_s < _UNSEEN_S:
            self._settled = newest
            return False
        return self._own_members <= 2 and age_s > _PAIRED_S
