"""Which messages share a story. The pairs here are model-labelled."""

import random
from collections import Counter
from itertools import islice, permutations

import pytest
from msgspec.structs import replace

from stream_dedup import Config, Deduplicator, SettingsError
from stream_dedup.demo.feed import posts
from stream_dedup.engine.rehashing import Block, Rehasher
from tests.engine.model import Model
from tests.engine.streams import ChosenBudget, Driver, Message, new_posts, new_text, news_feed

STORIES = Config(stories=True)
QUAKE = "Strong earthquake strikes Chile, tsunami warning issued"
RETOLD = "Chile orders coast cleared as tsunami follows earthquake"
AGAIN = "Earthquake in Chile: tsunami waves reach the coast"
OTHER = "Nurses vote to strike over pay in Glasgow hospitals"

ONE_EVENT = [
    (QUAKE, RETOLD),
    ("Scientists find water ice on the moon", "Water ice found on moon, study says"),
    ("Sbarro files for bankruptcy", "Pizza chain Sbarro seeks shelter in bankruptcy court"),
    ("Nurses vote to strike over pay", "Union says nurses will strike next week in pay dispute"),
    (
        "Two blasts at the #BostonMarathon",
        "RT @a: boston marathon stopped after blasts http://t.co/x",
    ),
    ("Snowden's talk at SXSW draws a crowd", "Snowden Tells SXSW That Encryption Works - Bay News"),
    ("Fuerte terremoto sacude Guatemala", "Suben los muertos por el terremoto en Guatemala"),
    ("Lufthansa streicht wegen Streik viele Flüge", "Viele Flüge der Lufthansa fallen heute aus"),
    ("Землетрясение на Камчатке вызвало цунами", "На Камчатке после землетрясения ждут цунами"),
    ("मुंबई में भारी बारिश से लोकल ट्रेनें ठप", "भारी बारिश के कारण मुंबई की लोकल ट्रेन सेवा बाधित"),
    ("四川雅安发生7.0级地震，已致数十人遇难", "雅安地震遇难人数上升，救援队赶赴四川灾区"),
    ("能登半島で震度7の地震、津波警報を発表", "石川県の能登半島に津波警報、強い地震で建物倒壊"),
    ("삼성전자가 새 폴더블 스마트폰을 공개했다", "삼성전자, 폴더블 스마트폰 신제품 내달 출시"),
    ("น้ำท่วมหนักที่เชียงใหม่ ประชาชนอพยพหลายพันคน", "เชียงใหม่น้ำท่วมหนัก เร่งอพยพประชาชน"),
]
STOCK_PHRASES = {
    "{} files for bankruptcy": ["Sbarro", "Kodak", "Delta", "Target", "Red Lobster", "Mt. Gox"],
    "{} Files For Chapter 11 Bankruptcy Protection - Reuters": ["Sbarro", "Revlon", "Hertz"],
    "{} reports record quarterly profit": ["Apple", "Toyota", "Shell"],
    "Strong Earthquake Strikes {}": ["Japan", "Chile", "Indonesia"],
    "Police arrest suspect in {} shooting": ["Dallas", "Orlando"],
    "Toyota {}": ["recalls pickups over faulty airbags", "opens a battery plant"],
    "{} se declara en quiebra": ["Pescanova", "Abengoa"],
    "{} meldet Insolvenz an": ["Wirecard", "Karstadt"],
    "{}申请破产保护": ["恒大", "柯达", "雷曼兄弟"],
    "{}が破産を申請": ["タカタ", "コダック"],
}


def stories_of(*messages, config=STORIES):
    """A message is a text, or an id, a text and perhaps a time in hours."""
    with Deduplicator(config) as dedup:
        rows = [(str(n), m) if isinstance(m, str) else m for n, m in enumerate(messages)]
        return [
            dedup.check(text, id=id, time=10**9 + 3600 * hours[0] if hours else None).story
            for id, text, *hours in rows
        ]


def test_two_reports_of_one_event_share_a_story_and_no_two_events_do():
    texts = [text for pair in ONE_EVENT for text in pair]
    assert stories_of(*texts) == [str(n - n % 2) for n in range(len(texts))]


