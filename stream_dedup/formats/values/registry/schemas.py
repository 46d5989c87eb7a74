"""Remembers what the Schema Registry has said, and asks it for what a batch lacks."""

import math
import threading
import time
from functools import partial

from cachetools import LRUCache, TTLCache

from stream_dedup.errors import InputError
from stream_dedup.formats.values.framing import SchemaId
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

    def __init__(self, url: str) -> None:
        self._registry = Registry(url)
        self._pool = LookupPool()
        self._lock = threading.Lock()  # for the two caches
        self._readers: LRUCache[SchemaId, Reader] = LRUCache(MOST_READERS)
        self._failures: TTLCache[SchemaId, tuple[float, str]] = TTLCache(
            MOST_FAILURES, _FAILURE_KEPT_S
        )
        self._known_id: int | None = None
        self._max_id_lock = threading.Lock()
        self._max_id, self._max_id_asked_at = _LARGEST_ID, -math.inf

    def fetch(self, ids: set[SchemaId], read_at: float) -> Lookups[Answer]:
        """Does not block. Gives up the fetch before."""
        known = {each: answer for each in ids if (answer := self._recall(each, read_at))}
        # Real ids are small, so they come first, and the registry's `maxId` rules out the rest.
        missing = sorted(ids - known.keys(), key=int)
        look_up = partial(self._look_up, read_at, len(missing) > MOST_LOOKUPS)
        lookups = Lookups(missing, look_up, known)
        self._pool.start(lookups)
        return lookups

    def latest(self, schema_id: SchemaId) -> Answer:
        """For a record that has been decoded. Blocks only if the answer has left the cache."""
        return self._recall(schema_id, -math.inf) or self._look_up(-math.inf, False, schema_id)

    def _recall(self, schema_id: SchemaId, read_at: float) -> Answer | None:
        if isinstance(schema_id, int) and schema_id > _LARGEST_ID:
            return NOT_FOUND
        with self._lock:
            if reader := self._readers.get(schema_id):
                return reader
            asked_at, cause = self._failures.get(schema_id, (-math.inf, None))
        return cause if asked_at > read_at else None

    def _look_up(self, read_at: float, is_one_of_many: bool, schema_id: SchemaId) -> Answer:
        if is_one_of_many and isinstance(schema_id, int):
            max_id, asked_at = self._max_id_since(read_at)
            if schema_id > max_id:
                return self._failed(schema_id, asked_at, NOT_FOUND)
        asked_at = time.monotonic()
        try:
            reader = self._registry.reader(schema_id)
        except InputError as error:
            return self._failed(schema_id, asked_at, str(error))
        with self._lock:
            self._readers[schema_id] = reader
        if isinstance(schema_id, int):
            self._known_id = schema_id
        return reader

    def _failed(self, schema_id: SchemaId, asked_at: float, cause: str) -> str:
        with self._lock:
            self._failures[schema_id] = asked_at, cause
        return cause

    def _max_id_since(self, read_at: float) -> tuple[int, float]:
        """No id above it was registered at the time that comes with it."""
        with self._max_id_lock:
            if self._max_id_asked_at < read_at and self._known_id is not None:
                asked_at = time.monotonic()
                self._max_id = self._registry.max_id(self._known_id) or _LARGEST_ID
                self._max_id_asked_at = asked_at
            return self._max_id, self._max_id_asked_at
