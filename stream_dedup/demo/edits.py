"""How the feed's reposts and updates differ from the posts that they are made from."""

import random
import re
from collections.abc import Callable

from stream_dedup.demo import words
from stream_dedup.demo.words import link, name

Edit = Callable[[str, random.Random], str]


def _disguise(text: str, rng: random.Random) -> str:
    """Spares the link, which would otherwise lead elsewhere."""
    said, *address = text.partition("https://")
    letters = (c + "\u200b" if c.isalpha() and rng.random() < 0.1 else c for c in said.upper())
    return "".join([*letters, *address])


def _swap_number(text: str, rng: random.Random) -> str:
    return re.sub(r"\d+", lambda old: str(int(old[0]) + rng.randint(100, 200)), text, count=1)


def _swap_place(text: str, rng: random.Random) -> str:
    place = name(rng).title()
    while place[:2] in text:  # it could pass for a respelling
        place = name(rng).title()
    return re.sub(r"( sites \w+) \w+", rf"\1 {place}", text, count=1)


def _negate(text: str, rng: random.Random) -> str:
    town, group, rest = text.split(" ", 2)
    return f"{town} {group} do not {rest}"


# A repost cuts and decorates. It replaces no word, since that would say something else.
EDITS: dict[str, Edit] = {
    "plain copy": lambda text, rng: text,
    "retweet": lambda text, rng: f"RT @{name(rng)}: {text}",
    "cut off": lambda text, rng: f"RT @{name(rng)}: {text[: len(text) * 2 // 3]}…",
    "comment added": lambda text, rng: f"{rng.choice(words.COMMENTS)} RT @{name(rng)}: {text}",
    "hashtags added": lambda text, rng: f"{text} {' '.join(rng.sample(words.HASHTAGS, 2))}",
    "link added": lambda text, rng: f"{text} {link(rng)} via @{name(rng)}",
    "label added": lambda text, rng: f"BREAKING: {text}",
    "disguised": _disguise,
}
UPDATES: dict[str, Edit] = {
    "number swapped": _swap_number,
    "place swapped": _swap_place,
    '"not" added': _negate,
}
