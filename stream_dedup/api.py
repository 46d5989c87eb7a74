"""The filter as a library."""

import atexit
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Self

import numpy as np

from stream_dedup.engine.batch import Batch, Content
from stream_dedup.engine.engine import Engine
from stream_dedup.engine.verdict import Verdict
from stream_dedup.errors import InputError, SettingsError, StateError
from stream_dedup.formats.arguments import (
    GivenLinks,
    Id,
    Scope,
    Time,
    column,
    read_id,
    read_links,
    read_scope,
    read_time_ms,
)
from stream_dedup.formats.links import Links, unless_empty, why_links_go_unread
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.store.audit import audit
from stream_dedup.store.inspect import StateInfo, describe, forgetting
from stream_dedup.store.open import engine_on, open_index, with_stored_recipe

_ROWS_A_BATCH = 4096


class Deduplicator:
    """Tells whether a text copies one that it was given earlier. Threads may share one.

    With `state_dir` the index outlives the process; without, it is temporary. If no message has
    a time, none expires. One without an id is named `#<its place in the stream>`. Messages match
    only within one scope. Under `features` settings, a text is a mapping of fields.
    """

    def __init__(
        self, config: Config | None = None, state_dir: str | os.PathLike[str] | None = None
    ) -> None:
        if config is not None and not isinstance(config, Config):
            raise SettingsError(f"config must be a Config, not {type(config).__name__}")
        self._config = with_stored_recipe(config or Config(), state_dir)
        self._recipe = resolve(self._config)[0].version
        self._link_obstacle = why_links_go_unread(self._config)
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._features = None
        if self._config.features:
            from stream_dedup.formats.features import FeatureReader  # rare, so loaded on use

            self._features = FeatureReader(self._config)
        with ExitStack() as resources:
            self._index = resources.enter_context(open_index(self._config, state_dir))
            self._engine: Engine | None = engine_on(self._index, self._config)
            self._resources = resources.pop_all()
        _made.add(self)

    def check(
        self,
        text: Content,
        *,
        id: Id | None = None,
        time: Time | None = None,
        scope: Scope | None = None,
        links: GivenLinks | None = None,
    ) -> Verdict:
        """Judges a text, and remembers it if it is unique."""
        listed = None if links is None else [links]
        return self.check_many([text], ids=[id], times=[time], scopes=[scope], links=listed)[0]

    def check_many(
        self,
        texts: Iterable[Content],
        *,
        ids: Iterable[Id | None] | None = None,
        times: Iterable[Time | None] | None = None,
        scopes: Iterable[Scope | None] | None = None,
        links: Iterable[GivenLinks | None] | None = None,
    ) -> list[Verdict]:
        """The same as `check` on each in turn, and much faster. On an InputError none is stored."""
        if isinstance(texts, str | bytes | Mapping):
            raise InputError("check_many takes a list of texts; use check for one")
        with self._turn():
            engine = self._open_engine()
            batches = self._batches(list(texts), ids, times, scopes, links)
            verdicts: list[Verdict] = []
            for prepared in [engine.prepare(batch) for batch in batches]:
                with self._closed_on_failure():
                    decision = engine.decide(prepared)
                    engine.commit(decision.changes)
                verdicts += decision.verdicts.to_list()
            return verdicts

    def query(
        self,
        text: Content,
        *,
        id: Id | None = None,
        time: Time | None = None,
        scope: Scope | None = None,
        links: GivenLinks | None = None,
    ) -> Verdict:
        """The verdict that `check` would give. Changes nothing."""
        with self._turn():
            engine = self._open_engine()
            listed = None if links is None else [links]
            [batch] = self._batches([text], [id], [time], [scope], listed)
            return engine.query(engine.prepare(batch)).to_list()[0]

    def forget(self, id: Id) -> None:
        """The originals so far with this id, in any scope, no longer suppress anything."""
        name = read_id(id)
        if name is None:
            raise InputError("forget needs an id")
        with self._turn():
            engine = self._open_engine()
            with self._closed_on_failure():
                engine.apply(forgetting(engine.ledger, [name]), b"")

    def info(self) -> StateInfo:
        """Counts and sizes, without reading the index."""
        with self._turn():
            self._open_engine()
            return describe(self._index, self._recipe)

    def check_state(self) -> None:
        """Reads the whole index. Raises StateError if any of it is damaged."""
        with self._turn():
            self._open_engine()
            audit(self._index)

    def close(self) -> None:
        """Frees the state directory. Closing twice does no harm, nor does closing in a fork."""
        if os.getpid() != self._pid:
            return
        with self._lock:
            self._engine = None
            self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
        if self._engine is None:
            raise StateError("this Deduplicator is closed")
        return self._engine

    def _batches(
        self,
        texts: list[Content],
        ids: Iterable[Id | None] | None,
        times: Iterable[Time | None] | None,
        scopes: Iterable[Scope | None] | None,
        links: Iterable[GivenLinks | None] | None,
    ) -> list[Batch]:
        first = self._open_engine().ledger.messages + 1
        contents = column("texts", texts, len(texts), self._content)
        given = column("ids", ids, len(texts), read_id)
        names = [name or f"#{place}" for place, name in enumerate(given, first)]
        times_ms = np.array(column("times", times, len(texts), read_time_ms), np.int64)
        groups = column("scopes", scopes, len(texts), read_scope)
        held = [] if links is None else self._links(links, len(texts))
        parts = (slice(at, at + _ROWS_A_BATCH) for at in range(0, len(texts), _ROWS_A_BATCH))
        return [
            Batch(contents[at], names[at], times_ms[at], groups[at], links=unless_empty(held[at]))
            for at in parts
        ]

    def _links(self, links: Iterable[GivenLinks | None], count: int) -> list[Links]:
        if self._link_obstacle:
            raise SettingsError(f"links cannot be used: {self._link_obstacle}")
        return column("links", links, count, read_links)

    def _content(self, text: Content) -> Content:
        if self._features:
            if text is not None and not isinstance(text, Mapping):
                raise InputError(f"features need a mapping of fields, not {type(text).__name__}")
            return self._features.of_message(text or {})
        if text is not None and not isinstance(text, str):
            raise InputError(f"a text must be a str, not {type(text).__name__}")
        return text or ""


_made: weakref.WeakSet[Deduplicator] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """An index's thread that is still in RocksDB when Python ends would abort the process."""
    for deduplicator in list(_made):
        deduplicator.close()
