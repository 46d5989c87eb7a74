"""The benchmarks' inputs: generated once, as JSON Lines, and kept."""

import random
import string
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import msgspec

from stream_dedup.demo import words
from stream_dedup.demo.feed import posts

Row = dict[str, object]

_ARTICLE_CLAUSES = 70  # about 700 words
_FLOOD_ROWS_A_POST = 100
_TO_ARABIC = str.maketrans(string.ascii_lowercase, "ابتثجحخدذرزسشصضطظعغفقكلمنه")


@dataclass
class Feeds:
    """A user's own posts or articles stand in for the generated ones, from their first row."""

    folder: Path
    own_posts: Path | None = None
    own_articles: Path | None = None

    def posts(self, count: int) -> Path:
        if self.own_posts:
            return self._head(self.own_posts, count)
        return self._generated("posts", count, _rows())

    def articles(self, count: int) -> Path:
        if self.own_articles:
            return self._head(self.own_articles, count)
        return self._generated("articles", count, _rows(clauses=_ARTICLE_CLAUSES))

    def in_script(self, script: str, count: int) -> Path:
        rows = (row | {"text": SCRIPTS[script](str(row["text"]))} for row in _rows())
        return self._generated(script, count, rows)

    def flood(self, kind: str, count: int) -> Path:
        """One row in a hundred is an ordinary post, and `original` marks the reposts among them."""
        rng, ordinary = random.Random(1), posts()

        def rows() -> Iterator[Row]:
            for number in range(count):
                if number % _FLOOD_ROWS_A_POST:
                    yield {"id": f"flood-{number}", "text": FLOODS[kind](rng)}
                else:
                    post = next(ordinary)
                    yield {"id": post.id, "text": post.text, "original": post.original}

        return self._generated(kind, count, rows())

    def copies(self, count: int) -> Path:
        """Of one post: as it is, as a retweet, or with a hashtag."""
        text = " ".join(_ONE_POST)
        forms = cycle([text, f"RT @news: {text}", f"{text} #news"])
        rows: Iterator[Row] = ({"id": str(n), "text": form} for n, form in enumerate(forms))
        return self._generated("copies", count, rows)

    def _generated(self, name: str, count: int, rows: Iterator[Row]) -> Path:
        return self._kept(name, count, (msgspec.json.encode(row) + b"\n" for row in rows))

    def _head(self, path: Path, count: int) -> Path:
        with path.open("rb") as lines:
            return self._kept(f"{path.stem}-{path.stat().st_size}", count, lines)

    def _kept(self, name: str, count: int, lines: Iterable[bytes]) -> Path:
        path = self.folder / f"{name}-{count}.jsonl"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with path.with_suffix(".new").open("wb") as file:
                file.writelines(islice(lines, count))
            path.with_suffix(".new").rename(path)
        return path


def _rows(**shape: int) -> Iterator[Row]:
    return ({"id": post.id, "text": post.text} for post in posts(**shape))


def _is_plain(word: str) -> bool:
    return word.replace("\u200b", "").isalpha() and word not in ("RT", "via")


@cache
def _ideographs(word: str) -> str:
    """About as many bytes as the word."""
    rng = random.Random(zlib.crc32(word.encode()))
    return "".join(chr(0x4E00 + rng.randrange(3000)) for _ in range(len(word) // 3 + 1))


def _chinese(text: str) -> str:
    return "".join(_ideographs(w.lower()) if _is_plain(w) else f" {w} " for w in text.split())


def _arabic(text: str) -> str:
    return " ".join(w.lower().translate(_TO_ARABIC) if _is_plain(w) else w for w in text.split())


def _emoji(text: str) -> str:
    """Half of the words become an emoji, a pair of them, or a joined sequence."""

    def replaced(word: str) -> str:
        code = zlib.crc32(word.lower().encode())
        face, thing = chr(0x1F600 + code // 8 % 80), chr(0x1F330 + code // 640 % 160)
        forms = [face, thing, face + thing, f"\U0001f469\U0001f3fd\u200d{thing}"]
        return forms[code % 8] if _is_plain(word) and code % 8 < len(forms) else word

    return " ".join(map(replaced, text.split()))


def _template_of_codes(rng: random.Random) -> str:
    code = partial(rng.randrange, 10**8)
    return (
        f"Parcel {code()} from seller {code()} has left depot {code()} "
        f"on route {code()} and your code is {code()}"
    )


def _template_of_words(rng: random.Random) -> str:
    """The hard kind: most keys are shared with a few earlier posts, so each is looked up."""
    pick = rng.choice
    return (
        f"I just scored {rng.randrange(10**6)} points at the {pick(words.ADJECTIVES)} "
        f"{pick(words.THINGS)} with {rng.randrange(10**4)} {pick(words.GROUPS)} "
        f"and reached level {rng.randrange(999)} can you beat me"
    )


_ONE_POST = next(posts(seed=7)).text.split()


def _edit_of_one_post(rng: random.Random) -> str:
    edited = list(_ONE_POST)
    for _ in range(rng.randint(1, 4)):
        edited[rng.randrange(len(edited))] = "".join(rng.choices(words.SYLLABLES, k=3))
    return " ".join(edited)


SCRIPTS: dict[str, Callable[[str], str]] = {
    "English": str,
    "Chinese": _chinese,
    "Arabic": _arabic,
    "emoji": _emoji,
}
FLOODS = {"codes": _template_of_codes, "words": _template_of_words, "edits": _edit_of_one_post}
