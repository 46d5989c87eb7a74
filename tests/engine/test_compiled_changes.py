"""The compiled check for changes agrees with its reference, on edits of every kind."""

import random
from collections import Counter

import numpy as np
import pytest

from stream_dedup import Config, _native
from stream_dedup.engine.reference.differences import listed
from stream_dedup.engine.reference.reading import read_text
from stream_dedup.engine.rule import language_of
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.columns import TextColumn
from tests.engine.model import Model
from tests.engine.streams import Driver, Message
from tests.sketch.texts import PHRASES

STEMS = ["harbor", "bridge", "engine", "cable", "storm", "river", "market", "signal", "council"]
ENDINGS = ["", "", "s", "er", "or", "ing", "é", "ed"]
# What the rule itself reads: marks, separators, and a word of each kind in the glossary.
CUES = [
    *[
        "?",
        " ??",
        " :)",
        " :-(",
        ". ",
        ".\n",
        "\n",
        " (",
        ") ",
        ": ",
        " - ",
        " <- ",
        " [...]",
        "。",
    ],
    *[
        " FOREX-Dollar",
        " (v2)",
        " <WMT>",
        " via",
        " The",
        " A",
        " UN",
        " and",
        " stay safe",
        " e-mail",
    ],
    *[
        " email",
        " govt",
        " government",
        " per cent",
        " pct",
        " hoax",
        " unless",
        " Tageblatt",
        " $",
    ],
    *[
        " .5",
        " 1/2",
        " AA-",
        "_新",
        " said",
        " 🔴",
        " 🟢",
        " della",
        " Subscribe",
        " Photo",
        " your",
        " Follow",
        "新聞",
        "速報",
        " brigde",
        " fulfil",
        " fulfill",
    ],
]


def piece(rng):
    word = rng.choice(STEMS) + rng.choice(ENDINGS)
    if rng.random() < 0.35:
        return rng.choice(rng.choice([PHRASES, CUES]))
    return " " + rng.choice([word, word, word.title()])


def edited(pieces, rng):
    pieces = list(pieces)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.choice([0, len(pieces) - 1, rng.randrange(len(pieces))])
        old, letter = pieces[at], rng.randrange(len(pieces[at]))
        fresh = [piece(rng) for _ in range(rng.choice([1, 1, 2, 6]))]
        pieces[at : at + 1] = rng.choice(
            [
                fresh,
                [*fresh, old],
                [old, *fresh],
                [""],
                [old[:letter] + rng.choice(["", "a", "s", "-"]) + old[letter + rng.randrange(2) :]],
                ["".join(rng.choices(pieces, k=1) + pieces[:2])],
            ]
        )
        pieces = [each or " " for each in pieces]
    if rng.random() < 0.2:
        text = "".join(pieces)
        return text[: rng.randint(len(text) // 2, len(text))] + rng.choice(["…", "…", ""])
    return "".join(pieces)


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({"threshold": 0.3}, [2, 4, 8, 12, 20]),
        ({"distinct_numbers": True, "match_links": True}, [4, 12, 30]),
        ({"preset": "article"}, [30, 50, 70, 170, 260]),
        ({"preset": "html", "shingle": "word:2"}, [8, 30, 70]),
        ({"store": "hashes"}, [4, 12, 30, 260]),
    ],
    ids=str,
)
def test_edited_texts_get_the_verdicts_of_the_reference(tmp_path, settings, lengths):
    rng, config, feed = (
        random.Random(str(settings)),
        Config(**settings),
        [],
    )
    for family in range(8000 // max(lengths)):
        pieces = [piece(rng) for _ in range(rng.choice(lengths))]
        texts = ["".join(pieces), *(edited(pieces, rng) for _ in range(4))]
        texts.append(f"{texts[0]}\n{piece(rng).title()}")
        rng.shuffle(texts)
        feed += [
            Message(text, f"{family}.{n}", scope=b"%d" % family) for n, text in enumerate(texts)
        ]
    with Driver(tmp_path / "index", config) as driver:
        verdicts = driver.check(feed)
    for message, verdict, expected in zip(feed, verdicts, Model(config).check(feed), strict=True):
        assert verdict == expected, message
    reasons = Counter(verdict.reason for verdict in verdicts)
    assert min(reasons["changed"], reasons["near"]) > len(feed) // 20


@pytest.mark.parametrize(("preset", "length"), [("social", 4), ("social", 14), ("article", 70)])
def test_the_differences_are_those_of_the_reference(preset, length):
    rng, (recipe, rule) = random.Random(length), resolve(Config(preset=preset))
    found = 0
    for _ in range(count := 1000 // length):
        pieces = [piece(rng) for _ in range(length)]
        texts = [f"{edited(pieces, rng)} https://a.org/{rng.randrange(3)}" for _ in range(2)]
        old, new = (read_text(text, recipe) for text in texts)
        own = _native.list_differences(
            language_of(recipe), TextColumn.of(texts).native, rule.checks
        )
        expected = listed(new, old, rule.checks)
        assert np.frombuffer(own, np.uint32).tolist() == np.ravel(expected).tolist(), texts
        found += len(expected)
    assert found > count
