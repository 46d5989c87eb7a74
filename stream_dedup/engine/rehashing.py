"""The text is the truth: derives stored originals' samples and keys from it, under any recipe."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.records import (
    HAS_FIELDS,
    HAS_TEXT,
    HAS_VERSION_KEY,
    Unpacked,
    followers_key_in,
    located,
    unpacked,
)
from stream_dedup.engine.index.versions import name_keys, version_keys
from stream_dedup.engine.packing import LEAST_NOTES, pack, sketched
from stream_dedup.engine.rule import Rule
from stream_dedup.sketch.masks.mask import masks_of
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.sketcher import Sketcher

_TRIAL_WORDS = (4, 8, 16, 32, 64, 256, 1024, 4096)


class Block(NamedTuple):
    """Records, and postings whose rows count from the first of them."""

    records: bytes
    rows: int
    postings: bytes = b""


class Rehasher:
    """Makes the records and keys of one recipe from those of any. Pure."""

    def __init__(self, recipe: Recipe, *, keeps_text: bool) -> None:
        self._sketcher, self._keeps_text = Sketcher(recipe), keeps_text

    def __call__(self, blocks: Sequence[Block], written_with: Recipe) -> list[Block]:
        """All in one go, as a block may be tiny. Raises ValueError for one that is malformed.

        An original without text keeps its keys, unless they are another recipe's.
        """
        ends = np.cumsum([0, *(block.rows for block in blocks)])
        whole, recipe = b"".join(block.records for block in blocks), self._sketcher.recipe
        stored = unpacked(whole, int(ends[-1]))
        has_text = (stored.headers["flags"] & HAS_TEXT).astype(np.bool_)
        kept = [block.postings if written_with == recipe else b"" for block in blocks]
        if not has_text.any():
            return [each._replace(postings=own) for each, own in zip(blocks, kept, strict=True)]
        records, keys = self._derived(stored, written_with)
        if not has_text.all():
            both = Ragged.stacked([located(whole, len(keys)), records])
            chosen = both.take(np.arange(len(keys)) + len(keys) * has_text)
            records, keys[~has_text] = located(chosen.tobytes(), len(keys)), 0
        return [
            Block(
                records.data[records.offsets[a] : records.offsets[b]].tobytes(),
                b - a,
                _postings(keys[a:b]) + own,
            )
            for (a, b), own in zip(pairwise(ends.tolist()), kept, strict=True)
        ]

    def _derived(self, stored: Unpacked, written_with: Recipe) -> tuple[Ragged, NDArray[np.uint64]]:
        """The records, and a row of keys for each."""
        headers, details, recipe = stored.headers, stored.details, self._sketcher.recipe
        links = scopes = authors = watched = None
        if details:
            links, scopes, authors, watched = zip(*map(astuple, details), strict=True)
        texts: Sequence[str] = stored.texts
        if any(links or ()) or not self._sketcher.takes_utf8:
            # A mask that is applied twice may take out more than it did.
            added = tuple(mask for mask in recipe.masks if mask not in written_with.masks)
            texts = masks_of(replace(recipe, masks=added)).masked(texts)
        else:
            links = None
        has_version_key = headers["flags"] & HAS_VERSION_KEY
        headers["trailer_length"] -= headers["flags"] & HAS_FIELDS > 0
        messages = Batch(texts, stored.ids, None, scopes, links=links, authors=authors)
        messages.watched, keeps = watched, self._keeps_text
        prepared = sketched(messages, headers, stored.trailers, self._sketcher, keeps_text=keeps)
        has_name_key = headers["scope"] | (headers["size"] == 0)  # a new mask may leave it no other
        further = [
            np.where(has_version_key, version_keys(headers), np.uint64(0)),
            np.where(has_name_key, name_keys(headers["id_hash"]), np.uint64(0)),
        ]
        notes = stored.notes if self._keeps_text else None
        if notes:
            further.append(np.frombuffer(b"".join(map(followers_key_in, notes)), "<u8"))
        room = prepared.most_record_bytes + (int(notes.lengths.sum()) if notes else 0)
        out = np.empty(room // 4 + 1, np.uint32)
        parts = prepared.texts._replace(notes=notes).native
        size = _native.write_records(prepared.native, parts, out)
        keys = prepared.keys[:, : prepared.keys.shape[1] - prepared.has_story_keys]
        return located(out[: size // 4], len(headers)), np.column_stack([keys, *further])


def resized(ledger: Ledger, old: Recipe, new: Recipe) -> Ledger:
    """With about the sizes that its originals have under the new recipe.

    They come from trial texts, so every worker gets the same, even one that holds no originals.
    """
    if old == new or not ledger.originals:
        return ledger
    letters = random.Random(0).random  # whose sequence no version of Python changes
    words = [
        "".join(chr(97 + int(26 * letters())) for _ in range(5)) for _ in range(_TRIAL_WORDS[-1])
    ]
    trial = Batch([" ".join(words[:count]) for count in _TRIAL_WORDS], [""] * len(_TRIAL_WORDS))

    def sizes(recipe: Recipe) -> NDArray[np.int64]:
        packed = pack(trial, Sketcher(replace(recipe, masks=())), Rule(1, 0, 0, 0), keeps_text=True)
        keys: NDArray[np.int64] = np.count_nonzero(packed.keys, 1)
        return packed.most_bytes_each - LEAST_NOTES + _native.POSTING_BYTES * keys

    before, after = sizes(old), sizes(new)
    return ledger.grown(float(np.interp(ledger.size / ledger.originals, before, after / before)))


def _postings(keys: NDArray[np.uint64]) -> bytes:
    postings = keys | np.arange(len(keys), dtype=np.uint64)[:, None]
    return bytes(postings[keys != 0].data)
