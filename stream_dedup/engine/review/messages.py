"""Finds a message by its id, with its verdict, its original, its copies and its story."""

import heapq
from collections.abc import Collection, Sequence
from itertools import islice, zip_longest
from operator import itemgetter
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from stream_dedup.engine.batch import SCOPE_SEPARATOR, Batch
from stream_dedup.engine.groups.roster import Roster
from stream_dedup.engine.groups.rows import Copy, Membership, key_in_scope
from stream_dedup.engine.groups.summaries import MOST_MEMBERS, Member, Summary, known_time, name_of
from stream_dedup.engine.index.records import Details, details_of, id_hash
from stream_dedup.engine.review.differences import Comparison, Mark, compared
from stream_dedup.engine.review.stored import Stored
from stream_dedup.engine.rule import Checks
from stream_dedup.engine.verdict import Reason, Verdict
from stream_dedup.engine.view import View
from stream_dedup.sketch.sketcher import Sketcher

COPIES_A_PAGE = 100
_MOST_SCOPES = 256  # in which an id is looked for, unless its own is given


class Post(msgspec.Struct, frozen=True, gc=False):
    """What the index has of a message. Whatever it does not know is None."""

    id: str
    time_ms: int | None = None
    author: str | None = None
    text: str | None = None


class Difference(NamedTuple):
    old: str  # the original's words, or none
    new: str


class Message(Post, frozen=True, kw_only=True):
    """A post with its verdict. `original` is the one that it copies or changes.

    `marks` has where the `differences` stand, in the original's text and in this one.
    """

    status: Literal["unique", "duplicate"]
    reason: str | None  # None for an original that was stored without its text
    duplicate_of: str | None = None
    similarity: float | None = None
    similar_to: str | None = None
    copy: int | None = None
    story: str | None = None
    original: Post | None = None
    differences: list[Difference] | None = None
    marks: tuple[list[Mark], list[Mark]] | None = None
    scope: bytes = b""


class Page(NamedTuple):
    posts: list[Post]
    next: bytes | None  # the place after which the next page starts


class Kept(NamedTuple):
    """A copy, and the row that leads to it."""

    key: bytes
    membership: Membership
    copy: Copy

    @property
    def time_ms(self) -> int:
        return self.copy.time_ms

    @property
    def is_hidden(self) -> bool:
        return self.copy.reason >= Reason.EXACT


