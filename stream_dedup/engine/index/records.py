"""The stored form of an original and its index entries. Persisted; see native/index/records.h."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.batch import NO_TIME, Batch, Content
from stream_dedup.engine.rule import Rule
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.sketch.ragged import Ragged, lengths_of
from stream_dedup.sketch.sketcher import Sketcher

# A record is this header, the sample, the facts, the id padded to 4 bytes, and the trailer.
HEADER = np.dtype(
    [
        ("fingerprint", "<u8"),
        ("id_hash", "<u8"),
        ("time_ms", "<i8"),
        ("offset", "<i8"),
        ("source", "<u4"),
        ("scope", "<u4"),
        ("size", "<u4"),
        ("id_length", "<u2"),
        ("trailer_length", "<u2"),  # in words of 8 bytes; 0 throughout format 1
        ("spelling", "<u4"),  # of the text as it came: mending a link or a capital is an edit too
        ("sample_length", "<u2"),
        ("fact_count", "u1"),
        ("is_cut", "u1"),
    ]
)

# A posting is a key's top 40 bits over a row number.
ROW_BITS = 24
ROW_MASK = np.uint64(2**ROW_BITS - 1)
KEY_MASK = ~ROW_MASK
# A key yields only its newest originals, so that a flood from one template stays cheap.
KEY_CAP = 8

_NO_SCOPE = np.uint64(xxhash.xxh3_64_intdigest(b""))  # so that an empty scope equals none at all
_SCOPE_KEY = np.uint64(xxhash.xxh3_64_intdigest(b"latest"))  # every original of a scope has it


class Prepared(NamedTuple):
    """A batch that is sketched and ready to be judged. Row i has the parts of its record."""

    headers: NDArray[Any]
    keys: NDArray[np.uint64]  # the exact key, the id key, and then the sketch's; 0 is no key
    samples: Ragged
    facts: Ragged
    ids: Ragged
    trailers: Ragged
    exempt_rows: NDArray[np.intp]  # to the judge they are empty
    # As the batch had them, for summaries.
    scopes: Sequence[bytes] | None
    authors: NDArray[np.uint64] | None
    most_bytes_each: NDArray[np.int64]  # for each row's record, with room for the padding
    known: Verdicts | None = None  # against the known list; its duplicates are empty to the judge

    @property
    def native(self) -> tuple[Any, ...]:
        return self.headers, self.keys, self.samples, self.facts, self.ids, self.trailers

    @property
    def most_record_bytes(self) -> int:
        return int(self.most_bytes_each.sum())


def pack(batch: Batch, sketch: Sketcher, rule: Rule) -> Prepared:
    contents = sketch.with_links(batch.contents, batch.links)
    spellings = _spellings(contents)  # first, as it leaves each text's UTF-8 cached
    sketches = sketch(sketch.readable(batch.contents, batch.links) if sketch.mask else contents)
    ids = list(map(str.encode, batch.ids))
    id_lengths = lengths_of(ids)
    headers = np.zeros(len(batch), HEADER)
    headers["fingerprint"] = sketches.sets.fingerprints
    headers["id_hash"] = _hashes(ids)
    headers["time_ms"] = NO_TIME if batch.times_ms is None else batch.times_ms
    headers["size"] = sketches.sizes
    headers["id_length"] = id_lengths
    headers["spelling"] = spellings
    headers["sample_length"] = sketches.sample_lengths
    headers["fact_count"] = sketches.sets.facts.lengths
    headers["is_cut"] = sketches.sets.is_cut
    if batch.sources is not None:
        headers["source"], headers["offset"] = batch.sources, batch.offsets

    is_exempt = batch.is_exempt
    exempt_rows = np.flatnonzero([] if is_exempt is None else is_exempt & (sketches.sizes > 0))
    headers["size"][exempt_rows] = 0

    keys = _keys(batch, headers, sketches.keys, rule)
    trailers = _trailers(batch, headers, keys, rule)
    headers["trailer_length"] = trailers.lengths
    id_bytes = Ragged.of_lengths(np.frombuffer(b"".join(ids), np.uint8), id_lengths)
    parts = sketches.samples, sketches.sets.facts, id_bytes, trailers
    words = sketches.sample_lengths + sketches.sets.facts.lengths + 2 * trailers.lengths
    sizes = HEADER.itemsize + 3 + 4 * words + id_lengths
    return Prepared(headers, keys, *parts, exempt_rows, batch.scopes, batch.authors, sizes)


def located(records: bytes, count: int) -> Ragged:
    """A row of 4-byte words for each record. Raises ValueError unless there are so many."""
    starts = np.empty(count + 1, np.int64)
    _native.locate_records(records, starts, np.empty(count, np.uint64))
    return Ragged(np.frombuffer(records, np.uint32), starts // 4)


def id_hash(id: str | bytes) -> int:
    return xxhash.xxh3_64_intdigest(id.encode() if isinstance(id, str) else id)


def id_key(id: str, scope: bytes) -> int:
    return int((id_hash(id) ^ scope_hashes([scope])[0]) & KEY_MASK)


def scope_hashes(scopes: Sequence[bytes]) -> NDArray[np.uint64]:
    return _hashes(scopes) ^ _NO_SCOPE


def toggle_scopes(keys: NDArray[np.uint64], scopes: NDArray[np.uint64]) -> None:
    """Hashes each row's keys with its scope, or takes the scope out of them again."""
    np.bitwise_xor(keys, scopes[:, None] & KEY_MASK, out=keys, where=keys != 0)


def _keys(
    batch: Batch, headers: NDArray[Any], sketched: NDArray[np.uint64], rule: Rule
) -> NDArray[np.uint64]:
    """Also puts the scopes in the headers."""
    last = [np.full(len(batch), _SCOPE_KEY)] if rule.against_latest else []
    keys = np.column_stack([headers["fingerprint"], headers["id_hash"], sketched, *last])
    if batch.scopes is not None:
        scopes = scope_hashes(batch.scopes)
        headers["scope"] = scopes.astype(np.uint32)
        toggle_scopes(keys, scopes)
    keys &= KEY_MASK
    keys[headers["size"] == 0] = 0
    return keys


def _trailers(batch: Batch, headers: NDArray[Any], keys: NDArray[np.uint64], rule: Rule) -> Ragged:
    """The author, and for renewals the time of storing and the keys. Most policies need none."""
    if not rule.renewal_ms:
        authors = np.empty((len(batch), 0), np.uint64) if batch.authors is None else batch.authors
        return Ragged.of_matrix(np.column_stack([authors]))
    authors = np.zeros(len(batch), np.uint64) if batch.authors is None else batch.authors
    words = np.column_stack([authors, headers["time_ms"].astype(np.uint64), keys])
    is_kept = np.column_stack([np.ones((len(batch), 2), np.bool_), keys != 0])
    return Ragged.of_lengths(words[is_kept], is_kept.sum(axis=1))


def _spellings(contents: Sequence[Content]) -> NDArray[np.uint32]:
    if contents and isinstance(contents[0], Mapping):
        texts = ((value for value in each.values() if isinstance(value, str)) for each in contents)
        contents = list(map("\n".join, texts))
    hashes = np.empty(len(contents), np.uint32)
    _native.hash_spellings(tuple(contents), hashes)
    return hashes


def _hashes(values: Any) -> NDArray[np.uint64]:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, values), np.uint64, len(values))
