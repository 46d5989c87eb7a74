"""The filter as a library."""

import atexit
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Self

from stream_dedup.api.arguments import (
    GivenLinks,
    Id,
    Scope,
    Time,
    Watched,
    read_author,
    read_id,
    read_scope,
)
from stream_dedup.api.calls import Call, CallReader
from stream_dedup.api.positions import Position
from stream_dedup.engine.batch import Content
from stream_dedup.engine.engine import Engine
from stream_dedup.engine.index.records import id_hash
from stream_dedup.engine.review.messages import Message, Post
from stream_dedup.engine.verdict import Verdict
from stream_dedup.errors import InputError, SettingsError, StateError
from stream_dedup.files.known import read_known
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.sketch.columns import utf8
from stream_dedup.store.audit import audit
from stream_dedup.store.inspect import StateInfo, describe
from stream_dedup.store.open import LocalIndex


class Deduplicator:
    """Tells whether a text copies one that it was given earlier. Threads may share one.

    With `state_dir` the index outlives the process; without, it is temporary. If no message has
    a time, none expires. Messages match only within one scope. An original that is met again at
    its own position, `(topic, partition, offset)`, is unique. A message without an id is named
    by its position, or else `#<its place in the stream>`. Under `features` settings, a text is a
    mapping of fields. A message whose `watch` differs from its original's is no copy.
    """

    def __init__(
        self, config: Config | None = None, state_dir: str | os.PathLike[str] | None = None
    ) -> None:
        if config is not None and not isinstance(config, Config):
            raise SettingsError(f"config must be a Config, not {type(config).__name__}")
        config = config or Config()
        self._reader = CallReader(config)
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._local = LocalIndex(config, state_dir, cache(partial(read_known, config, Fields())))
        self._is_closed = False
        _made.add(self)

    def check(
        self,
        text: Content,
        *,
        id: Id | None = None,
        time: Time | None = None,
        scope: Scope | None = None,
        links: GivenLinks | None = None,
        position: Position | None = None,
        watch: Watched | None = None,
        author: Id | None = None,
    ) -> Verdict:
        """Judges a text, and remembers it if it is unique."""
        return self._judge(Call.of_one(text, id, time, scope, links, position, watch, author))[0]

    def check_many(
        self,
        texts: Iterable[Content],
        *,
        ids: Iterable[Id | None] | None = None,
        times: Iterable[Time | None] | None = None,
        scopes: Iterable[Scope | None] | None = None,
        links: Iterable[GivenLinks | None] | None = None,
        positions: Iterable[Position | None] | None = None,
        watches: Iterable[Watched | None] | None = None,
        authors: Iterable[Id | None] | None = None,
    ) -> list[Verdict]:
        """The same as `check` on each in turn, and much faster. On an InputError none is stored."""
        if isinstance(texts, str | bytes | Mapping):
            raise InputError("check_many takes a list of texts; use check for one")
        return self._judge(Call(texts, ids, times, scopes, links, positions, watches, authors))

    def query(
        self,
        text: Content,
        *,
        id: Id | None = None,
        time: Time | None = None,
        scope: Scope | None = None,
        links: GivenLinks | None = None,
        position: Position | None = None,
        watch: Watched | None = None,
    ) -> Verdict:
        """The verdict that `check` would give. Changes nothing."""
        with self._turn():
            engine = self._open_engine()
            call = Call.of_one(text, id, time, scope, links, position, watch)
            [batch] = self._reader.batches(call, engine.ledger.messages)
            return engine.query(engine.prepare(batch)).to_list()[0]

    def forget(self, id: Id) -> None:
        """The originals so far with this id, in any scope, no longer suppress anything."""
        name = read_id(id)
        if name is None:
            raise InputError("forget needs an id")
        with self._turn():
            engine = self._open_engine()
            with self._closed_on_failure():
                engine.commit(engine.forget([name]).changes)

    def forget_author(self, author: Id) -> None:
        """Forgets all that `check` was given with this author, and takes its text off the disk."""
        if not (name := read_author(author)):
            raise InputError("forget_author needs an author")
        with self._turn():
            engine = self._open_engine()
            with self._closed_on_failure():
                for decision in engine.erase(id_hash(utf8(name))):
                    engine.commit(decision.changes)
                self._local.index.purge()

    def look_up(self, id: Id, *, scope: Scope | None = None) -> Message | None:
        """An original, or under `keep_copies` a duplicate. Without a scope it is the newest."""
        with self._turn():
            return self._open_engine().review.message(*_name_of(id, scope))

    def copies(self, id: Id, *, scope: Scope | None = None) -> list[Post]:
        """An original's, under `keep_copies`. The oldest is first, and none has its text."""
        with self._turn():
            return self._open_engine().review.all_copies(*_name_of(id, scope))

    def info(self) -> StateInfo:
        """Counts and sizes, without reading the index."""
        with self._turn():
            return describe(self._local.index, self._open_engine().recipe.version)

    def check_state(self) -> None:
        """Reads the whole index. Raises StateError if any of it is damaged."""
        with self._turn():
            self._open_engine()
            audit(self._local.index)

    def close(self) -> None:
        """Frees the state directory. Closing twice does no harm, nor does closing in a fork."""
        if os.getpid() != self._pid:
            return
        with self._lock:
            self._is_closed = True
            self._local.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _judge(self, call: Call) -> list[Verdict]:
        with self._turn():
            engine = self._open_engine()
            batches = self._reader.batches(call, engine.ledger.messages)
            verdicts: list[Verdict] = []
            for prepared in [engine.prepare(batch) for batch in batches]:
                with self._closed_on_failure():
                    decision = engine.decide(prepared)
                    engine.commit(decision.changes)
                verdicts += decision.verdicts.to_list()
            with self._closed_on_failure():
                self._local.follow_recipe()
            return verdicts

    def _turn(self) -> AbstractContextManager[object]:
        """Refuses a child before it waits for the lock, which a thread that it lacks may hold."""
        if os.getpid() != self._pid:
            raise StateError(
                "this Deduplicator belongs to the parent process: a forked one cannot use it"
            )
        return self._lock

    @contextmanager
    def _closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()  # RAM may now be ahead of the disk
            raise

    def _open_engine(self) -> Engine:
        if self._is_closed:
            raise StateError("this Deduplicator is closed")
        return self._local.engine


def _name_of(id: Id, scope: Scope | None) -> tuple[str, bytes | None]:
    if (name := read_id(id)) is None:
        raise InputError("a look-up needs an id")
    return name, None if scope is None else read_scope(scope)


_made: weakref.WeakSet[Deduplicator] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """An index's thread that is still in RocksDB when Python ends would abort the process."""
    for deduplicator in list(_made):
        deduplicator.close()
