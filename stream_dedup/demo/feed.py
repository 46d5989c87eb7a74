"""A seeded feed of invented posts, their reposts and their updates, with the right answers."""

import random
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from stream_dedup.demo import words
from stream_dedup.demo.edits import EDITS, UPDATES

RETOLD = "retelling"
FIRST_REPORT = "e"  # ends the id of the post that they retell
_RECENT = 5000
_TRENDING = 8
_UPDATED_SHARE = 0.04
_UPDATES_WAITING = 3  # so that an update comes a while after its post


class Post(NamedTuple):
    id: str
    text: str
    original: str | None  # the id of the post that this one copies or updates
    edit: str | None  # a key of EDITS for a repost, or of UPDATES, or RETOLD


def posts(seed: int = 1, *, repost_share: float = 0.3, clauses: int = 2) -> Iterator[Post]:
    """Endless. A clause is about nine words. Reposts favour the most recent posts."""
    rng = random.Random(seed)
    recent: deque[Post] = deque(maxlen=_RECENT)
    for number in range(1, 2**63):
        if recent and rng.random() < repost_share:
            original = recent[-1 - int(len(recent) * rng.random() ** 3)]
            edit = rng.choice(list(EDITS))
            yield Post(str(number), EDITS[edit](original.text, rng), original.id, edit)
        else:
            recent.append(Post(str(number), _new_text(rng, clauses), None, None))
            yield recent[-1]


def with_updates(feed: Iterator[Post], seed: int = 1) -> Iterator[Post]:
    """Adds posts that resemble an earlier one but say something else. None should be hidden."""
    rng = random.Random(seed)
    waiting: deque[Post] = deque()
    for post in feed:
        yield post
        if post.original is None and rng.random() < _UPDATED_SHARE:
            edit = rng.choice(list(UPDATES))
            waiting.append(Post(f"{post.id}u", UPDATES[edit](post.text, rng), post.id, edit))
        if len(waiting) > _UPDATES_WAITING:
            yield waiting.popleft()


def with_trends(feed: Iterator[Post], seed: int = 1) -> Iterator[Post]:
    """Adds reposts of a few posts that each go round for a while."""
    rng = random.Random(seed)
    trending: deque[Post] = deque(maxlen=_TRENDING)
    for post in feed:
        yield post
        if post.original is None and (len(trending) < _TRENDING or rng.random() < 0.0005):
            trending.appendleft(post)
        if trending and rng.random() < 0.05:
            original = trending[int(len(trending) * rng.random() ** 2)]
            edit = rng.choice(list(EDITS))
            yield Post(f"{post.id}b", EDITS[edit](original.text, rng), original.id, edit)


def with_retellings(feed: Iterator[Post], seed: int = 1) -> Iterator[Post]:
    """Adds reports of a few events at a time, each in other words. None should be hidden."""
    rng = random.Random(seed)
    events: deque[tuple[str, tuple[str, ...]]] = deque(maxlen=_TRENDING)
    for count, post in enumerate(feed):
        yield post
        if len(events) < _TRENDING or rng.random() < 0.0002:
            town = (words.name(rng) + rng.choice(words.TOWN_ENDINGS)).title()
            event = town, words.name(rng).title() + "s", *rng.choice(words.EVENTS).split("/")
            events.appendleft((post.id + FIRST_REPORT, event))
            yield Post(events[0][0], _report(rng, event, count), None, None)
        elif rng.random() < 0.25:
            first, facts = events[int(len(events) * rng.random() ** 2)]
            yield Post(f"{post.id}r", _report(rng, facts, count), first, RETOLD)


def _report(rng: random.Random, event: tuple[str, ...], number: int) -> str:
    """The number makes each say something new."""
    town, person, *facts = event
    lead = rng.choice(words.HEADLINES).format(*facts, town=town, person=person)
    return f"{lead[0].upper()}{lead[1:]}, {rng.choice(words.TOLLS).format(number + 2)}"


def _clause(rng: random.Random) -> str:
    pick = rng.choice
    return (
        f"{words.name(rng).title()} {pick(words.GROUPS)} {pick(words.VERBS)} {rng.randint(2, 99)} "
        f"{pick(words.ADJECTIVES)} {pick(words.THINGS)} sites {pick(words.PLACES)} "
        f"{words.name(rng).title()}"
    )


def _new_text(rng: random.Random, clauses: int) -> str:
    text = _clause(rng)
    for _ in range(clauses - 1):
        text += f" {rng.choice(words.LINKS)} {_clause(rng)}"
    text += f" {rng.choice(words.TIMES)}"
    return f"{text} {words.link(rng)}" if rng.random() < 0.4 else text
