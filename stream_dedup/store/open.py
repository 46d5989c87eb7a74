"""Opens an engine on its index, which is first hashed again if the settings have changed."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from msgspec.structs import replace

from stream_dedup.engine.engine import Engine
from stream_dedup.engine.known import KnownList, KnownLists, no_list
from stream_dedup.engine.rehashing import Block, Rehasher, resized
from stream_dedup.engine.rule import Policy
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.stored import require_convertible, version_for
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.disk.directory import Manifest, StateDirectory
from stream_dedup.store.rocks import forks

log = logging.getLogger(__name__)

STORES_TEXT = (
    "%s now keeps the text of each new original, which it did not before. --store hashes keeps none"
)
NEW_DIRECTORY = "another state directory"

# The rest of --max-state-size is for the journal, merges and what has expired but not yet gone.
_LIVE_SHARE = 0.5
# The peak may be a quarter above --memory. Under a small budget that is too little for this.
_HUGE_MESSAGE_BYTES = 130 * 10**6
_REPORT_EVERY_S = 5


def engine_on(
    index: BandIndex,
    config: Config,
    tasks: int = 1,
    *,
    summarises: bool = False,
    known: KnownList | None = None,
    version: int = RECIPE_VERSION,
) -> Engine:
    limit = config.max_state_bytes
    if limit:
        index.limit_disk(limit // tasks)
    policy = Policy(
        config.count, config.allow, summarises, config.min_words, config.keep_copies, config.prefer
    )
    live_limit = int(limit * _LIVE_SHARE / tasks) if limit else None
    return Engine(
        *resolve(config, version), policy, index, live_limit, known, keeps_text=config.keeps_text
    )


class LocalIndex:
    """For one stream in one process. Without `state_dir` it is temporary."""

    def __init__(
        self, config: Config, state_dir: str | os.PathLike[str] | None, known: KnownLists = no_list
    ) -> None:
        forks.require_usable()
        self._config, self._known = config, known
        newest = known(RECIPE_VERSION)
        room = min(config.index_memory_bytes, config.memory_bytes * 5 // 4 - _HUGE_MESSAGE_BYTES)
        self._budget = Budget(room - (newest.size if newest else 0), is_for_one=True)
        with ExitStack() as resources:
            self._directory = resources.enter_context(StateDirectory(state_dir))
            self._opened = resources.enter_context(ExitStack())
            self._open()
            self._resources = resources.pop_all()

    def follow_recipe(self) -> None:
        """Moves to the newest recipe if nothing holds it back. No batch may be under way."""
        if self.engine.recipe.version < RECIPE_VERSION and not self.index.ledger.lacks_text:
            self._open()

    def close(self) -> None:
        self._resources.close()

    def _open(self) -> None:
        config, directory, version = self._config, self._directory, RECIPE_VERSION
        if manifest := directory.manifest():
            directory.require_owner({})
            require_convertible(config, manifest.recipe, str(directory.path), NEW_DIRECTORY)
            version = self._convert(manifest)
        recipe, _ = resolve(config, version)
        directory.claim(recipe, {}, config.store)
        if not manifest:
            self._open_index()
        self.index.sealed.mark(recipe)
        self.index.resume_purge()
        self.engine = engine_on(self.index, config, known=self._known(version), version=version)

    def _convert(self, manifest: Manifest) -> int:
        """Opens the index under the settings, and returns the version of its recipe."""
        config, place = self._config, str(self._directory.path)
        self._open_index()
        stored, ledger = manifest.recipe_of(self.index.sealed.layout.recipe), self.index.ledger
        version = version_for(config, stored, ledger, place, NEW_DIRECTORY)
        recipe, _ = resolve(config, version)
        if manifest.store == "hashes" and config.keeps_text:
            log.warning(STORES_TEXT, place)
        loses_text = manifest.store == "text" and config.store == "hashes"
        if ledger.next_number and (recipe != stored or loses_text):
            self._directory.claim(manifest.recipe, {}, "text" if loses_text else config.store)
            ledger = resized(ledger, stored, recipe)
            ledger = ledger if config.keeps_text else replace(ledger, texts_from=None)
            self.index.rewrite(
                self._rehashed(stored, recipe), recipe, ledger, has_keys=recipe != stored
            )
            self._open_index()
        return version

    def _rehashed(self, stored: Recipe, recipe: Recipe) -> Iterator[Block]:
        index, reported_at = self.index, time.monotonic()
        rehash, total = Rehasher(recipe, keeps_text=self._config.keeps_text), index.originals
        log.warning(
            "%s has other settings, so its %d original(s) are hashed again",
            self._directory.path,
            total,
        )
        for first, block in index.live_records():
            yield from rehash([block], stored)
            if time.monotonic() - reported_at > _REPORT_EVERY_S:
                reported_at = time.monotonic()
                log.warning("hashed %d of %d originals", first + block.rows - index.floor, total)

    def _open_index(self) -> None:
        self._opened.close()
        path, durable = self._directory.task_path(0), not self._directory.is_temporary
        self.index = self._opened.enter_context(
            closing(BandIndex(path, self._budget, durable=durable))
        )


@contextmanager
def open_engine(
    config: Config, state_dir: str | os.PathLike[str] | None, known: KnownLists = no_list
) -> Iterator[Engine]:
    with closing(LocalIndex(config, state_dir, known)) as local:
        yield local.engine
        local.follow_recipe()
