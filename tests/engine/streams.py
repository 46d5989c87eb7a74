"""Seeded streams of messages, and an engine on RocksDB whose conditions a test can choose."""

import random
import zlib
from itertools import product
from typing import NamedTuple

import numpy as np

from stream_dedup.engine.batch import NO_TIME, Batch, Deletion
from stream_dedup.engine.index.records import id_hash
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.open import engine_on

START_MS = 1_700_000_000_000
YEAR_MS = 365 * 86_400_000
# Made up, and of letters only, so that no recipe takes one for a number or a word that it knows.
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprstvz" for vowel in "aeiou"]
WORDS = random.Random(0).sample(list(map("".join, product(_SYLLABLES, repeat=3))), 5000)


_EVENTS = ["Zanzibar ferry capsizes", "Etna erupts over Catania", "Oslo tram derails"]
_COMMON = ["police", "storm", "bridge", "Monday", "the", "says", "market", "Paris", "vote"]


class Message(NamedTuple):
    text: str
    id: str
    time_ms: int = NO_TIME
    scope: bytes = b""
    offset: int | None = None
    forgets: bool | str = False
    log: int = 1  # that the offset is in
    is_exempt: bool = False
    author: int | None = None
    is_unshown: bool = False
    watched: bytes = b""


def new_text(rng, words=14):
    return " ".join(rng.choices(WORDS, k=words))


def new_posts(count, seed=0, words=14):
    """None is like another. One comes each second."""
    rng = random.Random(seed)
    return [Message(new_text(rng, words), f"{seed}-{n}", START_MS + 1000 * n) for n in range(count)]


def reworded(text, rng):
    words = text.split() or [""]
    at = rng.randrange(len(words))
    return rng.choice(
        [
            text,
            f"RT @name: {text.upper()}",
            f"RT @name: {' '.join(words[:8])}…",
            f"{text} {new_text(rng, 3)}",
            " ".join([*words[:at], rng.choice(WORDS), *words[at + 1 :]]),
        ]
    )


def busy_feed(count, seed):
    """Reposts of reposts, a template's flood, edits, tombstones, late and wild times."""
    rng, feed = random.Random(seed), []
    for n in range(count):
        time_ms = START_MS + 1000 * (n - rng.randrange(10))
        if rng.random() < 0.01:
            time_ms += rng.choice([-1, 1]) * (n + 1) * YEAR_MS
        message = Message(new_text(rng), str(n), time_ms, rng.choice([b"", b"", b"b"]), n)
        earlier = feed[-1 - int(n * rng.random() ** 3)] if feed else message
        kind = rng.random()
        if kind < 0.35:
            message = message._replace(text=reworded(earlier.text, rng))
        elif kind < 0.45:
            message = message._replace(text=f"I just took a photo at {new_text(rng, 4)}")
        elif kind < 0.50:
            message = message._replace(text=reworded(earlier.text, rng), id=earlier.id)
        elif kind < 0.52:
            message = message._replace(text="", id=earlier.id, forgets=True)
        feed.append(message)
    return feed


def news_feed(count, seed):
    """A busy feed in which half of the messages retell a recent one, or one of three events."""
    rng, feed = random.Random(seed), []
    for n, message in enumerate(busy_feed(count, seed)):
        if feed and message.text and rng.random() < 0.5:
            earlier = feed[-1 - int(n * rng.random() ** 4)]
            words = [word for word in earlier.text.split() if rng.random() < 0.6][:12]
            words += rng.choices(WORDS, k=rng.randrange(1, 5)) + rng.choices(_COMMON, k=2)
            text = " ".join(word.title() if rng.random() < 0.1 else word for word in words)
            text = text if rng.random() < 0.7 else reworded(earlier.text, rng)
            message = message._replace(text=text, scope=earlier.scope)
        elif message.text and rng.random() < 0.2:
            message = message._replace(text=f"{rng.choice(_EVENTS)} {new_text(rng, 3)}")
        feed.append(message._replace(author=rng.choice([None, *range(1, 30)])))
    return feed


