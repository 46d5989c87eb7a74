"""The rule on small streams: `u` is unique and `d` duplicate. All are model-labelled."""

import json
import random
from pathlib import Path

import pytest

from stream_dedup import Config, Deduplicator, SettingsError
from tests.engine.streams import new_text
from tests.engine.test_texts import LANGUAGES, LONG, POST, reasons
from tests.files.helpers import jsonl, tag, verdicts

CASES = list(map(json.loads, Path(__file__).with_name("changes.jsonl").read_bytes().splitlines()))
WITH_FLAGS = [case for case in CASES if "flags" in case]
PLAIN = [case for case in CASES if "flags" not in case]
OFFER = "Congratulations you have been selected to receive a free gift card, claim your prize today"

CHANGED = {
    "a weekday": POST.replace("Monday", "Thursday"),
    "a noun": POST.replace("bridge", "tunnel"),
    "the last word": POST.replace("cables", "pylons"),
    "an opposite": POST.replace("closed", "open"),
    "a negation": POST.replace("will", "will not"),
    "a negation that is contracted": POST.replace("will", "won't"),
    "a word left out": POST.replace("northern ", ""),
    "a retraction": f"FALSE: {POST}",
    "a status as a hashtag": f"{POST} #cancelled",
    "a fact": f"{POST}, 2 lanes reopen",
    "a change under a retweet": f"RT @port: {POST.replace('northern', 'lower')}",
    "a change before a cut": f"RT @port: {POST.replace('The', 'No')[:75]}…",
}
REPOSTED = {
    "a label": f"BREAKING: {POST}",
    "a comment": f"Oh dear RT @port: {POST}",
    "a publisher": f"{POST} | Bay Gazette",
    "a publisher in front": f"Bay News - {POST}",
    "a letter less": POST.replace("harbour", "harbor"),
    "letters swapped": POST.replace("bridge", "brigde"),
    "an abbreviation": POST.replace("Monday", "Mon"),
    "a hashtag for a word": POST.replace("bridge", "#bridge"),
    "a word left out of a repost": f"RT @port: {POST.replace('northern ', '')}",
    "Cyrillic look-alikes": POST.replace("a", "\u0430").replace("o", "\u043e"),
    "Greek look-alikes": POST.replace("o", "\u03bf"),
}
SAME_TARGET = [
    ("https://example.org/a", "http://m.example.org/a/#comments"),
    ("https://example.org/a?p=1&q=2", "https://www.example.org/a?q=2&fbclid=x&p=1"),
    ("https://youtu.be/Ab_1?si=x", "https://m.youtube.com/watch?feature=share&v=Ab_1"),
    ("https://example.org/a/b", "https://example.org/amp/a/b?ref=hackernews&src=rss"),
    ("https://example.org/a.html", "https://example.org/a.amp.html"),
    ("https://example.org/a", "https://www.google.com/amp/s/example.org/a/amp"),
    ("https://example.org/a", "https://example-org.cdn.ampproject.org/c/s/example.org/a"),
    ("https://i0.example.org/a.png", "https://i2.example.org/a.png"),
    ("https://en.wikipedia.org/wiki/Tide", "https://en.m.wikipedia.org/wiki/Tide"),
]
OTHER_TARGET = [
    ("https://example.org/a", "https://example.org/b"),
    ("https://example.org/a", "https://example.net/a"),
    ("https://example.org/a?id=1", "https://example.org/a?id=2"),
    ("https://example.org/order?ref=1041", "https://example.org/order?ref=1042"),
    ("https://example.org/a?src=cat", "https://example.org/a?src=dog"),
    ("https://db1.example.org/a", "https://db2.example.org/a"),
    ("https://example.org/amp", "https://example.org/"),
    ("https://example.org/#/a", "https://example.org/#/b"),
    ("https://youtu.be/Ab_1", "https://youtube.com/watch?v=ab_1"),
]


def rows_of(case):
    return case.get("rows") or [{"id": n, "text": text} for n, text in enumerate(case["texts"])]


@pytest.mark.parametrize("case", PLAIN, ids=lambda case: case["name"])
def test_a_case_gets_its_verdicts(case):
    with Deduplicator() as dedup:
        found = [dedup.check(row["text"], id=row["id"]) for row in rows_of(case)]
    assert "".join(verdict.status[0] for verdict in found) == case["expect"]


@pytest.mark.parametrize("case", WITH_FLAGS, ids=lambda case: case["name"])
def test_a_case_with_flags_gets_its_verdicts(case):
    found = verdicts(tag(*case["flags"], stdin=jsonl(*rows_of(case))).stdout)
    assert "".join(verdict["status"][0] for verdict in found) == case["expect"]


@pytest.mark.parametrize("name", CHANGED)
def test_a_changed_message_names_what_it_resembles_and_becomes_an_original(name):
    with Deduplicator() as dedup:
        _, changed, copy = dedup.check_many([POST, *[CHANGED[name]] * 2], ids=["a", "b", "c"])
    assert (changed.status, changed.reason, changed.similar_to) == ("unique", "changed", "a")
    assert (changed.duplicate_of, changed.similarity, copy.duplicate_of) == (None, None, "b")