class Review:
    """Reads what is committed, from any thread. A scope of None stands for any."""

    def __init__(
        self, view: View, sketcher: Sketcher, checks: Checks, preferred: Sequence[str] = ()
    ) -> None:
        self._view, self._sketcher, self._checks = view, sketcher, checks
        self._preferred = list(map(id_hash, preferred))

    def find(self, id: str, scope: bytes | None) -> list[Stored | Kept]:
        """The latest with this id in each scope, the newest first."""
        found: dict[bytes, Stored | Kept] = {}
        for each in self._view.versions([(id, scope)]):
            found[each.key] = each.after(found.get(each.key))
        if scope is None:
            keys = self._view.roster().keys_of(id_hash(id), _MOST_SCOPES)
        else:
            keys = [key_in_scope(id, scope)]
        for kept in filter(None, map(self.kept, keys)):
            if kept.key not in found or found[kept.key].time_ms <= kept.time_ms:
                found[kept.key] = kept
        return sorted(found.values(), key=lambda each: each.time_ms, reverse=True)

    def message(self, id: str, scope: bytes | None) -> Message | None:
        if not (found := self.find(id, scope)):
            return None
        return (
            self._of_copy(found[0]) if isinstance(found[0], Kept) else self._of_original(found[0])
        )

    def copies(self, id: str, scope: bytes | None, after: bytes = b"") -> tuple[Post, Page] | None:
        """The newest original with this id, and the copies of all its live versions in order."""
        if not (versions := self._view.versions([(id, scope)])):
            return None
        newest, roster = max(reversed(versions), key=lambda each: each.time_ms), self._view.roster()
        numbers = (each.number for each in versions if each.key == newest.key)
        each = [roster.copies_of(number, after, COPIES_A_PAGE + 1) for number in numbers]
        rows = list(islice(heapq.merge(*each, key=itemgetter(0)), COPIES_A_PAGE + 1))
        copies = (copy for _, copy in rows[:COPIES_A_PAGE] if copy and copy.known is None)
        posts = [replace(_post_of(copy, None), text=None) for copy in copies]
        return _post(newest), Page(posts, rows[-2][0] if len(rows) > COPIES_A_PAGE else None)

    def all_copies(self, id: str, scope: bytes | None) -> list[Post]:
        posts: list[Post] = []
        after: bytes | None = b""
        while after is not None and (found := self.copies(id, scope, after)):
            posts += found[1].posts
            after = found[1].next
        return posts

    def story(
        self, id: str, scope: bytes | None, after: bytes = b""
    ) -> tuple[Summary, Page] | None:
        """The first page has the summary's own members, and so starts with the lead."""
        if not self._sketcher.recipe.has_stories:
            return None
        roster = self._view.roster()
        names = roster.names_of(id, _MOST_SCOPES) if scope is None else [name_of(id, scope)]
        groups = {name: group for name in names if (group := roster.group(name))}
        if not groups:
            return self._lone_story(id, scope)
        name = max(groups, key=lambda each: groups[each].last_ms)
        if not (summary := roster.summary(name, self._preferred)):
            return None
        members, next = roster.page_of(groups[name], summary.members[0], after, MOST_MEMBERS)
        return summary, Page(self._posts_of(members, summary.scope, roster), next)

    def texts(self, names: Collection[tuple[str, bytes]]) -> dict[tuple[str, bytes], str]:
        """Of originals, by their ids and scopes."""
        found = {(each.id, each.details.scope): each.text for each in self._view.versions(names)}
        return {name: text for name in names if (text := found.get(name)) is not None}

    def compare(self, original: str, text: str) -> Comparison | None:
        if not self._sketcher.texts:
            return None
        [masked] = self._sketcher.masks.masked([text])
        return compared(self._sketcher, self._checks, (original, masked))

    def explain(self, batch: Batch, row: int, verdict: Verdict) -> Message:
        """Of a message that has only been asked about."""
        scope, text = batch.scopes[row] if batch.scopes else b"", None
        if self._sketcher.texts:
            [text] = self._sketcher.masks.masked([batch.contents[row]])
        message = Message(batch.ids[row], text=text, **asdict(verdict))
        if not (id := verdict.duplicate_of or verdict.similar_to):
            return message
        versions = [] if verdict.reason == "known" else self._view.versions([(id, scope)])
        links, watched = (each and each[row] for each in (batch.links, batch.watched))
        details = Details(links or (), watched=watched or b"")  # type: ignore[arg-type]
        if not versions:
            return replace(message, original=Post(id))
        return self._beside(message, details, versions[-1])

    def kept(self, key: bytes) -> Kept | None:
        view, roster = self._view, self._view.roster()
        held = roster.membership(key)
        # Its rows are committed a moment before the view has its original.
        if not held or held.number < view.floor or held.arrival.message >= view.messages:
            return None
        return Kept(key, held, copy) if (copy := roster.copy_at(held)) else None

    def _of_original(self, stored: Stored) -> Message:
        has_story = self._sketcher.recipe.has_stories and not stored.is_empty
        message = Message(
            **asdict(_post(stored)),
            status="unique",
            reason=None if stored.reason is None else stored.reason.name.lower(),
            story=stored.story or stored.id if has_story else None,
            scope=stored.details.scope,
        )
        original = None
        if stored.reason == Reason.CHANGED:
            original = self._view.at([stored.similar]).get(stored.similar)
        if not original:
            return message
        return self._beside(replace(message, similar_to=original.id), stored.details, original)

    def _of_copy(self, kept: Kept) -> Message:
        copy, reason, number = kept.copy, Reason(kept.copy.reason), kept.membership.number
        original = self._view.at([number]).get(number) if copy.known is None else None
        id, details = original.id if original else copy.known, details_of(copy.details)
        group = self._view.roster().group(kept.membership.name)
        message = Message(
            **asdict(_post_of(copy, original)),
            status=reason.status,
            reason=reason.name.lower(),
            story=group.id if group and self._sketcher.recipe.has_stories else None,
            scope=details.scope,
        )
        if kept.is_hidden:
            closeness = float(np.round(copy.similarity, 4))
            message = replace(message, duplicate_of=id, similarity=closeness, copy=copy.number)
        elif reason == Reason.ALLOWED:
            message = replace(message, similar_to=id)
        if not original:
            return replace(message, original=None if id is None else Post(id))
        return self._beside(message, details, original)

    def _beside(self, message: Message, details: Details, original: Stored) -> Message:
        message = replace(message, original=_post(original))
        if message.text is None or original.text is None:
            return message
        links = original.details.links, details.links
        texts = original.text, message.text
        _, words, *marks = compared(
            self._sketcher, self._checks, texts, links if any(links) else None
        )
        watched = (each.watched.split(SCOPE_SEPARATOR) for each in (original.details, details))
        words += [
            (_decoded(old), _decoded(new))
            for old, new in zip_longest(*watched, fillvalue=b"")
            if old != new
        ]
        return replace(message, differences=list(map(Difference._make, words)), marks=tuple(marks))

    def _lone_story(self, id: str, scope: bytes | None) -> tuple[Summary, Page] | None:
        """A message that nothing has joined or copied is in no group."""
        firsts = dict.fromkeys([id.rpartition("#")[0] or id, id])
        for each in (found for first in firsts for found in self.find(first, scope)):
            if isinstance(each, Stored) and not each.is_empty and (each.story or each.id) == id:
                (_, own, author, _), time_ms = msgspec.structs.astuple(each.details), each.time_ms
                figures = 0, 1 if author else None, known_time(time_ms), known_time(time_ms), 1
                summary = Summary(name_of(id, own), id, own, *figures, [Member(each.id, author)])
                return summary, Page([_post(each)], None)
        return None

    def _posts_of(self, members: list[Member], scope: bytes, roster: Roster) -> list[Post]:
        """One that has expired or been forgotten since it was listed has no text."""
        held = list(
            filter(None, (roster.membership(key_in_scope(each.id, scope)) for each in members))
        )
        originals, posts = self._view.at({each.number for each in held}), {}
        for each in held:
            original = originals.get(each.number)
            if copy := roster.copy_at(each):
                posts[copy.id] = _post_of(copy, original)
            elif original and not each.is_copy:
                posts[original.id] = _post(original)
        return [posts.get(m.id) or Post(m.id, author=_decoded(m.author) or None) for m in members]


def _post(stored: Stored) -> Post:
    author = _decoded(stored.details.author) or None
    return Post(stored.id, known_time(stored.time_ms), author, stored.text)


def _post_of(copy: Copy, original: Stored | None) -> Post:
    text = _decoded(copy.text) if copy.text else None
    if copy.text is None and original:
        text = original.text
    author = _decoded(details_of(copy.details).author) or None
    return Post(copy.id, known_time(copy.time_ms), author, text)


def _decoded(text: bytes) -> str:
    return text.decode(errors="surrogatepass")
