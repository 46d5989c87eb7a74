"""The stored form of an original and its index entries. Persisted; see native/index/records.h."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.sketch.columns import ByteColumn, TextColumn
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.reference.hashing import mix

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
        ("flags", "u1"),
    ]
)
IS_CUT = 1  # this and HAS_FIELDS are the only flags of a record without text
# Three parts then follow the trailer, and their lengths the header: the text, its `Details`, and
# its reading, which is the text as the sketch sees it if that is another. Its facts are terms.
HAS_TEXT = 2
APPENDIX = b"\xff"  # starts a reading that is the text and then these further bytes
HAS_VERSION_KEY, HAS_SCOPE_KEY = 4, 8  # what a text cannot tell of its keys
IS_UNSHOWN = 16  # a message that is not to be stored, or a record whose id and text are purged
IS_APART = 32  # the three parts are in a text file, and the record ends with their place there
HAS_FIELDS = 64  # the trailer ends with a word of hashes: the watched values' over the links'
HAS_NOTES = 128  # a fourth length, and that much after the trailer: any story, and a RULING
RULING = struct.Struct("<Q")
PLACE = np.dtype([("file", "<u4"), ("checksum", "<u4"), ("offset", "<u8")])
LENGTHS = np.dtype([("text", "<u4"), ("details", "<u4"), ("reading", "<u4")])
LONGEST_TEXT = 2**18  # bytes, with its details; a long article has a tenth of that
LARGEST_RECORD = 4 * LONGEST_TEXT  # a reading can be longer than its text

# A trailer starts with the author's hash. For renewals the time of storing follows, and the keys.
FIRST_KEY = 2

# A posting is a key's top 40 bits over a row number.
ROW_BITS = 24
ROW_MASK = np.uint64(2**ROW_BITS - 1)
KEY_MASK = ~ROW_MASK
# A key yields only its newest originals, so that a flood from one template stays cheap.
KEY_CAP = 8

_NO_SCOPE = np.uint64(xxhash.xxh3_64_intdigest(b""))  # so that an empty scope equals none at all


class Details(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What is kept beside a text. A record that has none of it leaves it out."""

    links: Sequence[str] = ()
    scope: bytes = b""
    author: bytes = b""
    watched: bytes = b""


class Unpacked(NamedTuple):
    """Records in columns, without what is derived. One without text has an empty one."""

    headers: NDArray[Any]
    ids: TextColumn
    texts: TextColumn
    details: list[Details] | None  # None if no record has any
    trailers: NDArray[np.uint64]  # the words before the keys, which only a long enough one has
    notes: ByteColumn | None  # None if no record has any
    authors: NDArray[np.uint64]  # hashes; 0 is none


class Parts(NamedTuple):
    """Where each record starts, and each of its parts, in bytes. Its text may be a `PLACE`."""

    starts: NDArray[np.int64]
    headers: NDArray[Any]
    ids: NDArray[np.int64]
    trailers: NDArray[np.int64]
    notes: NDArray[np.int64]
    note_lengths: NDArray[np.int64]
    texts: NDArray[np.int64]
    lengths: NDArray[Any]
    authors: NDArray[np.uint64]  # hashes; 0 is none

    @classmethod
    def of(cls, records: bytes, count: int) -> Self:
        starts = 4 * located(records, count).offsets[:-1]
        headers = items_at(records, starts, HEADER)
        has_text = (headers["flags"] & HAS_TEXT).astype(np.bool_)
        has_notes = has_text & (headers["flags"] & HAS_NOTES > 0)
        lengths, noted = np.zeros(count, LENGTHS), np.zeros(count, np.int64)
        lengths[has_text] = items_at(records, starts[has_text] + HEADER.itemsize, LENGTHS)
        after = starts + HEADER.itemsize + LENGTHS.itemsize * has_text
        noted[has_notes] = items_at(records, after[has_notes], np.dtype("<u4"))
        words = headers["sample_length"].astype(np.int64) + headers["fact_count"] + has_notes
        ids = after + 4 * words
        trailers = ids + (headers["id_length"].astype(np.int64) + 3) // 4 * 4
        notes = trailers + 8 * headers["trailer_length"].astype(np.int64)
        authors = np.zeros(count, np.uint64)
        has_author = headers["trailer_length"] > (headers["flags"] & HAS_FIELDS > 0)
        authors[has_author] = items_at(records, trailers[has_author], np.dtype("<u8"))
        texts = notes + (noted + 3) // 4 * 4
        return cls(starts, headers, ids, trailers, notes, noted, texts, lengths, authors)


