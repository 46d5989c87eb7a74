"""Answers the API from the tasks that this worker holds, or says why it cannot."""

import asyncio
import math
import queue
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple, TypeVar

from stream_dedup.engine.batch import SCOPE_SEPARATOR, Batch
from stream_dedup.engine.engine import Engine
from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.engine.index.records import id_hash
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.review.differences import Comparison
from stream_dedup.engine.review.messages import Kept, Message, Page, Post
from stream_dedup.engine.review.stored import Stored
from stream_dedup.engine.verdict import Verdict
from stream_dedup.engine.view import Original
from stream_dedup.errors import StateError
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.failures import Aborted, TaskAway
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.processing.requests import Erase, Forget, Release, Request, Requests
from stream_dedup.monitor.api.index import Conflict, Gone, Misdirected, Refusal, Unavailable

T = TypeVar("T")

_STALEST_S = 5  # less than the session, after which another worker may have the task
_SCOPES_A_GENERATION = 50_000


class Routes(NamedTuple):
    """Which task a request is for."""

    judges: frozenset[int] = frozenset([0])  # the tasks that give verdicts
    is_keyed: bool = False
    homes_of: Callable[[list[bytes]], list[int]] | None = None  # of scopes
    elsewhere: str | None = None  # what a worker without a judge says
    broadcast_erasure: Callable[[int], None] | None = None  # it may block, and raise Aborted


class Held(NamedTuple):
    """Replaced whole by the loop, and never changed."""

    replicas: dict[int, Replica]
    owned: set[int] | None  # None until the worker has joined its group
    obstacle: str | None = None
    routes: Routes = Routes()
    # It may block, and raise Aborted.
    reread: Callable[[int, int], InputBatch | None] = lambda source, offset: None

    @property
    def tasks(self) -> int:
        return len(self.routes.judges)


