"""Puts judged messages in their groups."""

from typing import NamedTuple

import numpy as np

from stream_dedup.engine.groups.roster import Roster
from stream_dedup.engine.groups.rows import (
    AS_ORIGINAL,
    Arrival,
    Copy,
    Entrant,
    Group,
    Membership,
    member_key,
    place_of,
)
from stream_dedup.engine.groups.summaries import Member, name_of
from stream_dedup.engine.index.records import HAS_TEXT, IS_UNSHOWN, details_of, unpacked
from stream_dedup.engine.judging import Judging
from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.sketch.columns import TextColumn

_READ = ["id_hash", "scope", "spelling", "time_ms", "source", "offset", "flags"]


class _Host(NamedTuple):
    """The original that a message copies, or the member of a story that it joined."""

    id: str
    entrant: Entrant
    is_renewed: bool
    has_text: bool


class Enrolment:
    """Of one batch. `first_message` is the count of messages before it."""

    def __init__(
        self, roster: Roster, judging: Judging, first_message: int, *, keeps_copies: bool
    ) -> None:
        self._roster, self._judging, self._batch = roster, judging, judging.batch
        self._first_message, self._keeps_copies = first_message, keeps_copies
        self._ids = TextColumn.of(judging.batch.messages.ids).as_bytes()
        columns = *judging.batch.texts[:2], judging.batch.messages.scopes
        self._texts, self._all_details, self._scopes = (list(each or ()) for each in columns)
        self._headers = self._batch.headers[_READ].tolist()
        judging.hosts = b""
        known = self._batch.known if keeps_copies and self._batch.known else Verdicts.none()
        self._known_rows, told = (
            known.duplicate_rows,
            (known.duplicate_of, known.similarities.tolist()),
        )
        self._known = dict(zip(self._known_rows.tolist(), zip(*told, strict=True), strict=True))

    def take(self, start: int, end: int, next_number: int) -> int:
        """The rows that have just been judged. Returns the bytes that they add."""
        judging, headers, roster = self._judging, self._batch.headers[start:end], self._roster
        is_stored = judging.sizes[start:end] > 0
        numbers = (next_number + is_stored.cumsum() - is_stored).tolist()
        keys = list(map(member_key, headers["id_hash"].tolist(), headers["scope"].tolist()))
        hosts, reasons = self._hosts(start, end), judging.reasons[start:end]
        is_placed = (is_stored & (headers["size"] > 0)) | (reasons >= Reason.EXACT)
        is_withdrawn = (reasons == Reason.EDIT) & (headers["flags"] & IS_UNSHOWN > 0)
        roster.draft.load([*keys, *(host.entrant.key for host in hosts.values())])
        size, known = 0, self._known
        for at in np.flatnonzero(self._batch.is_released[start:end]).tolist():
            self._release(keys[at], is_stored=is_placed[at])
        if known:
            is_placed |= np.isin(np.arange(start, end), self._known_rows)
        for at in np.flatnonzero(is_placed | is_withdrawn).tolist():
            if is_withdrawn[at]:
                roster.remove(keys[at])
            elif start + at in known:
                size += self._keep_known(start + at, keys[at], numbers[at])
            elif (host := hosts.get(start + at)) or roster.draft.get(keys[at]):
                size += self._place(start + at, keys[at], numbers[at], host)
        return size

    def take_counts(self, verdicts: Verdicts) -> None:
        """Once the copies are counted. Readers see the allowed ones, so those are always listed."""
        for row in np.flatnonzero(verdicts.reasons == Reason.ALLOWED).tolist():
            if not self._is_unlisted(row) and (placed := self._placed_by(row)):
                self._roster.show(placed[1], self._member(row))
                self._roster.revise(*placed, reason=Reason.ALLOWED.value)
        if self._keeps_copies and verdicts.copy_numbers is not None:
            columns = verdicts.duplicate_rows.tolist(), verdicts.copy_numbers.tolist()
            for row, number in zip(*columns, strict=True):
                if number and (placed := self._placed_by(row)):
                    self._roster.revise(*placed, number=number)

    def _placed_by(self, row: int) -> tuple[bytes, Membership] | None:
        """None if a later message has placed it again."""
        held = self._roster.membership(key := member_key(*self._headers[row][:2]))
        return (key, held) if held and held.arrival.message == self._first_message + row else None

    def _release(self, key: bytes, *, is_stored: bool) -> None:
        """One that is not stored, such as a late one under `against_latest`, stays a copy."""
        if not (held := self._roster.membership(key)) or not held.is_copy:
            return
        if is_stored:
            self._roster.remove(key, held)
        else:
            self._roster.revise(key, held, reason=Reason.RELEASED.value)

    def _keep_known(self, row: int, key: bytes, number: int) -> int:
        """It is in no group, and expires with the next original."""
        old, new = self._roster.membership(key), self._entrant(row, key, number, None)
        if self._is_unlisted(row) or (old and new.arrival.is_replay_after(old.arrival)):
            return 0
        (id, similarity), message = self._known[row], self._first_message + row
        told = Reason.KNOWN.value, similarity, new.time_ms, self._text(row), self._details(row)
        copy = Copy(self._ids[row].decode(), *told, known=id)
        new = new._replace(place=place_of(number, message), member=None, is_copy=True, copy=copy)
        return self._roster.enrol("", Group("", b"", message, 0, 0, new.time_ms), new, old)

    def _is_unlisted(self, row: int) -> bool:
        is_unlisted = self._batch.messages.is_unlisted
        return is_unlisted is not None and bool(is_unlisted[row])

    def _text(self, row: int) -> bytes:
        return self._texts[row] if self._headers[row][-1] & HAS_TEXT else b""

    def _details(self, row: int) -> bytes:
        return self._all_details[row] if self._all_details else b""

    def _member(self, row: int) -> Member:
        return Member(self._ids[row].decode(), details_of(self._details(row)).author)

    def _hosts(self, start: int, end: int) -> dict[int, _Host]:
        origins = self._judging.origins[start:end]
        rows = np.flatnonzero(origins["number"] >= 0)
        stored, hosts = unpacked(self._judging.hosts or b"", len(rows)), {}
        columns = rows.tolist(), stored.ids.as_bytes(), stored.headers[_READ].tolist()
        for at, (row, id, header) in enumerate(zip(*columns, strict=True)):
            hashed_id, scope, spelling, time_ms, source, offset, flags = header
            number, renewed, _, author = origins.item(row)
            member = Member(id.decode(), stored.details[at].author if stored.details else b"")
            key, place = member_key(hashed_id, scope), place_of(number, AS_ORIGINAL)
            told = spelling, time_ms, author, Arrival(source, offset)
            entrant = Entrant(key, renewed or number, place, *told, member)
            hosts[start + row] = _Host(member.id, entrant, renewed > 0, bool(flags & HAS_TEXT))
        return hosts

    def _place(self, row: int, key: bytes, number: int, host: _Host | None) -> int:
        roster, stories = self._roster, self._judging.stories
        old, new = roster.membership(key), self._entrant(row, key, number, host)
        is_own_host = bool(host and host.entrant.key == key)
        if new.arrival.is_replay_after(old.arrival) if old else is_own_host and new.is_copy:
            if old:  # its group is summarised again, as a crash may have cut that off
                roster.group(old.name)
            return 0
        id = (stories[row] if stories else None) or (host.id if host else self._ids[row].decode())
        scope = self._scopes[row] if self._scopes else b""
        name = name_of(id, scope)
        if old and not host and (old.name, old.spelling) != (name, new.spelling):
            roster.remove(key, old)  # it is alone now
            return 0

        group, held = roster.group(name), host and roster.membership(host.entrant.key)
        first = host.entrant if host else new
        # The group of an earlier text of this id gives way to that of the present one.
        is_named_anew = host and host.id == id and not (stories and held)
        if not group or not group.messages or (is_named_anew and group.spelling != first.spelling):
            begun = self._first_message + row, first.spelling, new.arrival.source, first.time_ms
            group = roster.begin(name, Group(id, scope, *begun))
        if self._batch.authors is not None:
            group.authors = group.authors or 0

        size = 0
        if host and (new.is_copy or not is_own_host):
            # An id that has since become a copy stays one, unless it is back at this text.
            is_due = not held or (
                is_own_host if held.is_copy else host.is_renewed or held.name != name
            )
            size += roster.enrol(name, group, host.entrant, held) if is_due else 0
        is_resent = old and (old.group, old.spelling) == (group.number, new.spelling)
        if not (new.is_copy and (is_own_host or is_resent)):
            size += roster.enrol(name, group, new, old)
        return size

    def _entrant(self, row: int, key: bytes, number: int, host: _Host | None) -> Entrant:
        batch, reason = self._batch, self._judging.reasons.item(row)
        _, _, spelling, time_ms, source, offset, _ = self._headers[row]
        author = 0 if batch.authors is None else batch.authors.item(row)
        told = spelling, time_ms, author, Arrival(source, offset, self._first_message + row)
        if not host or reason < Reason.EXACT:
            return Entrant(key, number, place_of(number, AS_ORIGINAL), *told, self._member(row))
        place = place_of(number, self._first_message + row)
        new = Entrant(key, host.entrant.number, place, *told, None, is_copy=True)
        if not self._keeps_copies or self._is_unlisted(row):
            return new
        is_same = 0 < spelling == host.entrant.spelling  # a lone surrogate leaves it 0
        text = None if is_same and host.has_text else self._text(row)
        member, similarity = self._member(row), self._judging.similarities.item(row)
        copy = Copy(member.id, reason, similarity, time_ms, text, self._details(row))
        return new._replace(member=member, copy=copy, quoted=host.entrant.author if text else 0)
