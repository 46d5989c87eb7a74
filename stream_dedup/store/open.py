"""Opens an engine on its index."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from stream_dedup.engine.engine import Engine
from stream_dedup.engine.known import KnownList
from stream_dedup.engine.rule import Policy
from stream_dedup.settings.adopt import adopt
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.disk.directory import StateDirectory, stored_recipe
from stream_dedup.store.rocks import forks

# The rest of --max-state-size is for the journal, merges and what has expired but not yet gone.
_LIVE_SHARE = 0.5
# The peak may be a quarter above --memory. Under a small budget that is too little for this.
_HUGE_MESSAGE_BYTES = 130 * 10**6


def with_stored_recipe(
    config: Config,
    state_dir: str | os.PathLike[str] | None,
    remedy: str = "another state directory",
) -> Config:
    """The config under the directory's recipe, if it has one. Call it before any use of either."""
    stored = stored_recipe(state_dir)
    return adopt(config, stored, os.fspath(state_dir or ""), remedy) if stored else config


def engine_on(
    index: BandIndex,
    config: Config,
    tasks: int = 1,
    *,
    summarises: bool = False,
    known: KnownList | None = None,
) -> Engine:
    limit = config.max_state_bytes
    if limit:
        index.limit_disk(limit // tasks)
    policy = Policy(config.count, config.allow, summarises, config.min_words)
    live_limit = int(limit * _LIVE_SHARE / tasks) if limit else None
    return Engine(*resolve(config), policy, index, live_limit, known)


@contextmanager
def open_index(
    config: Config, state_dir: str | os.PathLike[str] | None, known: KnownList | None = None
) -> Iterator[BandIndex]:
    """For one stream in one process. Without `state_dir` the index is temporary."""
    forks.require_usable()
    with StateDirectory(state_dir) as directory:
        directory.claim(resolve(config)[0], owner={})
        room = min(config.memory_bytes, config.memory_bytes * 5 // 4 - _HUGE_MESSAGE_BYTES)
        budget = Budget(room - (known.size if known else 0))
        index = BandIndex(directory.task_path(0), budget, durable=not directory.is_temporary)
        with closing(index):
            yield index


@contextmanager
def open_engine(
    config: Config, state_dir: str | os.PathLike[str] | None, known: KnownList | None = None
) -> Iterator[Engine]:
    with open_index(config, state_dir, known) as index:
        yield engine_on(index, config, known=known)
