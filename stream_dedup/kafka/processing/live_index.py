"""Answers the API from the tasks that this worker holds, or says why it cannot."""

import asyncio
import math
import queue
import time
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from stream_dedup.engine.batch import SCOPE_SEPARATOR, Batch
from stream_dedup.engine.engine import Engine
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.verdict import Verdict
from stream_dedup.engine.view import Original
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.failures import ShardsAway
from stream_dedup.kafka.processing.forgets import Forgets
from stream_dedup.kafka.repartition.envelopes import tasks_of
from stream_dedup.monitor.api.index import Misdirected, Refusal, Unavailable

T = TypeVar("T")

_STALEST_S = 5  # less than the session, after which another worker may have the task
_SCOPES_A_GENERATION = 50_000


class Held(NamedTuple):
    """Replaced whole by the loop, and never changed."""

    replicas: dict[int, Replica]
    owned: set[int] | None  # None until the worker has joined its group
    tasks: int
    obstacle: str | None
    by: str = "nothing"  # `Division.by`


class LiveIndex:
    """Implements `monitor.api.index.Index`.

    Only the producers know which partition has a key. So under --scope key, a worker with some of
    the tasks can call a text new only if it has lately seen its scope in one of them.
    """

    def __init__(self) -> None:
        self.held = Held({}, None, 1, None)
        self.forgets = Forgets()
        self._homes: tuple[dict[int, int], dict[int, int]] = {}, {}  # tasks, by hashes of scopes

    def note(self, task: int, messages: Batch) -> None:
        if self.held.by == "key" and messages.scopes:
            if len(self._homes[0]) > _SCOPES_A_GENERATION:
                self._homes = {}, self._homes[0]
            self._homes[0].update(dict.fromkeys(map(hash, messages.scopes), task))

    def query(self, batch: Batch) -> list[Verdict]:
        held = self.held
        scopes = list(batch.scopes or [b""] * len(batch))
        is_spread = held.by == "tasks"
        homes = tasks_of(scopes, held.tasks).tolist() if is_spread else map(self._home_of, scopes)
        prepared: dict[int, Prepared] = {}  # alike in all tasks of one recipe

        def ask(engine: Engine) -> list[Verdict]:
            if (version := engine.recipe.version) not in prepared:
                prepared[version] = engine.prepare(batch)
            return engine.query(prepared[version]).to_list()

        answers = _ask(held, held.replicas, ask)
        verdicts = []
        for row, home in enumerate(homes):
            # Any other reason comes from the scope's own task, or is the same in all.
            found = [each[row] for each in answers.values() if each[row].reason != "new"]
            if not (found or home in answers or len(answers) == held.tasks):
                raise _refusal(held, answers, home)
            verdicts.append(found[0] if found else Verdict("unique", "new"))
        return verdicts

    def original(self, id: str) -> Original | None:
        held = self.held
        answers = _ask(held, held.replicas, lambda engine: engine.committed.original(id))
        found = [each for each in answers.values() if each is not None]
        if not found and len(answers) < held.tasks:
            raise _refusal(held, answers)
        return max(found, key=lambda each: each.time_ms or 0, default=None)

    def holders(self, id: str) -> set[int]:
        held = self.held
        answers = _ask(held, held.owned or (), lambda engine: engine.committed.original(id))
        if not answers:
            raise _refusal(held, answers, is_writing=True)
        return {task for task, original in answers.items() if original is not None}

    async def forget(self, id: str, holders: set[int]) -> None:
        try:
            committed_in = await asyncio.wrap_future(self.forgets.add(id))
        except queue.Full:
            raise Unavailable("too many forgets are waiting for Kafka") from None
        held = self.held
        if (held.owned or set()) - committed_in or not committed_in:
            raise Unavailable("the forget has not committed in each of this worker's tasks")
        if len(committed_in) < held.tasks and not holders & committed_in:
            raise _refusal(held, committed_in, is_writing=True)

    def _home_of(self, scope: bytes) -> int | None:
        """Records without a key go to any partition."""
        newer, older = self._homes
        has_key = scope and not scope.endswith(SCOPE_SEPARATOR)
        return newer.get(hash(scope), older.get(hash(scope))) if has_key else None


def _ask(held: Held, tasks: Collection[int], ask: Callable[[Engine], T]) -> dict[int, T]:
    """Of those among `tasks` that have all that is committed."""
    if held.obstacle:
        raise Unavailable(held.obstacle)
    answers = {}
    for number in held.replicas.keys() & tasks:
        try:
            with (replica := held.replicas[number]).asked():
                if time.monotonic() - replica.current_at < _STALEST_S:
                    answers[number] = ask(replica.engine)
        except ShardsAway as cause:
            raise Unavailable(str(cause)) from None
    return answers


def _refusal(
    held: Held, answered: Collection[int], home: int | None = None, *, is_writing: bool = False
) -> Refusal:
    own = held.replicas.keys() & (held.owned or ()) if is_writing else held.replicas.keys()
    for number in sorted(own - set(answered)):
        if home in (None, number):
            is_restoring = held.replicas[number].current_at == -math.inf
            cause = "is restoring" if is_restoring else f"is over {_STALEST_S} s behind Kafka"
            return Unavailable(f"task {number} {cause}")
    if held.owned is None:
        return Unavailable("the worker has yet to join its group")
    if held.by == "shards":
        return Misdirected("this worker does not have the head; send this to the one that has")
    if held.by == "tasks" and home is not None:
        return Misdirected(f"that scope belongs to task {home}, which another worker has")
    if held.tasks == 1:
        return Misdirected("this worker stands by; send this to the active one")
    return Misdirected(
        f"this worker has {len(own)} of the {held.tasks} tasks, and none of them is known to be "
        "the one. Ask the other workers"
    )
