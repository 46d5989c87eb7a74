"""Remembers what the Schema Registry has said, and asks it for what a batch lacks."""

import math
import threading
import time
from collections.abc import Iterable
from functools import partial

from cachetools import LRUCache, TTLCache

from stream_dedup.errors import InputError
from stream_dedup.formats.values.framing import Frame, SchemaKey
from stream_dedup.formats.values.registry.client import NOT_FOUND, Reader, Registry
from stream_dedup.formats.values.registry.lookups import MOST_LOOKUPS, LookupPool, Lookups

Answer = Reader | str  # the latter is why the id's records cannot be read

MOST_READERS = 1000
MOST_FAILURES = 32_768  # two batches of nothing but junk
_FAILURE_KEPT_S = 120
_LARGEST_ID = 2**31 - 1  # ids are signed


class Schemas:
    """A failure counts only for records read before the registry was asked.

    A later record's schema may have been registered since. Times are those of `time.monotonic`.
    """

    def __init__(self, properties: dict[str, str]) -> None:
        self._registry = Registry(properties)
        self._pool = LookupPool()
        self._fetching: tuple[object, Lookups[Answer]] | None = None
        self._answers: dict[SchemaKey, Answer] = {}  # the batch's own, which no cache can lose
        self._lock = threading.Lock()  # for the two caches
        self._readers = LRUCache[SchemaKey, Reader](MOST_READERS)
        self._failures = TTLCache[SchemaKey, tuple[float, str]](MOST_FAILURES, _FAILURE_KEPT_S)
        self._known: SchemaKey | None = None
        self._max_id_lock = threading.Lock()
        self._max_id, self._max_id_asked_at = _LARGEST_ID, -math.inf

    def fetch(
        self, batch: object, keys: Iterable[SchemaKey], patience_s: float | None, read_at: float
    ) -> bool:
        """Whether all are answered. A batch's `keys` are read once. Gives up any batch before."""
        if not self._fetching or self._fetching[0] is not batch:
            self._fetching = batch, self._start(set(keys), read_at)
        try:
            return self._fetching[1].wait(patience_s)
        except Exception:
            self._fetching = None  # so that another call is another try
            raise

    def begin(self, batch: object, keys: Iterable[SchemaKey]) -> None:
        """Blocks until `to_json` has what it needs for these."""
        self.fetch(batch, keys, None, time.monotonic())
        if self._fetching:
            self._answers, self._fetching = self._fetching[1].answers, None

    def to_json(self, frame: Frame) -> bytes:
        """Raises InputError if the record is at fault. Blocks for a schema that is not at hand."""
        answer = self._answers.get(key := frame.schema) or self._recall(key, -math.inf)
        answer = answer or self._look_up(-math.inf, False, key)
        if isinstance(answer, str):
            raise InputError(f"{key}: {answer}")
        return answer(frame)

    def _start(self, keys: set[SchemaKey], read_at: float) -> Lookups[Answer]:
        known = {key: answer for key in keys if (answer := self._recall(key, read_at))}
        # Real ids are small, so they come first, and the registry's `maxId` rules out the rest.
        missing = sorted(keys - known.keys(), key=lambda key: int(key.id))
        look_up = partial(self._look_up, read_at, len(missing) > MOST_LOOKUPS)
        self._pool.start(lookups := Lookups(missing, look_up, known))
        return lookups

    def _recall(self, key: SchemaKey, read_at: float) -> Answer | None:
        if isinstance(key.id, int) and key.id > _LARGEST_ID:
            return NOT_FOUND
        with self._lock:
            if reader := self._readers.get(key):
                return reader
            asked_at, cause = self._failures.get(key, (-math.inf, None))
        return cause if asked_at > read_at else None

    def _look_up(self, read_at: float, is_one_of_many: bool, key: SchemaKey) -> Answer:
        if is_one_of_many and isinstance(key.id, int):
            max_id, asked_at = self._max_id_since(read_at)
            if key.id > max_id:
                return self._failed(key, asked_at, NOT_FOUND)
        asked_at = time.monotonic()
        try:
            reader = self._registry.reader(key)
        except InputError as error:
            return self._failed(key, asked_at, str(error))
        with self._lock:
            self._readers[key] = reader
        if isinstance(key.id, int):
            self._known = key
        return reader

    def _failed(self, key: SchemaKey, asked_at: float, cause: str) -> str:
        with self._lock:
            self._failures[key] = asked_at, cause
        return cause

    def _max_id_since(self, read_at: float) -> tuple[int, float]:
        """No id above it was registered at the time that comes with it."""
        with self._max_id_lock:
            if self._max_id_asked_at < read_at and self._known:
                asked_at = time.monotonic()
                self._max_id = self._registry.max_id(self._known) or _LARGEST_ID
                self._max_id_asked_at = asked_at
            return self._max_id, self._max_id_asked_at
