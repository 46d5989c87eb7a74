"""Sketches a batch, and lays out the parts of each message's record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.batch import NO_TIME, Batch, Content
from stream_dedup.engine.index.records import (
    APPENDIX,
    FIRST_KEY,
    HAS_FIELDS,
    HAS_SCOPE_KEY,
    HAS_TEXT,
    HEADER,
    IS_CUT,
    IS_UNSHOWN,
    KEY_MASK,
    LENGTHS,
    LONGEST_TEXT,
    RULING,
    Details,
    distinct_from_scopes,
    hashes_of,
    scope_hashes,
    toggle_scopes,
)
from stream_dedup.engine.index.versions import followers_keys
from stream_dedup.engine.rule import Rule
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.sketch.columns import ByteColumn, TextColumn
from stream_dedup.sketch.ragged import Ragged, lengths_of
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.sketch.terms import TERM_KEYS, terms_of

_SCOPE_KEY = np.uint64(xxhash.xxh3_64_intdigest(b"latest"))  # all that a scope has stored have it
LEAST_NOTES = 4 + RULING.size  # bytes, with their length
_NO_DETAILS = msgspec.structs.astuple(Details())
_NO_ROWS = np.empty(0, np.bool_)
_encode = msgspec.msgpack.Encoder().encode


class Texts(NamedTuple):
    """The parts that a record has under HAS_TEXT. Each is there for every message, or for none."""

    texts: ByteColumn | None = None
    details: ByteColumn | None = None
    readings: ByteColumn | None = None
    notes: ByteColumn | None = None  # of originals that are hashed again

    @property
    def native(self) -> tuple[Any, ...]:
        return tuple(None if part is None else part.native for part in self)


class Prepared(NamedTuple):
    """What a batch's records would be, if it were stored. Row i has the parts of its own."""

    messages: Batch
    headers: NDArray[Any]
    keys: NDArray[np.uint64]  # the exact one, the id's, the sketch's, any for stories; 0 is none
    samples: Ragged
    facts: Ragged
    ids: Ragged
    trailers: Ragged
    most_bytes_each: NDArray[np.int64]  # for each row's record, with room for the padding
    texts: Texts = Texts()
    long_text_bytes: int = 0  # of those that may lie apart from their records
    exempt_rows: NDArray[np.intp] = np.empty(0, np.intp)  # to the judge they are empty
    authors: NDArray[np.uint64] | None = None  # hashed
    known: Verdicts | None = None  # against the known list; its duplicates are empty to the judge
    has_story_keys: bool = False  # native/judge/messages.h says which

    @property
    def is_released(self) -> NDArray[np.bool_]:
        """For each row, or for none."""
        return _NO_ROWS if self.messages.is_released is None else self.messages.is_released

    @property
    def native(self) -> tuple[Any, ...]:
        parts = self.samples, self.facts, self.ids, self.trailers
        return self.headers, self.keys, *parts, self.has_story_keys, self.is_released

    @property
    def term_keys(self) -> NDArray[np.uint64]:
        return self.keys[:, -TERM_KEYS - 1 : -1] if self.has_story_keys else self.keys[:, :0]

    @property
    def most_record_bytes(self) -> int:
        return int(self.most_bytes_each.sum())

    @property
    def most_postings(self) -> int:
        """Each message may add its own keys, a version key and a name key."""
        return self.keys.size + len(self.headers) * (1 if self.messages.scopes is None else 2)

    def part(self, start: int, end: int) -> Self:
        """Enough of those rows to look them up."""
        whole = self.samples, self.facts, self.ids, self.trailers
        cut = [Ragged(each.data, each.offsets[start : end + 1]) for each in whole]
        columns: list[Any] = [*cut, self.most_bytes_each[start:end]]
        headers, keys = self.headers[start:end], self.keys[start:end]
        part = type(self)(Batch([], []), headers, keys, *columns)
        return part._replace(has_story_keys=self.has_story_keys)