def with_wide_deletions(feed, truncates_at):
    """With authors, of whom one is deleted at every 150th message."""
    feed = [each._replace(author=zlib.crc32(each.id.encode()) % 30) for each in feed]
    for at in range(75, len(feed), 150):
        feed[at] = Message("", f"gone{at}", feed[at].time_ms, author=at % 29 + 1, forgets="author")
    for at in truncates_at:
        feed[at] = Message("", f"gone{at}", feed[at].time_ms, forgets="all")
    return feed


def batch_of(messages):
    authors = [str(message.author or "") for message in messages]
    return Batch(
        [message.text for message in messages],
        [message.id for message in messages],
        np.array([message.time_ms for message in messages], np.int64),
        [message.scope for message in messages],
        np.array([0 if message.offset is None else message.log for message in messages], np.uint32),
        np.array([message.offset or 0 for message in messages], np.int64),
        is_exempt=np.array([message.is_exempt for message in messages], np.bool_),
        authors=authors if any(authors) else None,
        is_unshown=np.array([message.is_unshown for message in messages], np.bool_),
        watched=[message.watched for message in messages],
        deletions=deletions_of(messages),
    )


def deletions_of(messages):
    """A message that `forgets` has True for its id, or else the kind of its deletion."""
    deleted = ((row, each) for row, each in enumerate(messages, 1) if each.forgets)
    return [
        Deletion(row, each.id)
        if each.forgets is True
        else Deletion(row, str(each.author), each.forgets)
        for row, each in deleted
    ]


class ChosenBudget(Budget):
    """Far below what --memory allows, so that a short stream seals, merges and folds."""

    table_bytes = record_bytes = filter_bytes = 0

    def __init__(self, table_bytes=10**7, filter_bytes=10**7):
        super().__init__(256 * 10**6)
        self.table_bytes = self.record_bytes = table_bytes
        self.filter_bytes = filter_bytes


class Driver:
    def __init__(self, path, config, budget=None, *, summarises=False, version=RECIPE_VERSION):
        self._version = version
        self._path, self.config, self._summarises = path, config, summarises
        self._budget = budget or Budget(config.memory_bytes)
        self._open()

    def decide(self, messages):
        return self.engine.decide(self.engine.prepare(batch_of(messages)))

    def check(self, messages, batch_size=500):
        verdicts = []
        for first in range(0, len(messages), batch_size):
            decision = self.decide(messages[first : first + batch_size])
            self.engine.commit(decision.changes)
            verdicts += decision.verdicts.to_list()
        return verdicts

    def check_with_early_lookups(self, messages, batch_size, lead):
        """Each batch is looked up `lead` batches before its turn, as `tag` does."""
        verdicts, waiting = [], []
        for first in range(0, len(messages) + lead * batch_size, batch_size):
            if part := messages[first : first + batch_size]:
                prepared = self.engine.prepare(batch_of(part))
                waiting.append((prepared, self.engine.look_up(prepared)))
            if first >= lead * batch_size:
                prepared, lookup = waiting.pop(0)
                decision = self.engine.decide(prepared, lookup)
                self.engine.commit(decision.changes)
                self.index.settle()
                verdicts += decision.verdicts.to_list()
        return verdicts

    def release(self, message):
        decision = self.engine.release(batch_of([message]))
        self.engine.commit(decision.changes)
        return decision.verdicts.to_list()

    def erase(self, author):
        decisions = []
        for decision in self.engine.erase(id_hash(str(author))):
            self.engine.commit(decision.changes)
            decisions.append(decision)
        return decisions

    def query(self, messages):
        return self.engine.query(self.engine.prepare(batch_of(messages))).to_list()

    def restart(self):
        self.index.close()
        self._open()

    def _open(self):
        self.index = BandIndex(self._path, self._budget)
        self.engine = engine_on(
            self.index, self.config, summarises=self._summarises, version=self._version
        )
        self.index.resume_purge()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.index.close()
