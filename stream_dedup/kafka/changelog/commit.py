"""What a batch leaves in the changelog: a whole commit, or how it differs from the one before."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from stream_dedup.engine.expiry.ledger import TICK
from stream_dedup.engine.index.interface import Changes
from stream_dedup.sketch.recipe import Recipe


class WarmUp(msgspec.Struct, frozen=True):
    """What a new index has yet to learn before it gives any verdict. Persisted."""

    is_preloading: bool = False
    old_group: str | None = None
    handover: dict[str, int] = {}  # by `Topics.log_name`: where that group's output ends
    old_ends: list[int] = []  # of its changelog's partitions, when they were last read


class Commit(msgspec.Struct, frozen=True, omit_defaults=True):
    """Persisted. A restore can start at any of these."""

    recipe: Recipe
    changes: Changes
    positions: dict[str, int]  # by `Topics.log_name`: where the input can safely resume
    warm_up: WarmUp | None = None
    division: str = ""  # `Division.flag`


class Delta(NamedTuple):
    """Persisted, since format 2. On a slow feed, whole commits would outweigh their originals."""

    messages_before: int
    messages: int
    originals: int
    size: int
    pending: bytes
    records: bytes
    postings: bytes
    forgets: list[tuple[int, int]]
    moves: list[tuple[int, int]]  # a partition's place among the positions, and its new offset
    tallies: dict[int, bytes] = {}  # noqa: RUF012 (never changed in place)
    members: dict[bytes, bytes | None] = {}  # noqa: RUF012 (since format 3)

    def applied(self, before: Commit) -> Commit:
        ledger, positions = before.changes.ledger, before.positions
        after = replace(
            ledger,
            messages=ledger.messages + self.messages,
            next_number=ledger.next_number + self.originals,
            open_size=ledger.open_size + self.size,
            pending=ledger.pending + self.pending,
        )
        stored = self.records, self.postings, self.forgets
        changes = Changes(ledger.next_number, *stored, after, self.tallies, self.members)
        names = list(positions)
        moved = positions | {names[at]: to for at, to in self.moves}
        return replace(before, changes=changes, positions=moved)


def shortened(commit: Commit, before: Commit | None) -> Commit | Delta:
    """A delta, wherever one can say it all. After a tick comes a whole one."""
    if before is None:
        return commit
    changes, old, new = commit.changes, before.changes.ledger, commit.changes.ledger
    if old.messages // TICK != new.messages // TICK:
        return commit
    offsets = enumerate(zip(before.positions.values(), commit.positions.values(), strict=True))
    delta = Delta(
        messages_before=old.messages,
        messages=new.messages - old.messages,
        originals=changes.count,
        size=new.open_size - old.open_size,
        pending=new.pending[len(old.pending) :],
        records=changes.records,
        postings=changes.postings,
        forgets=changes.forgets,
        moves=[(at, to) for at, (earlier, to) in offsets if to != earlier],
        tallies=changes.tallies,
        members=changes.members,
    )
    return delta if delta.applied(before) == commit else commit