def pack(batch: Batch, sketcher: Sketcher, rule: Rule, *, keeps_text: bool = False) -> Prepared:
    exempt_rows = np.empty(0, np.intp)
    if batch.is_exempt is not None and batch.is_exempt.any():
        rows = np.flatnonzero(batch.is_exempt)
        exempt, batch = batch.only(rows.tolist()), batch.blanked(rows.tolist())
        texts = sketcher.readable(sketcher.masks.masked(exempt.contents), exempt.links)
        exempt_rows = rows[sketcher(texts).sizes > 0]
    if sketcher.takes_utf8 and sketcher.texts and not batch.links:  # encoded once, for all uses
        batch = replace(batch, contents=TextColumn.of(batch.contents))
    batch = replace(batch, ids=(ids := TextColumn.of(batch.ids)))
    headers = np.zeros(len(batch), HEADER)
    headers["spelling"] = _spellings(sketcher.with_links(batch.contents, batch.links), sketcher)
    headers["id_hash"] = hashes_of(ids.as_bytes())
    headers["time_ms"] = NO_TIME if batch.times_ms is None else batch.times_ms
    headers["flags"] = HAS_SCOPE_KEY * rule.against_latest
    if batch.sources is not None:
        headers["source"], headers["offset"] = batch.sources, batch.offsets

    authors = None if batch.authors is None else ByteColumn.of(batch.authors)
    trailers = np.zeros((len(batch), FIRST_KEY), np.uint64)
    if authors:
        trailers[:, 0] = np.where(authors.lengths, hashes_of(authors), 0)
    if rule.renewal_ms:
        trailers[:, 1] = headers["time_ms"]
    headers["trailer_length"] = FIRST_KEY if rule.renewal_ms else authors is not None

    masked = replace(batch, contents=sketcher.masks.masked(batch.contents))
    prepared = sketched(masked, headers, trailers, sketcher, keeps_text=keeps_text)
    if batch.is_unshown is not None:
        headers["flags"][batch.is_unshown] |= IS_UNSHOWN
    hashed_authors = None if authors is None else trailers[:, 0]
    return prepared._replace(exempt_rows=exempt_rows, authors=hashed_authors)


def sketched(
    messages: Batch,
    headers: NDArray[Any],
    first_words: NDArray[np.uint64],
    sketcher: Sketcher,
    *,
    keeps_text: bool,
) -> Prepared:
    """Derives all of their records that depends on a recipe, and completes the headers in place.

    Their contents must be masked. Each header says how many `first_words` its trailer has.
    """
    masked, ids = messages.contents, TextColumn.of(messages.ids)
    readable = sketcher.readable(masked, messages.links)
    texts, text_bytes = Texts(), np.zeros(len(headers), np.int64)
    term_keys = np.zeros((len(headers), TERM_KEYS * sketcher.recipe.has_stories), np.uint64)
    if keeps_text and sketcher.texts:
        stored, readings = ByteColumn.of(masked), sketcher.texts.readings(readable)
        texts = Texts(stored, _details(messages))
        text_bytes = sum((part.lengths for part in texts if part is not None), text_bytes)
        has_text = text_bytes <= LONGEST_TEXT
        read = TextColumn.of(stored if readings is masked else readings)
        sets = sketcher.texts.shingle(read, skips_wording=True)
        if sketcher.recipe.has_stories:
            sets.facts, term_keys = terms_of(read)
            term_keys[~has_text] = 0
        if sketcher.recipe.version > 1 and not has_text.all():  # only those need their wording
            worded = sketcher.texts.shingle(read[~has_text])
            sets.facts = sets.facts.chosen(worded.facts, ~has_text)
        if sketcher.recipe.reads_words and readings is not masked:
            kept = ByteColumn.of(list(map(_kept_reading, stored, read.as_bytes())))
            texts, text_bytes = texts._replace(readings=kept), text_bytes + kept.lengths
        sketches = sketcher.sketch(sets)
    else:
        sketches, has_text = sketcher(readable), np.zeros(len(headers), np.bool_)
    sets = sketches.sets
    headers["fingerprint"] = sets.fingerprints
    headers["size"] = sketches.sizes
    headers["id_length"] = ids.lengths
    headers["sample_length"] = sketches.sample_lengths
    headers["fact_count"] = sets.facts.lengths

    fields = _fields(messages, sketcher)
    keys = _keys(
        headers, messages.scopes, sketches.keys, term_keys, fields, sketcher.recipe.version
    )
    trailers = _trailers(headers, first_words, keys, fields)
    if sketcher.recipe.has_stories:
        keys = np.column_stack([keys, followers_keys(ids, headers["scope"])])
    headers["trailer_length"] = trailers.lengths
    flags = headers["flags"] & ~np.uint8(IS_CUT | HAS_FIELDS) | HAS_TEXT
    headers["flags"] = flags * has_text | sets.is_cut | np.uint8(HAS_FIELDS) * (fields != 0)

    words = sketches.sample_lengths + sets.facts.lengths + 2 * trailers.lengths
    sizes = HEADER.itemsize + 3 + 4 * words + ids.lengths
    sizes += (LENGTHS.itemsize + 3 + LEAST_NOTES + text_bytes) * has_text
    long_bytes = int(text_bytes.sum(where=has_text & (text_bytes >= _native.SHORTEST_APART)))
    parts = sketches.samples, sets.facts, ids.as_ragged(), trailers
    prepared = Prepared(messages, headers, keys, *parts, sizes, texts, long_bytes)
    return prepared._replace(has_story_keys=sketcher.recipe.has_stories)


