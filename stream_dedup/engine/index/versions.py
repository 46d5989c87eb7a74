"""The keys that an original has for its id alone. Persisted; native/judge/judge.c posts them.

Originals with one id and scope are versions of each other, and each but the first has the version
key. The id key would tell as much, but it is always present: here a filter says "none" without a
read. An original with a scope also has the name key, which finds it whatever that scope is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.records import KEY_MASK, headers_of, rows_of
from stream_dedup.sketch.columns import TextColumn
from stream_dedup.sketch.reference.hashing import mix


def version_keys(headers: NDArray[Any]) -> NDArray[np.uint64]:
    names: NDArray[np.uint64] = headers["id_hash"] + headers["scope"]
    return mix(names) & KEY_MASK


def name_keys(id_hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return mix(~id_hashes) & KEY_MASK


def has_versions(records: bytes, count: int, posted: bytes) -> bool:
    """Whether any of these originals has the version key."""
    postings = np.frombuffer(posted, np.uint64)
    own = version_keys(headers_of(records, count))
    return bool((own[rows_of(postings)] == postings & KEY_MASK).any())


def keys_of_ids(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Their id keys without a scope, and then their name keys."""
    return np.append(hashes & KEY_MASK, name_keys(hashes))


def followers_keys(ids: TextColumn, scopes: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """The members of a story with that id have this key, but for its first."""
    hashes = np.empty(len(ids), np.uint32)
    _native.hash_spellings(ids.native, hashes)
    return mix(hashes.astype(np.uint64) << np.uint64(32) | scopes) & KEY_MASK
