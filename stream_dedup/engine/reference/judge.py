"""The verdict on each message of a stream, given the originals before it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np
from msgspec import structs

from stream_dedup.engine.index.records import KEY_CAP
from stream_dedup.engine.reference.record import Record
from stream_dedup.engine.reference.story import PROBED_ALONE, Story
from stream_dedup.engine.reference.verify import (
    Match,
    differs_in_fields,
    is_copy,
    match_of,
    repeats_links,
    resemblance,
)
from stream_dedup.engine.rule import Checks, Rule, Verifier
from stream_dedup.engine.verdict import UNIQUE, Reason, Verdict

MOST_READ = 4  # of a message's matches, which bounds its work in a flood from one template
# A message that seems later than this may be on time, and the original's clock in another zone.
_DISORDER_MS = 15 * 60_000
_EXACT = Match(Reason.EXACT, 1.0)


class Latest(NamedTuple):
    number: int | None  # of the one original that counts
    since_ms: float  # an earlier message is late


class Judge:
    """Originals are numbered from 0 as they come. Those below `floor` have expired.

    When to raise the floor is the business of engine/expiry/ledger.py, and counting that of
    engine/groups/counting.py.
    """

    def __init__(self, verifier: Verifier) -> None:
        self.floor = 0
        self._verifier, self._rule = verifier, verifier.rule
        self.named = 0  # the number of the original in the last verdict that had one
        self._originals: list[Record] = []
        self._numbers_by_key: dict[int, list[int]] = defaultdict(list)
        self._last_followers: dict[tuple[str, int], int] = {}  # by a story's id and scope
        self._forgotten_below: dict[str | int, int] = {}

    @property
    def originals(self) -> int:
        """How many have been stored, with the renewals."""
        return len(self._originals)

    def check(self, message: Record) -> Verdict:
        """Only originals are stored, so matches do not chain."""
        verdict, story = self._judged(message)
        if verdict.is_duplicate:
            self._note_copy(self._originals[self.named], message.time_ms)
        elif self._is_kept(message):
            self._store(replace(message, story=story), message.time_ms)
        return verdict

    def forget(self, id_or_author: str | int) -> None:
        """The originals so far with this id, or with this author's hash, in any scope."""
        self._forgotten_below[id_or_author] = len(self._originals)

    def query(self, message: Record) -> Verdict:
        return self._judged(message)[0]

    def _judged(self, message: Record) -> tuple[Verdict, Story | None]:
        verdict, story = self._verdict(message), None
        if Checks.STORIES in self._rule.checks and verdict.is_duplicate:
            story = self._originals[self.named].story
        elif Checks.STORIES in self._rule.checks and message.size and self._is_kept(message):
            story = self._story(message)
        return structs.replace(verdict, story=story and story.id), story

    def _story(self, message: Record) -> Story:
        if message.text is None:
            return Story(message.id, [])
        known = self._look_up([message.exact_key, message.id_key])
        if readings := [n for n, each in known.items() if _is_same_record(message, each)]:
            return _story_of(known[min(readings)])

        # The candidates share two terms with it, or are the last to have had one of its heaviest.
        found = [self._look_up([key]) for key in message.term_keys]
        numbers = {n for n, keys in Counter(chain(*found)).items() if keys > 1}
        numbers.update(max(each) for each in found[:PROBED_ALONE] if each)
        threshold = self._rule.story_threshold
        pulls = [
            (_story_of(each).pull(message.facts, threshold), n)
            for n, each in self._live(message, numbers).items()
        ]
        pull, number = max(pulls, default=(0, 0))
        if pull:
            return _story_of(self._originals[number]).joined(message.facts)

        # An id that is edited away from the story that it opened cannot give its name to another.
        is_taken = self._last_followers.get((message.id, message.scope), -1) >= self.floor
        suffix = f"#{message.spelling:08x}" if is_taken else ""
        return Story.opened(message.id + suffix, message.facts)

    def _live(self, message: Record, numbers: Iterable[int]) -> dict[int, Record]:
        in_reach = self._in_reach(message, {n: self._originals[n] for n in numbers})
        return {n: each for n, each in in_reach.items() if not self._has_successor(message, n)}

    def _verdict(self, message: Record) -> Verdict:
        # 1. An empty text matches nothing, and nor does an exempt or a released one.
        if not message.size:
            return UNIQUE[Reason.EXEMPT if message.is_exempt else Reason.EMPTY]
        if message.is_released:
            return UNIQUE[Reason.RELEASED]

        # 2. An original that is met again at its own place in a log is a replay, and stays unique.
        known = self._look_up([message.exact_key, message.id_key])
        readings = [n for n, each in known.items() if _is_same_record(message, each)]

        # 3. Under its own id, a message repeats the latest text or else is an edit.
        versions = {n: each for n, each in known.items() if _has_same_id(message, each)}
        usual = UNIQUE[Reason.NEW]
        if in_reach := self._in_reach(message, versions):
            latest, usual = max(in_reach), UNIQUE[Reason.EDIT]
            if not readings and self._has_same_text(message, versions[latest]):
                return self._copy(message, {latest: _EXACT}) or usual
            if readings or Checks.EDITS not in self._rule.checks:
                return usual
        elif (
            not readings
            and sum(_is_yet_to_come(message, each) for each in versions.values()) >= KEY_CAP
        ):
            return UNIQUE[Reason.EDIT]  # so many versions may hide that this is a replay

        # 4. Under another id, the same normalised text is an exact copy.
        others = {} if readings else self._others(message, known)
        copies = {
            n: _EXACT for n, each in others.items() if each.fingerprint == message.fingerprint
        }
        if verdict := self._copy(message, copies):
            return verdict

        # 5. Each original that shares a key is a candidate, and the closest are read. The exact key
        # also yields those whose core is this text.
        candidates = self._others(message, known | self._look_up(message.band_keys))
        matches = {
            n: match_of(self._verifier, message, each)
            for n, each in candidates.items()
            if not readings or n < min(readings) or _shares_log(message, each)
        }
        # A replay stays an original, and may be `changed` again from what came before it.
        if not readings and (
            verdict := self._copy(message, matches) or self._link(message, matches)
        ):
            return verdict
        for n in self._closest(message, matches) if usual.reason == "new" else ():
            if not (
                matches[n].is_loose or is_copy(self._verifier, matches[n], message, candidates[n])
            ):
                return Verdict("unique", "changed", similar_to=candidates[n].id)
        return usual

    def _store(self, original: Record, time_ms: int | None) -> None:
        keys = original.exact_key, original.id_key, *original.band_keys, *original.term_keys
        for key in set(keys) - {0}:
            self._numbers_by_key[key].append(len(self._originals))
        if original.story and original.story.id != original.id:
            self._last_followers[original.story.id, original.scope] = len(self._originals)
        self._originals.append(replace(original, stored_ms=time_ms, last_ms=time_ms))

    def _is_kept(self, message: Record) -> bool:
        """The latest message of a scope is kept even if it is empty, and a late one is not."""
        if message.is_unshown:
            return False
        if not self._rule.against_latest:
            return message.size > 0
        return message.time_ms is None or message.time_ms >= self._latest(message).since_ms

    def _note_copy(self, original: Record, time_ms: int | None) -> None:
        """Originals expire oldest first, so one that is renewed and has aged is stored again."""
        if time_ms is not None and original.stored_ms is not None and original.last_ms is not None:
            original.last_ms = max(original.last_ms, time_ms)
            if 0 < self._rule.renewal_ms < time_ms - original.stored_ms:
                self._store(original, time_ms)

    def _look_up(self, keys: list[int]) -> dict[int, Record]:
        """A key yields only its newest originals, which keeps a flood cheap."""
        numbers = (n for key in keys for n in self._numbers_by_key.get(key, [])[-KEY_CAP:])
        return {n: self._originals[n] for n in numbers if n >= self.floor}

    def _in_reach(self, message: Record, originals: dict[int, Record]) -> dict[int, Record]:
        return {
            n: original
            for n, original in originals.items()
            if original.scope == message.scope
            and _is_within(self._rule, message, original)
            and not _is_yet_to_come(message, original)
            and n >= self._forgotten_below.get(original.id, 0)
            and n >= self._forgotten_below.get(original.author, 0)
        }

    def _is_replaced(self, message: Record, number: int) -> bool:
        is_earlier = self._rule.against_latest and number != self._latest(message).number
        return is_earlier or self._has_successor(message, number)

    def _has_successor(self, message: Record, number: int) -> bool:
        """Another text of its id, or its renewal. KEY_CAP later versions may hide one."""
        original = self._originals[number]
        found = self._look_up([original.id_key])
        later = [each for n, each in found.items() if n > number and _has_same_id(each, original)]
        return len(later) == KEY_CAP or any(
            each.time_ms == original.time_ms and each.stored_ms != each.time_ms
            if self._has_same_text(each, original)
            else not _is_yet_to_come(message, each)
            for each in later
        )

    def _latest(self, message: Record) -> Latest:
        """A message from amid a run of repeats ends that run, and does not become the latest."""
        found = {
            n: each
            for n, each in self._look_up(message.band_keys[-1:]).items()
            if each.scope == message.scope and not _is_yet_to_come(message, each)
        }
        if not found:
            return Latest(None, -inf)
        newest = found[max(found)]
        if newest.time_ms is None:
            return Latest(max(found), -inf)
        # One wrong clock must not make every later message late.
        horizon_ms = inf if message.time_ms is None else message.time_ms + self._rule.window_ms
        ends_ms = [
            each.last_ms
            for each in found.values()
            if each.time_ms is not None and each.last_ms is not None
            if each.time_ms <= horizon_ms and not _is_stored_again(each, newest)
        ]
        if (end_ms := max(ends_ms, default=-inf)) <= newest.time_ms <= horizon_ms:
            is_near = message.time_ms is None or message.time_ms >= newest.time_ms - _DISORDER_MS
            return Latest(max(found) if is_near else None, newest.time_ms)
        return Latest(None, end_ms)

    def _has_same_text(self, a: Record, b: Record) -> bool:
        is_spelt_alike = a.spelling == b.spelling or Checks.TEMPLATES in self._rule.checks
        return a.fingerprint == b.fingerprint and is_spelt_alike and not differs_in_fields(a, b)

    def _others(self, message: Record, originals: dict[int, Record]) -> dict[int, Record]:
        in_reach = self._in_reach(message, originals).items()
        return {n: each for n, each in in_reach if each.id != message.id}

    def _closest(self, message: Record, matches: dict[int, Match]) -> list[int]:
        """Those with its fields first; then by reason, closeness, being a released twin and age."""
        ranked = sorted(
            (is_other, match.is_loose, match.reason, -match.similarity, not is_twin, n)
            for n, match in matches.items()
            for is_twin in [_is_released_twin(message, self._originals[n])]
            for is_other in [differs_in_fields(message, self._originals[n])]
            if not match.miss and not self._is_replaced(message, n)
        )
        closest: list[int] = []
        for *_, n in ranked:  # each replay stores an original again, and all take one place
            if not any(_is_same_record(self._originals[n], self._originals[m]) for m in closest):
                closest.append(n)
        return closest[:MOST_READ]

    def _copy(self, message: Record, matches: dict[int, Match]) -> Verdict | None:
        for n in self._closest(message, matches):
            if is_copy(self._verifier, matches[n], message, self._originals[n]):
                return self._duplicate_of(n, matches[n])
        return None

    def _link(self, message: Record, matches: dict[int, Match]) -> Verdict | None:
        found = [
            (-(match.similarity or max(resemblance(self._verifier, message, original), 0.0)), n)
            for n, match in matches.items()
            for original in [self._originals[n]]
            if Checks.LINKS in self._rule.checks
            and repeats_links(self._verifier, message, original)
            and not self._is_replaced(message, n)
        ]
        if not found:
            return None
        distance, number = min(found)
        return self._duplicate_of(number, Match(Reason.LINK, abs(distance)))

    def _duplicate_of(self, number: int, match: Match) -> Verdict:
        self.named, similarity = number, float(np.round(match.similarity, 4))
        return Verdict(
            "duplicate", match.reason.name.lower(), self._originals[number].id, similarity
        )


