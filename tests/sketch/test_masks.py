"""The user's masks and the count of words, through the library."""

import subprocess
import sys

import pytest

from stream_dedup import Config, Deduplicator, Feature, SettingsError
from stream_dedup.sketch.masks.patterns import Patterns
from tests.files.helpers import PATIENCE, PROCESS


def reasons(texts, links=None, **settings):
    with Deduplicator(Config(**settings)) as dedup:
        return [verdict.reason for verdict in dedup.check_many(texts, links=links)]


@pytest.mark.parametrize(
    ("patterns", "text", "rest"),
    [
        ([r"\[[^]]*\]"], "for [Ada]and [Grace]", "for  and  "),
        ([r"\d*"], "né 12é", "né  é"),
        ([r"(?i)^fwd:", r"^\s+re:"], "FWD: re: x fwd:", "  x fwd:"),
        ([r"\pL{3}"], "мир 大桥关 \ud800", "    ?"),
        ([r"\d"], "1" * 16_000, " " * 16_000),
    ],
    ids=range(5),
)
def test_each_match_becomes_a_space(patterns, text, rest):
    assert Patterns(patterns)(text) == rest


def test_a_mask_applies_to_texts_and_text_features_but_not_to_links_from_fields():
    orders = ["order 1234 for Ada failed", "order 99 for Ada failed"]
    assert reasons(orders, mask=r"\d+") == ["new", "exact"]
    assert reasons(orders, links=["photo-1", "photo-2"], mask=r"\d+") == ["new", "changed"]
    rows = [{"title": each} for each in orders]
    assert reasons(rows, mask=[r"\d+"], features=[Feature("title")]) == ["new", "exact"]
    assert reasons(["123", "123"], mask=r"\d+") == ["empty", "empty"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("ab[cd", "missing ] in '[cd', at character 3"),
        ("user (?=x)", "in '(?=', at character 6"),
        (r"(a)\1", r"in '\1', at character 4"),
    ],
    ids=range(3),
)
def test_a_bad_pattern_is_refused_with_its_place(pattern, cause):
    with pytest.raises(SettingsError) as refusal:
        Config(mask=["fine", pattern])
    assert cause in str(refusal.value)


def test_masks_are_part_of_the_recipe(tmp_path):
    with Deduplicator(Config(mask=r"\d+", store="hashes"), tmp_path) as dedup:
        dedup.check("an original")
    with pytest.raises(SettingsError, match="masks is"):
        Deduplicator(Config(), tmp_path)


def test_patterns_and_lines_that_would_take_a_backtracking_search_for_ever_end():
    program = """if True:
        from stream_dedup.sketch.masks.logs import templates
        from stream_dedup.sketch.masks.recipe2 import template
        from stream_dedup.sketch.masks.patterns import Patterns
        Patterns(["(a+)+b", "a*b|a"])("a" * 400_000)
        for unit in "a a. / a/ a: a@ a- a1_ . a+ aB a@a. 1-a 1: 1. -. a@a GET/200/".split():
            template(unit * 30_000)
            for keeps_names in False, True:
                templates([unit * 1_000_000], keeps_names=keeps_names)
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=PATIENCE, **PROCESS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Yes!", 1),
        ("don't re-use 1,200", 3),
        ("RT @news: so true https://t.co/x 😂 #wow", 3),
        ('{"level":"error"},at=10:30', 4),
        ("t.co/abc a &amp; b", 2),
        ("大桥周一关闭", 3),
        ("ありがとう ok", 3),
        ("पुल बंद है", 3),
    ],
)
def test_a_text_with_fewer_words_than_the_least_is_exempt(text, words):
    assert reasons([text, text], min_words=words) == ["new", "exact"]
    assert reasons([text, text, ""], min_words=words + 1) == ["exempt", "exempt", "empty"]


def test_the_words_of_a_page_are_those_that_it_shows():
    assert reasons(['<p class="a b c">yes</p>'], preset="html", min_words=2) == ["exempt"]