def _details(messages: Batch) -> ByteColumn | None:
    """None if no message has any."""
    authors = messages.authors and ByteColumn.of(messages.authors)
    columns = messages.links, messages.scopes, authors, messages.watched
    if not any(any(column or ()) for column in columns):
        return None
    filled = (column or repeat(none) for column, none in zip(columns, _NO_DETAILS, strict=True))
    details = [_encode(Details(*row)) if any(row) else b"" for row in zip(*filled, strict=False)]
    return ByteColumn.of(details)


def _kept_reading(whole: bytes, read: bytes) -> bytes:
    """Links from outside a text only add to it, and it is not stored twice for them."""
    if not read.startswith(whole):
        return read
    return b"" if read == whole else APPENDIX + read[len(whole) :]


def _fields(messages: Batch, sketcher: Sketcher) -> NDArray[np.uint64]:
    """The word of HAS_FIELDS. Each half is 0 for a message that has nothing there."""
    fields = np.zeros(len(messages), np.uint64)
    if messages.watched:
        hashes = (hashes_of(messages.watched) | 1) << 32
        fields[:] = np.where(lengths_of(messages.watched), hashes, 0)
    if messages.links and sketcher.hash_links:
        fields |= sketcher.hash_links(messages.links)
    return fields


def _keys(
    headers: NDArray[Any],
    scopes: Sequence[bytes] | None,
    sketched: NDArray[np.uint64],
    term_keys: NDArray[np.uint64],
    fields: NDArray[np.uint64],
    version: int,
) -> NDArray[np.uint64]:
    """Also puts the scopes in the headers. An empty message has no key but its scope's."""
    has_scope_key = headers["flags"] & HAS_SCOPE_KEY
    last = [np.where(has_scope_key, _SCOPE_KEY, np.uint64(0))] if has_scope_key.any() else []
    # One text may have more watched values than a key has places.
    exact = headers["fingerprint"] ^ fields >> 32 << 32
    keys = np.column_stack([exact, headers["id_hash"], sketched, *last, term_keys])
    keys[headers["size"] == 0, : 2 + sketched.shape[1]] = 0
    keys[headers["size"] == 0, keys.shape[1] - term_keys.shape[1] :] = 0
    if scopes is not None:
        salts = scope_hashes(scopes)
        headers["scope"] = salts.astype(np.uint32)
        if version > 2:
            keys[:, 1] = distinct_from_scopes(keys[:, 1], salts)
        toggle_scopes(keys, salts)
    keys &= KEY_MASK
    return keys


def _trailers(
    headers: NDArray[Any],
    first_words: NDArray[np.uint64],
    keys: NDArray[np.uint64],
    fields: NDArray[np.uint64],
) -> Ragged:
    """Most policies need none. One that has the time of storing also gets the keys."""
    lengths = headers["trailer_length"][:, None]
    if not (lengths.any() or fields.any()):
        return Ragged.empty(len(keys), np.uint64)
    words, are_kept = [first_words], [np.arange(FIRST_KEY) < lengths]
    if (is_renewable := lengths >= FIRST_KEY).any():
        words, are_kept = [*words, keys], [*are_kept, is_renewable & (keys != 0)]
    is_kept = np.column_stack([*are_kept, fields != 0])
    return Ragged.of_lengths(np.column_stack([*words, fields])[is_kept], is_kept.sum(axis=1))


def _spellings(contents: Sequence[Content], sketcher: Sketcher) -> NDArray[np.uint32]:
    if not sketcher.texts:
        values = (each.values() if isinstance(each, Mapping) else () for each in contents)
        contents = ["\n".join(each for each in own if isinstance(each, str)) for own in values]
    hashes = np.empty(len(contents), np.uint32)
    _native.hash_spellings(TextColumn.of(contents).native, hashes)
    return hashes