def test_a_stock_phrase_or_one_name_makes_no_story():
    pairs = [
        (form.format(a), form.format(b))
        for form, names in STOCK_PHRASES.items()
        for a, b in permutations(names, 2)
    ]
    with Deduplicator(STORIES) as dedup:
        texts = [text for pair in pairs for text in pair]
        verdicts = dedup.check_many(texts, scopes=[str(n // 2) for n in range(len(texts))])
    stories = [each.story for each in verdicts]
    assert [pair for n, pair in enumerate(pairs) if stories[2 * n] == stories[2 * n + 1]] == []


def test_posts_from_one_template_do_not_snowball_into_one_story():
    with Deduplicator(STORIES) as dedup:
        verdicts = dedup.check_many([post.text for post in islice(posts(), 15_000)])
    assert Counter(each.story for each in verdicts).most_common(1)[0][1] < 200


def test_a_duplicate_has_its_originals_story_and_what_is_not_stored_has_none():
    config = replace(STORIES, min_words=3, allow=2)
    stories = stories_of(
        QUAKE, RETOLD, f"RT @a: {RETOLD}", RETOLD, "", "Chile tsunami", config=config
    )
    assert stories == ["0", "0", "0", "0", None, None]
    assert stories_of(QUAKE, RETOLD, config=Config()) == [None, None]
    assert stories_of(QUAKE, RETOLD, config=replace(STORIES, story_threshold=1)) == ["0", "1"]


def test_a_story_outlives_its_first_message_and_ends_a_window_after_its_last(tmp_path):
    told = [("a", QUAKE, 0), ("b", RETOLD, 20), ("c", AGAIN, 40), ("d", QUAKE, 70)]
    assert stories_of(*told) == ["a", "a", "a", "d"]

    feed = new_posts(6000)
    for at in range(0, len(feed), 500):
        feed[at] = feed[at]._replace(text=f"{QUAKE} {new_text(random.Random(at), 3)}")
    with Driver(tmp_path / "index", replace(STORIES, window="10m")) as driver:
        assert {each.story for each in driver.check(feed)[::500]} == {feed[0].id}
        assert driver.engine.ledger.floor > 2000


def test_an_edit_stays_in_its_story_unless_it_is_about_something_else():
    mended = ("a", QUAKE.replace("Strong", "Powerful"))
    assert stories_of(("a", QUAKE), ("b", RETOLD), mended) == ["a", "a", "a"]
    assert stories_of(("a", QUAKE), ("a", OTHER), ("b", RETOLD)) == ["a", "a", "b"]
    later = ("c", AGAIN), ("d", "Glasgow hospitals brace for strike by nurses")
    *first, away, third, follower = stories_of(("a", QUAKE), ("b", RETOLD), ("a", OTHER), *later)
    assert [*first, third] == ["a", "a", "a"]
    assert away == follower
    assert away.startswith("a#")
    updates = [("a", f"{QUAKE}, {n} dead") for n in range(10)]
    assert stories_of(("a", QUAKE), ("b", RETOLD), *updates, ("a", OTHER))[-1] == away
    assert stories_of(("a", QUAKE, 0), ("b", RETOLD, 0), ("a", OTHER, 50))[-1] == away


def test_the_longest_ids_and_texts_have_stories():
    id, filler = "𝐀" * 1024, " and so on" * 30_000
    told = (id, QUAKE), ("b", RETOLD), ("c", AGAIN + filler), ("d", AGAIN + filler[:5000])
    assert stories_of(*told) == [id, id, "c", id]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"window": "10m", "window_from": "last", "story_threshold": 0.15},
        {"against": "latest", "preset": "article"},
    ],
    ids=str,
)
def test_the_stories_are_those_of_the_reference_wherever_the_originals_lie(tmp_path, settings):
    config, feed = Config(stories=True, **settings), news_feed(1100, str(settings))
    feed += feed[900:1000]  # a replay
    model, budget = Model(config), ChosenBudget(2**14)
    expected = model.check(feed)
    assert 200 < len({each.story for each in expected}) < 800
    with Driver(tmp_path / "index", config, budget) as driver:
        verdicts = driver.check(feed[:600], 37)
        driver.restart()
        verdicts += driver.check_with_early_lookups(feed[600:], 50, lead=3)
        assert verdicts == expected
        assert len(driver.index.sealed.layout.runs) > 1
        asked = [each._replace(id="asked", offset=None) for each in feed[-300:]]
        assert driver.query(asked) == list(map(model.judge.query, model.records_of(asked)))


def test_a_long_story_is_that_of_the_reference_once_its_counts_are_halved(tmp_path):
    rng = random.Random(1)
    feed = [Message(f"Chile tsunami {new_text(rng, 2)} {n}", str(n)) for n in range(600)]
    with Driver(tmp_path / "index", STORIES) as driver:
        verdicts = driver.check(feed)
    assert verdicts == Model(STORIES).check(feed)
    assert sum(each.story == "0" for each in verdicts) > 550


def test_stories_change_no_other_member_of_a_verdict(tmp_path):
    feed = news_feed(6000, 1)
    with (
        Driver(tmp_path / "with", Config(stories=True, keep_copies=True, window="10m")) as told,
        Driver(tmp_path / "without", Config(window="10m")) as plain,
    ):
        assert [replace(each, story=None) for each in told.check(feed)] == plain.check(feed)


def test_a_record_without_what_is_derived_gives_the_same_record_and_keys(tmp_path):
    config = replace(STORIES, window_from="last", window="5m")
    with Driver(tmp_path / "index", config) as driver:
        changes = driver.decide(news_feed(900, 2)).changes
        logged, recipe = driver.engine.stripped(changes), driver.engine.recipe
    [block] = Rehasher(recipe, keeps_text=True)([Block(logged.records, logged.count)], recipe)
    assert block.records == changes.records

    def each_of(postings):
        return sorted(postings[at : at + 8] for at in range(0, len(postings), 8))

    assert each_of(block.postings) == each_of(changes.postings)


def test_stories_are_turned_on_and_off_for_an_index_that_has_its_texts(tmp_path):
    def story_of(text, id, **settings):
        with Deduplicator(Config(**settings), tmp_path / "state") as dedup:
            story = dedup.check(text, id=id).story
            dedup.check_state()
            return story

    assert story_of(QUAKE, "a") is None
    assert story_of(RETOLD, "b", stories=True) == "a"
    assert story_of(OTHER, "c") is None
    assert story_of(RETOLD, "d", stories=True, seed=7) == "a"
    assert story_of(AGAIN, "e", stories=True, seed=7) == "a"
    assert story_of(AGAIN, "f", seed=7, store="hashes") is None
    with pytest.raises(SettingsError, match=r"stories is False there.*without their text"):
        story_of(AGAIN, "g", stories=True, seed=7)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"stories": True, "store": "hashes"}, "stories needs the stored text"),
        ({"keep_copies": True, "features": [{"field": "a"}]}, "keep_copies needs the stored text"),
        ({"stories": True, "story_threshold": 1.5}, "from 0 to 1"),
        ({"stories": "yes"}, "true or false"),
        ({"prefer": "wire"}, "add stories or keep_copies"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Config(**settings)
