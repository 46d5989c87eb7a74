"""A seeded feed of invented posts and edited reposts, with the right answers."""

import random
import string
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stream_dedup.demo import words

_RECENT = 5000
_TRENDING = 8


class Post(NamedTuple):
    id: str
    text: str
    original: str | None  # the id of the post that this one copies
    edit: str | None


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


def _name(rng: random.Random) -> str:
    return "".join(rng.choices(words.SYLLABLES, k=rng.randint(2, 3)))


def _link(rng: random.Random) -> str:
    return "https://short.example/" + "".join(rng.choices(string.ascii_letters, k=8))


def _clause(rng: random.Random) -> str:
    pick = rng.choice
    return (
        f"{_name(rng).title()} {pick(words.GROUPS)} {pick(words.VERBS)} {rng.randint(2, 99)} "
        f"{pick(words.ADJECTIVES)} {pick(words.THINGS)} sites {pick(words.PLACES)} "
        f"{_name(rng).title()}"
    )


def _new_text(rng: random.Random, clauses: int) -> str:
    text = _clause(rng)
    for _ in range(clauses - 1):
        text += f" {rng.choice(words.LINKS)} {_clause(rng)}"
    text += f" {rng.choice(words.TIMES)}"
    return f"{text} {_link(rng)}" if rng.random() < 0.4 else text


def _change_word(text: str, rng: random.Random) -> str:
    parts = text.split()
    parts[rng.randrange(len(parts))] = rng.choice(words.ADJECTIVES)
    return " ".join(parts)


def _disguise(text: str, rng: random.Random) -> str:
    return "".join(c + "\u200b" if c.isalpha() and rng.random() < 0.1 else c for c in text.upper())


EDITS: dict[str, Callable[[str, random.Random], str]] = {
    "plain copy": lambda text, rng: text,
    "retweet": lambda text, rng: f"RT @{_name(rng)}: {text}",
    "cut off": lambda text, rng: f"RT @{_name(rng)}: {text[: len(text) * 2 // 3]}…",
    "comment added": lambda text, rng: f"{rng.choice(words.COMMENTS)} RT @{_name(rng)}: {text}",
    "hashtags added": lambda text, rng: f"{text} {' '.join(rng.sample(words.HASHTAGS, 2))}",
    "link added": lambda text, rng: f"{text} {_link(rng)} via @{_name(rng)}",
    "word changed": _change_word,
    "disguised": _disguise,
}
