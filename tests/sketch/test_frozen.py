"""Originals without text cannot be hashed again, so a change here needs a new recipe."""

import hashlib

import pytest

from stream_dedup import Config
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.packing import pack
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch import unicode
from stream_dedup.sketch.curve import fit_bands
from stream_dedup.sketch.lexicon_table import lexicon_table
from stream_dedup.sketch.sketcher import Sketcher
from tests.sketch.instruction_sets import instruction_set  # noqa: F401

TEXTS = [
    "The harbour bridge will stay closed until Monday while engineers inspect 12 of its cables",
    "RT @port: The harbour bridge won&#39;t open until Mond… https://t.co/abc",
    "Look https://www.Example.org/A/?utm_source=x&id=7",
    "@ann @bob @cy #one #two_three 👍🏽 👨\u200d👩\u200d👧 🇸🇪",
    "转发微博//@小明:市气象台发布暴雨橙色预警[泪]#天气预报#",
    "ｶﾞｲﾄﾞﾌﾞｯｸ น้ำท่วม हिंदी مَرْحَبًا 한국어 Straße 𝐟𝐫𝐞𝐞 Đà Nẵng -3.5",
    "<p>Some <b>marked up</b> text</p> \ud83d",
    " ".join(f"word{number}" for number in range(700)),
    "",
]

GOLDEN = [
    ({"preset": "social"}, "5833e1d9ee47b527"),
    ({"preset": "article"}, "91fa7f6725990619"),
    ({"preset": "html"}, "84e49a4c28511ae9"),
    ({"preset": "altavista"}, "67c30ea7482b7d0c"),
    ({"preset": "bing"}, "e77c079a7c69ce5f"),
    ({"shingle": "char:4"}, "77e0cf6fa83722c7"),
    ({"distinct_numbers": True}, "b673980814f441b3"),
    ({"threshold": 0.8, "seed": 7}, "33ff3812f449b559"),
]


def digest(settings):
    """Of all that is stored or looked up for TEXTS."""
    recipe, rule = resolve(Config(**settings), 1)
    batch = Batch(TEXTS, ["id"] * len(TEXTS), scopes=[b"scope"] * len(TEXTS))
    prepared = pack(batch, Sketcher(recipe), rule)
    arrays = prepared.headers, prepared.keys, prepared.samples.data, prepared.facts.data
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def first_signature():
    sketcher = Sketcher(resolve(Config(), 1)[0])
    return sketcher.signatures(sketcher.features(TEXTS))[0].tolist()


@pytest.mark.parametrize(("settings", "expected"), GOLDEN, ids=str)
def test_records_and_keys_are_as_released(settings, expected):
    assert digest(settings) == expected


def test_a_signature_is_as_released():
    assert first_signature() == [
        457760294, 262727552, 139434203, 235474666, 491503002, 291517711,
        74587164, 155917332, 89056736, 513255802, 371968733, 372973150,
    ]  # fmt: skip


def test_the_unicode_table_is_as_released():
    checksum = hashlib.sha256(unicode.table(1).tobytes()).hexdigest()
    assert checksum == "c19336b246fce4dcc2b6aa6574af7257685b712d6a1e05295d26b7a291cf9082"


def test_the_tables_of_recipe_2_are_as_released():
    tables = unicode.table(2).tobytes(), lexicon_table(2, seed=1)
    checksums = [hashlib.sha256(each).hexdigest()[:16] for each in tables]
    assert checksums == ["6e3b2232f95580f9", "80dca3ded9b98f78"]


def test_each_threshold_picks_the_bands_that_it_did_when_released():
    assert [fit_bands(tenths / 10) for tenths in range(1, 11)] == [
        (1, 64, 1), (1, 11, 1), (1, 7, 1), (2, 14, 1), (3, 18, 1),
        (4, 17, 1), (6, 19, 1), (8, 13, 1), (14, 9, 1), (32, 1, 1),
    ]  # fmt: skip
