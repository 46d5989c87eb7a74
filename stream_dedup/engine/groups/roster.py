"""Keeps the live members of each group, which is a story or else an original with its copies."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from stream_dedup.engine.groups.draft import Draft
from stream_dedup.engine.groups.rows import (
    AUTHOR,
    END,
    KEY,
    MEMBER_KEY,
    PAIR,
    Copy,
    Entrant,
    Group,
    Membership,
    author_keys,
    copy_in,
    decode_group,
    decode_member,
    decode_membership,
    encode,
    place_of,
)
from stream_dedup.engine.groups.summaries import MOST_MEMBERS, Member, Summary, known_time
from stream_dedup.engine.index.records import id_hash

_MOST_ENDS = 4096  # at a tick, which can have added only half as many
_MOST_ERASED = 4096  # members, in one commit
_LONGEST_WAIT = 2**16  # messages, for a copy of a known row that has no original to expire with
# A member's keys, and the room that RocksDB needs to merge them.
_ROW_BYTES, _AUTHOR_ROW_BYTES = 240, 50


class Roster:
    """One batch's changes to the groups. `lowest` is the ledger's `members_from`."""

    def __init__(self, draft: Draft, lowest: int | None) -> None:
        self.draft, self.lowest = draft, lowest
        self._rows = draft.layer.rows
        self._groups: dict[str, Group | None] = {}

    def membership(self, key: bytes) -> Membership | None:
        stored = self.draft.get(key)
        return decode_membership(stored) if stored else None

    def keys_of(self, hashed_id: int, most: int | None = None) -> list[bytes]:
        """In any scope."""
        return self._keys_under(KEY.pack(b"i", hashed_id), most)

    def names_of(self, id: str, most: int) -> list[str]:
        """Those that a group with this id may have, in any scope."""
        keys = self._keys_under(f"g{id}@".encode(), most)
        names = (key[1:].decode() for key in keys)
        return [name for name in (id, *names) if (group := self.group(name)) and group.id == id]

    def copy_at(self, held: Membership) -> Copy | None:
        return copy_in(self.draft.get(KEY.pack(b"x", held.number) + held.place) or b"")

    def copies_of(self, number: int, after: bytes, most: int) -> list[tuple[bytes, Copy | None]]:
        """The places of the members that expire with that original, and those that are kept."""
        prefix = KEY.pack(b"x", number)
        rows = islice(self.draft.scan(prefix + after + b"\0", prefix + END), most)
        return [(key[KEY.size :], copy_in(row)) for key, row in rows]

    def revise(self, key: bytes, held: Membership, **changes: object) -> None:
        """Its copy, if that is kept."""
        if copy := self.copy_at(held):
            row = key + encode(replace(copy, **changes))
            self._rows[KEY.pack(b"x", held.number) + held.place] = row

    def has_any_by(self, author: int) -> bool:
        return bool(self._keys_under(KEY.pack(b"u", author), 1))

    def erase(self, author: int) -> bool:
        """Takes their members, and the texts of their originals' copies. False if more is left."""
        rows = self._keys_under(KEY.pack(b"u", author), _MOST_ERASED)
        for row in rows:
            held, self._rows[row] = self.membership(key := row[KEY.size :]), None
            if held and held.author != author:
                self.revise(key, held, text=b"")
            elif held:
                self.remove(key, held)
                if (group := self.group(held.name)) and not held.is_copy:
                    group.is_erased = group.messages == group.copies
        return len(rows) < _MOST_ERASED

    def forget(self, hashed_id: int) -> None:
        for key in self.keys_of(hashed_id):
            self.remove(key)

    def group(self, name: str) -> Group | None:
        if name not in self._groups:
            stored = self.draft.get(b"g" + name.encode())
            self._groups[name] = decode_group(stored) if stored else None
        return self._groups[name]

    def begin(self, name: str, group: Group) -> Group:
        """In place of any that has this name."""
        group.has_summary = bool((earlier := self.group(name)) and earlier.has_summary)
        self._groups[name] = group
        return group

    def enrol(self, name: str, group: Group, new: Entrant, old: Membership | None) -> int:
        """Returns the bytes that this adds. One that stays in its group keeps its place."""
        place = old.place if old and old.group == group.number else new.place
        if old:
            self.remove(new.key, old)
        group.messages += 1
        group.copies += new.is_copy
        group.is_erased &= new.is_copy
        group.last_ms, group.start = max(group.last_ms, new.time_ms), min(group.start, place)
        if new.author and self._count(group.number, new.author, place, +1) == 1:
            group.authors = (group.authors or 0) + 1
        told = new.number, new.spelling, new.author, new.is_copy, new.arrival, new.quoted
        own = Membership(name, group.number, place, *told)
        rows = {
            new.key: encode(own),
            KEY.pack(b"x", new.number) + place: new.key + (encode(new.copy) if new.copy else b""),
        }
        if new.member:
            rows[KEY.pack(b"m", group.number) + place] = encode(new.member)
        by_author = dict.fromkeys(author_keys(new.key, own), b"")
        self._rows.update(rows | by_author)
        self.lowest = new.number if self.lowest is None else min(self.lowest, new.number)
        return _ROW_BYTES + _AUTHOR_ROW_BYTES * len(by_author) + sum(map(len, rows.values()))

    def show(self, held: Membership, member: Member) -> None:
        """Lists a copy that was only counted."""
        self._rows[KEY.pack(b"m", held.group) + held.place] = encode(member)

    def remove(self, key: bytes, old: Membership | None = None) -> None:
        if not (old := old or self.membership(key)):
            return
        self._rows[key] = self._rows[KEY.pack(b"x", old.number) + old.place] = None
        self._rows[KEY.pack(b"m", old.group) + old.place] = None
        self._rows.update(dict.fromkeys(author_keys(key, old)))
        was_last = old.author and not self._count(old.group, old.author, old.place, -1)
        if (group := self.group(old.name)) and group.number == old.group:
            group.messages -= 1
            group.copies -= old.is_copy
            if was_last and group.authors:
                group.authors -= 1

    def expire(self, floor: int) -> None:
        """Only at a tick, so that batch sizes cannot change what is left for the next."""
        if self.lowest is None or self.lowest >= floor:
            return
        rows = islice(self.draft.scan(KEY.pack(b"x", self.lowest), b"y"), _MOST_ENDS + 1)
        keys, self.lowest = list[bytes](), None
        for key, row in rows:
            if (number := KEY.unpack_from(key)[1]) >= floor or len(keys) == _MOST_ENDS:
                self.lowest = number
                break
            keys.append(row[: MEMBER_KEY.size])
        self.draft.load(keys)
        for key in keys:
            self.remove(key)

    def limit_waiting(self, next_number: int, messages: int) -> None:
        """At a tick, as `expire`. No floor would pass them on a feed that has no originals."""
        if self.lowest is None or messages <= _LONGEST_WAIT:
            return
        prefix = KEY.pack(b"x", next_number)
        rows = self.draft.scan(prefix, prefix + place_of(next_number, messages - _LONGEST_WAIT))
        for key in [row[: MEMBER_KEY.size] for _, row in islice(rows, _MOST_ENDS)]:
            self.remove(key)

    def summary(self, name: str, preferred: Sequence[int]) -> Summary | None:
        """None if it lists no member. `preferred` are hashes of authors."""
        if not (group := self.group(name)) or not (members := self._members(group, preferred)):
            return None
        times = known_time(group.first_ms), known_time(group.last_ms)
        counts = group.copies, group.authors, *times, group.messages
        return Summary(name, group.id, group.scope, *counts, members)

    def page_of(
        self, group: Group, lead: Member, after: bytes, most: int
    ) -> tuple[list[Member], bytes | None]:
        """Its members after a place, or else from the lead on, and the place to go on after."""
        listed = self._listed(group, after + b"\0" if after else group.start)
        others = (each for each in listed if each[1] != lead)
        rows = [*([] if after else [(b"", lead)]), *islice(others, most + 1)]
        return [each for _, each in rows[:most]], rows[most - 1][0] if len(rows) > most else None

    def finish(self, preferred: Sequence[str] | None) -> tuple[list[Summary], list[str]]:
        """The summaries of the groups that changed, and the names of those that have none now.

        Without a list of authors to prefer, it makes no summaries.
        """
        authors = [id_hash(author) for author in preferred or ()]
        summaries, ended = [], []
        for name, group in self._groups.items():
            if group is None:
                continue
            is_over = group.messages < 2 or group.is_erased
            is_due = not is_over and preferred is not None
            if summary := self.summary(name, authors) if is_due else None:
                summaries.append(summary)
                group.has_summary = True
            elif group.has_summary and (is_due or is_over):
                ended.append(name)
                group.has_summary = False
            self._rows[b"g" + name.encode()] = encode(group) if group.messages else None
        return summaries, ended

    def _keys_under(self, prefix: bytes, most: int | None) -> list[bytes]:
        rows = () if self.lowest is None else self.draft.scan(prefix, prefix + END)
        return [key for key, _ in islice(rows, most)]

    def _count(self, group: int, author: int, place: bytes, change: int) -> int:
        stored = self.draft.get(key := PAIR.pack(b"a", group, author))
        count, start = AUTHOR.unpack(stored) if stored else (0, place)
        count += change
        self._rows[key] = AUTHOR.pack(count, min(start, place)) if count > 0 else None
        return int(count)

    def _listed(self, group: Group, start: bytes) -> Iterator[tuple[bytes, Member]]:
        prefix = KEY.pack(b"m", group.number)
        rows = self.draft.scan(prefix + start, prefix + END)
        return ((key[KEY.size :], decode_member(row)) for key, row in rows)

    def _members(self, group: Group, preferred: Sequence[int]) -> list[Member]:
        """The lead, and then the earliest."""
        earliest = dict(islice(self._listed(group, group.start), MOST_MEMBERS))
        group.start = next(iter(earliest), END)
        if len(earliest) < MOST_MEMBERS:
            by_author = {
                id_hash(each.author): (at, each) for at, each in reversed(earliest.items())
            }
            leads: Iterable[tuple[bytes, Member] | None] = map(by_author.get, preferred)
        else:
            leads = (self._first_by(group, author) for author in preferred)
        lead = dict(islice(filter(None, leads), 1))
        return list((lead | earliest).values())[:MOST_MEMBERS]

    def _first_by(self, group: Group, author: int) -> tuple[bytes, Member] | None:
        """Each search goes on from where the last one ended, so all of them pass a member once."""
        if not (stored := self.draft.get(key := PAIR.pack(b"a", group.number, author))):
            return None
        count, start = AUTHOR.unpack(stored)
        own = (each for each in self._listed(group, start) if id_hash(each[1].author) == author)
        found = next(own, None)
        if (moved := AUTHOR.pack(count, found[0] if found else END)) != stored:
            self._rows[key] = moved
        return found
