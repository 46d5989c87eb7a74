"""The keys that an original has for its id alone. Persisted; native/judge/judge.c posts them.

Originals with one id and scope are versions of each other, and each but the first has the version
key. The id key would tell as much, but it is always present: here a filter says "none" without a
read. An original with a scope also has the name key, which finds it whatever that scope is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.records import KEY_MASK, ROW_MASK, Prepared
from stream_dedup.engine.index.table import Table
from stream_dedup.sketch.reference.hashing import mix


def version_keys(headers: NDArray[Any]) -> NDArray[np.uint64]:
    names: NDArray[np.uint64] = headers["id_hash"] + headers["scope"]
    return mix(names) & KEY_MASK


def has_versions(changes: Changes) -> bool:
    """Whether any of its originals has the version key."""
    postings, table = np.frombuffer(changes.postings, np.uint64), Table(0)
    table.extend(changes.records, changes.count, postings[:0])
    own = version_keys(table.headers())[(postings & ROW_MASK).astype(np.intp)]
    return bool((own == postings & KEY_MASK).any())


def keys_of_ids(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Their id keys without a scope, and then their name keys."""
    return np.append(hashes, mix(~hashes)) & KEY_MASK


def most_postings(batch: Prepared) -> int:
    """Each message may add its own keys, a version key and a name key."""
    return batch.keys.size + len(batch.headers) * (1 if batch.scopes is None else 2)