class LiveIndex:
    """Implements `Index` and `Texts` of monitor/api/index.py.

    Only the producers know which partition has a key. So under --scope key, a worker with some of
    the tasks can call a text new only if it has lately seen its scope in one of them.
    """

    def __init__(self) -> None:
        self.held = Held({}, None)
        self.requests = Requests()
        self._erasing: dict[bytes, asyncio.Task[None]] = {}
        self._homes: tuple[dict[int, int], dict[int, int]] = {}, {}  # tasks, by hashes of scopes

    def note(self, task: int, messages: Batch) -> None:
        if self.held.routes.is_keyed and messages.scopes:
            if len(self._homes[0]) > _SCOPES_A_GENERATION:
                self._homes = {}, self._homes[0]
            self._homes[0].update(dict.fromkeys(map(hash, messages.scopes), task))

    def query(self, batch: Batch) -> list[Verdict]:
        held = self.held
        scopes = list(batch.scopes or [b""] * len(batch))
        homes_of = held.routes.homes_of
        homes = homes_of(scopes) if homes_of else map(self._home_of, scopes)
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

    def explain(self, batch: Batch, row: int, verdict: Verdict) -> Message:
        held = self.held
        answers = _ask(held, held.replicas, lambda each: each.review.explain(batch, row, verdict))
        if not answers:
            raise _refusal(held, answers)
        named = verdict.duplicate_of or verdict.similar_to or ""  # other tasks know no more of it
        return max(answers.values(), key=lambda each: each.original != Post(named))

    def original(self, id: str, scope: bytes | None) -> Original | None:
        found = self._found(scope, lambda engine: engine.committed.original(id, scope))
        return max(found, key=lambda each: each.time_ms or 0, default=None)

    def message(self, id: str, scope: bytes | None) -> Message | None:
        found = self._found(scope, lambda engine: engine.review.message(id, scope))
        return max(found, key=lambda each: each.time_ms or 0, default=None)

    def copies(self, id: str, scope: bytes | None, after: bytes) -> Page | None:
        found = self._found(scope, lambda engine: engine.review.copies(id, scope, after))
        return max(found, key=lambda each: each[0].time_ms or 0)[1] if found else None

    def story(self, id: str, scope: bytes | None, after: bytes) -> tuple[Summary, Page] | None:
        found = self._found(scope, lambda engine: engine.review.story(id, scope, after))
        return max(found, key=lambda each: each[0].last_ms or 0, default=None)

    def texts(self, names: Collection[tuple[str, bytes]]) -> dict[tuple[str, bytes], str]:
        """Also while Kafka is away, since the page then says how old its figures are."""
        texts: dict[tuple[str, bytes], str] = {}
        for replica in self.held.replicas.values() if names else ():
            with suppress(TaskAway, StateError), replica.asked():
                if replica.current_at > -math.inf:
                    texts |= replica.engine.review.texts(names)
        return texts

    def compare(self, original: str, text: str) -> Comparison | None:
        replica = next(iter(self.held.replicas.values()), None)
        return replica.engine.review.compare(original, text) if replica else None

    async def forget(self, id: str) -> None:
        found = await asyncio.to_thread(self._owned, id, None)
        committed_in = await self._commit(Forget(id))
        holders = {task for task, each in found.items() if each}
        if len(committed_in) < self.held.tasks and not holders & committed_in:
            raise _refusal(self.held, committed_in, is_writing=True)

    async def forget_author(self, author: bytes) -> None:
        """It may outlast a request, so a repeat waits for the one under way."""
        if author not in self._erasing:
            self._erasing[author] = task = asyncio.create_task(self._erase(author))
            task.add_done_callback(lambda _: self._erasing.pop(author))
        await asyncio.shield(self._erasing[author])

    async def release(self, id: str, scope: bytes | None) -> bool:
        held, found = self.held, await asyncio.to_thread(self._owned, id, scope)
        every = [(task, each) for task, own in found.items() for each in own]
        hidden = [(task, each) for task, each in every if isinstance(each, Kept) and each.is_hidden]
        if len(hidden) > 1:
            raise Conflict("duplicates in several scopes have that id; choose one with ?scope=")
        if not hidden:
            if not every:
                _require_all(held, found, scope, is_writing=True)
            return bool(every)
        [(task, kept)] = hidden
        if not (record := await _from_kafka(held.reread, *kept.membership.arrival[:2])):
            raise Gone("the input no longer has that message's record")
        await self._commit(release := Release(task, kept, record), {task})
        for _, cause in record.faults.values():
            raise Conflict(f"its record cannot go out: {cause}")
        return not release.is_gone

    async def _erase(self, author: bytes) -> None:
        held = self.held
        current = await asyncio.to_thread(_ask, held, held.owned or (), lambda engine: None)
        if not current:  # and so no task that is still warming up gets a notice
            raise _refusal(held, current, is_writing=True)
        if (broadcast := held.routes.broadcast_erasure) and len(held.owned or ()) < held.tasks:
            await _from_kafka(broadcast, id_hash(author))
        elif len(done := await self._commit(Erase(id_hash(author)))) < held.tasks:
            raise Misdirected(
                f"the author is forgotten in this worker's {len(done)} of the {held.tasks} tasks. "
                "Send this to the other workers too"
            )

    def _found(self, scope: bytes | None, ask: Callable[[Engine], T | None]) -> list[T]:
        held = self.held
        answers = _ask(held, held.replicas, ask)
        if not (found := [each for each in answers.values() if each is not None]):
            _require_all(held, answers, scope)
        return found

    def _owned(self, id: str, scope: bytes | None) -> dict[int, list[Stored | Kept]]:
        """The messages with this id, in each task that this worker may change."""
        held = self.held
        if not (found := _ask(held, held.owned or (), lambda each: each.review.find(id, scope))):
            raise _refusal(held, found, is_writing=True)
        return found

    async def _commit(self, request: Request, tasks: set[int] | None = None) -> set[int]:
        """In these tasks, or else in all of this worker's. Returns them."""
        try:
            self.requests.add(request)
        except queue.Full:
            raise Unavailable("too many changes are waiting for Kafka") from None
        await asyncio.wrap_future(request.served)
        if not request.committed_in or (tasks or self.held.owned or set()) - request.committed_in:
            raise Unavailable("the change has not committed in each of this worker's tasks")
        return request.committed_in

    def _home_of(self, scope: bytes) -> int | None:
        """Records without a key go to any partition."""
        newer, older = self._homes
        has_key = scope and not scope.endswith(SCOPE_SEPARATOR)
        return newer.get(hash(scope), older.get(hash(scope))) if has_key else None


async def _from_kafka(call: Callable[..., T], *arguments: int) -> T:
    try:
        return await asyncio.to_thread(call, *arguments)
    except Aborted as cause:
        raise Unavailable(str(cause)) from None


def _require_all(
    held: Held, answered: Collection[int], scope: bytes | None, *, is_writing: bool = False
) -> None:
    """Of the tasks that may have something in this scope."""
    homes_of = held.routes.homes_of
    home = homes_of([scope])[0] if homes_of and scope is not None else None
    if home not in answered and len(answered) < held.tasks:
        raise _refusal(held, answered, home, is_writing=is_writing)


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
        except TaskAway as cause:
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
    if held.routes.elsewhere:
        return Misdirected(held.routes.elsewhere)
    if held.routes.homes_of and home is not None:
        return Misdirected(f"that scope belongs to task {home}, which another worker has")
    if held.tasks == 1:
        return Misdirected("this worker stands by; send this to the active one")
    return Misdirected(
        f"this worker has {len(own)} of the {held.tasks} tasks, and none of them is known to be "
        "the one. Ask the other workers"
    )
