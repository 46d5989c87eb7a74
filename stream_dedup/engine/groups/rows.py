"""The rows that list the members of groups. Persisted.

A message that is alone has no rows, until another joins or copies it. The keys are:

| `g` name            | a group                                                          |
| `i` id, scope       | a member                                                         |
| `m` group, place    | its id and its author, unless it is a duplicate that is not kept |
| `a` group, author   | how many members that author has, and a place before the first   |
| `u` author, `i` key | nothing; the member is that author's, or has their text in it    |
| `x` number, place   | its `i` key, to expire with that original, and any kept copy     |

A place orders the members as they came: the next original's number, and then a count of messages.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.groups.summaries import Member
from stream_dedup.engine.index.records import id_hash, scope_hashes

_PLACE, KEY, PAIR = struct.Struct(">QQ"), struct.Struct(">cQ"), struct.Struct(">cQQ")
AUTHOR = struct.Struct(">Q16s")
END = b"\xff" * (_PLACE.size + 1)
AS_ORIGINAL = 2**64 - 1  # after the copies that came before it


class Group(msgspec.Struct, array_like=True, gc=False):
    id: str
    scope: bytes
    number: int  # of the message that began it, among all messages
    spelling: int  # of its first message, whose edit may begin another group under the same name
    source: int
    first_ms: int
    last_ms: int = NO_TIME
    messages: int = 0
    copies: int = 0
    authors: int | None = None
    start: bytes = END  # no member's place is before it
    has_summary: bool = False
    is_erased: bool = False  # the author of its last original was forgotten, so it has no summary


class Copy(msgspec.Struct, array_like=True, gc=False):
    """What is kept of a duplicate, beside its other rows."""

    id: str
    reason: int
    similarity: float
    time_ms: int
    text: bytes | None  # None if it is the original's, and empty if it is not known
    details: bytes
    number: int | None = None  # among its original's copies, if the verdict said
    known: str | None = None  # the id of the known row that it copies


class Arrival(NamedTuple):
    """Of the message that last placed a member."""

    source: int
    offset: int
    message: int = -1  # its number among all messages, if that is known

    def is_replay_after(self, other: "Arrival") -> bool:
        return 0 < self.source == other.source and self.offset <= other.offset


class Membership(msgspec.Struct, array_like=True, gc=False):
    name: str
    group: int
    place: bytes
    number: int
    spelling: int
    author: int  # a hash; 0 is none
    is_copy: bool
    arrival: Arrival
    quoted: int = 0  # the author of the original, if a copy's own text is kept


class Entrant(NamedTuple):
    key: bytes
    number: int  # of the original that it expires with
    place: bytes
    spelling: int
    time_ms: int
    author: int
    arrival: Arrival
    member: Member | None  # None if it is only counted
    is_copy: bool = False
    copy: Copy | None = None
    quoted: int = 0


encode = msgspec.msgpack.Encoder().encode
decode_membership = msgspec.msgpack.Decoder(Membership).decode
decode_member = msgspec.msgpack.Decoder(Member).decode
decode_group = msgspec.msgpack.Decoder(Group).decode
_decode_copy = msgspec.msgpack.Decoder(Copy).decode
place_of = _PLACE.pack
MEMBER_KEY = struct.Struct(">cQI")  # the second is the scope's hash


def member_key(hashed_id: int, scope: int) -> bytes:
    return MEMBER_KEY.pack(b"i", hashed_id, scope)


def key_in_scope(id: str, scope: bytes) -> bytes:
    return member_key(id_hash(id), scope_hashes([scope]).item() % 2**32)


def summarised(rows: dict[bytes, bytes | None]) -> Iterator[tuple[str, int]]:
    """The name and a source of each group among these changes that has a summary."""
    groups = ((key, decode_group(row)) for key, row in rows.items() if row and key[:1] == b"g")
    return ((key[1:].decode(), group.source) for key, group in groups if group.has_summary)


def named_copies(rows: dict[bytes, bytes | None]) -> Iterator[tuple[bytes, Membership]]:
    """Those among these changes that are kept or listed, each with its `x` key."""
    placed = (decode_membership(row) for key, row in rows.items() if row and key[:1] == b"i")
    for held in (each for each in placed if each.is_copy):
        key = KEY.pack(b"x", held.number) + held.place
        if len(rows[key] or b"") > MEMBER_KEY.size or rows.get(
            KEY.pack(b"m", held.group) + held.place
        ):
            yield key, held


def removed(rows: dict[bytes, bytes | None], floor: int) -> Iterator[bytes]:
    """The `x` keys of the members that these changes take away before they have expired."""
    keys = (key for key, row in rows.items() if row is None and key[:1] == b"x")
    return (key for key in keys if KEY.unpack_from(key)[1] >= floor)


def copy_in(row: bytes) -> Copy | None:
    return _decode_copy(row[MEMBER_KEY.size :]) if len(row) > MEMBER_KEY.size else None


def author_keys(key: bytes, held: Membership) -> list[bytes]:
    return [KEY.pack(b"u", each) + key for each in (held.author, held.quoted) if each]
