"""The key that shows an original to be replaced. Persisted; native/judge.c posts and probes it.

Originals with one id and scope are versions of each other, and each but the first has this key.
The id key would tell as much, but it is always present: here a filter says "none" without a read.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.records import KEY_MASK, Prepared
from stream_dedup.sketch.reference.hashing import mix


def version_keys(headers: NDArray[Any]) -> NDArray[np.uint64]:
    names: NDArray[np.uint64] = headers["id_hash"] + headers["scope"]
    return mix(names) & KEY_MASK


def most_postings(batch: Prepared) -> int:
    """Each message may add its own keys and a version key."""
    return batch.keys.size + len(batch.headers)