@pytest.mark.parametrize("name", REPOSTED)
def test_a_repost_stays_a_duplicate_with(name):
    assert reasons([POST, REPOSTED[name]])[1] in ("exact", "near", "contained", "wrapped")


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_replacement_needs_no_word_list_in(language):
    report, comment, _ = LANGUAGES[language]
    if language in ("Thai", "Japanese", "Chinese"):
        middle = len(report) // 2
        changed = report[:middle] + comment[:2] + report[middle + 2 :]
    else:
        changed = report.replace(report.split()[6], comment.split()[0], 1)
    assert reasons([report, changed]) == ["new", "changed"]


@pytest.mark.parametrize("settings", [{"ignore_changes": True}, {"preset": "spam"}], ids=str)
def test_resemblance_alone_decides_under(settings):
    assert reasons([LONG, LONG.replace("will", "will not")], **settings) == ["new", "near"]


@pytest.mark.parametrize("preset", ["altavista", "bing"])
def test_the_published_presets_look_at_no_change(preset):
    page = new_text(random.Random(1), 2000)
    assert reasons([f"5 {page}", f"12 {page}"], preset=preset) == ["new", "near"]


def test_one_index_serves_with_and_without_ignore_changes(tmp_path):
    with Deduplicator(Config(ignore_changes=True), tmp_path) as dedup:
        assert dedup.check_many([POST, CHANGED["a noun"]])[1].reason == "near"
    with Deduplicator(Config(), tmp_path) as dedup:
        assert dedup.check(CHANGED["a noun"]).reason == "changed"


@pytest.mark.parametrize(("links", "reason"), [(SAME_TARGET, "exact"), (OTHER_TARGET, "changed")])
def test_full_links_are_compared_by_their_target(links, reason):
    found = [reasons([f"{POST} {link}" for link in pair])[1] for pair in links]
    assert found == [reason] * len(links)


def test_links_from_outside_the_text_must_agree_as_full_links_do():
    with Deduplicator() as dedup:
        found = dedup.check_many([POST] * 4, links=[["photo-1"], ["photo-2"], ["photo-2"], None])
    assert [verdict.reason for verdict in found] == ["new", "changed", "exact", "near"]


def test_match_links_takes_only_full_links_and_all_of_them():
    link, short = "https://example.org/story", "https://t.co/abc"
    texts = [
        f"{POST} {link} {short}",
        f"{OFFER} {link}?utm_source=feed",
        f"Ferries now run all night from the old quay {short}",
        f"Two things worth your time this week {link} https://example.org/other",
    ]
    assert reasons(texts, match_links=True) == ["new", "link", "new", "new"]
    assert reasons(texts) == ["new"] * 4


def test_excerpts_from_the_middle_of_an_article_are_found():
    rng = random.Random(1)
    articles = [new_text(rng, 800) for _ in range(100)]
    excerpts = [" ".join(article.split()[350:450]) for article in articles]
    assert reasons(articles + excerpts, preset="article").count("contained") >= 90


@pytest.mark.parametrize(
    "copy",
    [
        OFFER.replace("selected", "selectwd").replace("card", "crd").replace("prize", "prise"),
        OFFER.replace("free", "freeeee").replace("today", "todaaay"),
        OFFER.translate(str.maketrans("oeis", "0315")),
        f"@ann @bob {OFFER} x7f9q2k8 https://example.org/r/82",
    ],
    ids=["typos", "stretched letters", "leetspeak", "recipients and tails"],
)
def test_the_preset_spam_sees_through(copy):
    with Deduplicator(Config(preset="spam")) as dedup:
        found = dedup.check_many([f"@cy {OFFER}", POST, copy], ids=["offer", "post", "copy"])
    assert [verdict.duplicate_of for verdict in found] == [None, None, "offer"]


def test_under_the_preset_spam_posts_of_links_alone_still_differ():
    texts = [f"https://example.org/{page}" for page in "aba"]
    assert reasons(texts, preset="spam") == ["new", "new", "exact"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"features": [{"field": "a"}], "match_links": True}, "cannot go with features"),
        ({"ignore_changes": "yes"}, "ignore_changes must be true or false"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Config(**settings)


@pytest.mark.parametrize("padding", ["{offer}. {0}", "{0} {offer}", "{0}. {1} {offer} {2}"])
def test_the_preset_spam_sees_through_padding_but_joins_no_texts_by_a_greeting(padding):
    rng = random.Random(1)
    padded = [
        padding.format(*(new_text(rng) for _ in "abc"), offer=o) for o in (OFFER, "Nice song")
    ]
    found = reasons([OFFER, "Nice song", *padded], preset="spam")
    assert found == ["new", "new", "wrapped", "new"]


def test_an_edit_copies_another_id_only_under_the_preset_spam():
    for preset, verdict in ("spam", ("near", "1")), ("social", ("edit", None)):
        with Deduplicator(Config(preset=preset)) as dedup:
            found = dedup.check_many([OFFER, POST, f"{OFFER} now", LONG], ids=[1, 2, 2, 2])
        assert (found[2].reason, found[2].duplicate_of) == verdict
        assert found[3].reason == "edit"