_decode_details = msgspec.msgpack.Decoder(Details).decode


def details_of(stored: bytes) -> Details:
    return _decode_details(stored) if stored else Details()


def located(records: bytes | NDArray[np.uint32], count: int) -> Ragged:
    """A row of 4-byte words for each record. Raises ValueError unless there are so many."""
    starts = np.empty(count + 1, np.int64)
    _native.locate_records(records, starts, np.empty(count, np.uint64))
    return Ragged(np.frombuffer(records, np.uint32), starts // 4)


def headers_of(records: bytes, count: int) -> NDArray[Any]:
    return items_at(records, 4 * located(records, count).offsets[:-1], HEADER)


def unpacked(records: bytes, count: int) -> Unpacked:
    """Raises ValueError unless there are so many, each with any text in it."""
    at = Parts.of(records, count)
    headers, lengths = at.headers, at.lengths
    if (headers["flags"] & IS_APART).any():
        raise ValueError("a record lacks its text")
    trailers = np.zeros((count, FIRST_KEY), np.uint64)
    for word in range(min(headers["trailer_length"].max(initial=0), FIRST_KEY)):
        rows = headers["trailer_length"] > word
        trailers[rows, word] = items_at(records, at.trailers[rows] + 8 * word, np.dtype("<u8"))
    details = None
    if lengths["details"].any():
        stored = _cut(records, at.texts + lengths["text"], lengths["details"])
        details = [details_of(each) for each in stored]
    ids = TextColumn.of(_cut(records, at.ids, headers["id_length"]))
    notes = _cut(records, at.notes, at.note_lengths) if at.note_lengths.any() else None
    texts = TextColumn.of(_cut(records, at.texts, lengths["text"]))
    return Unpacked(headers, ids, texts, details, trailers, notes, at.authors)


def followers_key_in(notes: bytes) -> bytes:
    """Any story starts with it."""
    return notes[: -RULING.size][:8].ljust(8, b"\0")


def items_at(data: Any, starts: NDArray[np.int64], kind: np.dtype[Any]) -> NDArray[Any]:
    """Through a view with an item at every byte, so that each is one copy."""
    places = max(len(data) - kind.itemsize + 1, 0)
    items: NDArray[Any] = np.ndarray(places, f"V{kind.itemsize}", data, strides=1)[starts]
    return items.view(kind)


def rows_of(postings: NDArray[np.uint64]) -> NDArray[np.int64]:
    return (postings & ROW_MASK).view(np.int64)


def id_hash(id: str | bytes) -> int:
    return xxhash.xxh3_64_intdigest(id.encode() if isinstance(id, str) else id)


def id_keys(ids: Sequence[str], scopes: Sequence[bytes]) -> NDArray[np.uint64]:
    hashes, salts = hashes_of(list(map(str.encode, ids))), scope_hashes(scopes)
    return (distinct_from_scopes(hashes, salts) ^ salts) & KEY_MASK


def distinct_from_scopes(
    id_hashes: NDArray[np.uint64], scopes: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """Since recipe 3. Or every id that is its own scope would cancel out, and all have one key."""
    return np.where(id_hashes == scopes ^ _NO_SCOPE, mix(id_hashes), id_hashes)


def hashes_of(values: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, values), np.uint64, len(values))


def scope_hashes(scopes: Sequence[bytes]) -> NDArray[np.uint64]:
    return hashes_of(scopes) ^ _NO_SCOPE


def toggle_scopes(keys: NDArray[np.uint64], scopes: NDArray[np.uint64]) -> None:
    """Hashes each row's keys with its scope, or takes the scope out of them again."""
    np.bitwise_xor(keys, scopes[:, None] & KEY_MASK, out=keys, where=keys != 0)


def _cut(data: bytes, starts: NDArray[np.int64], lengths: NDArray[Any]) -> ByteColumn:
    return ByteColumn(data, np.column_stack([starts, starts + lengths]))