def _story_of(original: Record) -> Story:
    assert original.story is not None
    return original.story


def _is_released_twin(message: Record, original: Record) -> bool:
    return (
        original.is_released and original.text is not None and original.spelling == message.spelling
    )


def _has_same_id(a: Record, b: Record) -> bool:
    return a.id == b.id and a.scope == b.scope


def _is_stored_again(a: Record, b: Record) -> bool:
    """By a renewal or a replay."""
    return (a.id, a.fingerprint, a.time_ms) == (b.id, b.fingerprint, b.time_ms)


def _is_within(rule: Rule, message: Record, original: Record) -> bool:
    last_ms = original.last_ms if rule.renewal_ms else original.time_ms
    if message.time_ms is None or original.time_ms is None or last_ms is None:
        return True
    return original.time_ms - rule.window_ms <= message.time_ms <= last_ms + rule.window_ms


def _shares_log(a: Record, b: Record) -> bool:
    return a.log != 0 and a.log == b.log


def _is_same_record(a: Record, b: Record) -> bool:
    return _shares_log(a, b) and a.offset == b.offset and a.fingerprint == b.fingerprint


def _is_yet_to_come(message: Record, original: Record) -> bool:
    """While a log is read again, the index holds originals from further on in it."""
    return _shares_log(message, original) and original.offset >= message.offset
