"""Looking a message up, releasing it, and forgetting its author."""

import random

import pytest
from msgspec.structs import asdict

from stream_dedup import Config, Deduplicator, Post, Verdict
from stream_dedup.engine.groups import roster
from stream_dedup.engine.index.records import id_hash
from tests.engine.model import Model
from tests.engine.streams import START_MS, ChosenBudget, Driver, Message, new_posts, news_feed

ARREST = "The former mayor of Porto was arrested on Monday after a long inquiry into harbour deals"
KEEPS = Config(keep_copies=True)


def verdict_in(message):
    return Verdict(**{name: asdict(message)[name] for name in Verdict.__struct_fields__})


@pytest.mark.parametrize("settings", [{"count": True, "allow": 2}, {"stories": True}], ids=str)
def test_each_message_is_found_with_the_verdict_that_it_got_in_ram_and_on_disk(tmp_path, settings):
    feed = [each for each in news_feed(1200, 1) if each.text]
    config = Config(keep_copies=True, **settings)
    with Driver(tmp_path / "index", config, ChosenBudget(60_000)) as driver:
        verdicts = driver.check(feed, 100)
        driver.restart()
        assert driver.index.sealed.layout.runs
        last = {}
        for message, verdict in zip(feed, verdicts, strict=True):
            is_resent = message.id in (verdict.duplicate_of, verdict.similar_to)
            earlier = last.get((message.id, message.scope))
            if not is_resent and not (earlier and earlier[0].text == message.text):
                last[message.id, message.scope] = message, verdict
        for (id, scope), (message, verdict) in list(last.items())[::2]:
            found = driver.engine.review.message(id, scope)
            assert verdict_in(found) == verdict
            assert (found.text, found.time_ms, found.scope) == (
                message.text,
                message.time_ms,
                scope,
            )
            assert found.author == (message.author and str(message.author))
            assert bool(found.original) == bool(verdict.duplicate_of or verdict.similar_to)
    assert {each.reason for _, each in last.values()} >= {"new", "edit", "changed", "exact", "near"}


@pytest.mark.parametrize(
    ("old", "new", "differences", "marked"),
    [
        (ARREST, ARREST.replace("arrested", "acquitted"), [("arrested", "acquitted")], None),
        (ARREST, f"RT @x: {ARREST.upper()}", [], ([], [])),
        (ARREST, f"{ARREST} - Bay News", [("", "Bay News")], ([], ["Bay News"])),
        (f"{ARREST} :( at 5", f"{ARREST}? at 5", [(":(", "?")], None),
        (
            f"{ARREST} http://a.org/1",
            f"{ARREST} http://a.org/2",
            [("http://a.org/1", "http://a.org/2")],
            None,
        ),
        (f"😀 &amp; ﬁne {ARREST} 12", f"😀 &amp; ﬁne {ARREST} 13", [("12", "13")], None),
        (f"{ARREST}. " * 9 + "Call 12", f"{ARREST}. " * 9 + "Call 13", [("12", "13")], None),
        (
            "北京今天下大雨了很多人都没有带伞",
            "北京明天下大雨了很多人都没有带伞",
            [("今", "明")],
            None,
        ),
    ],
)
def test_the_differences_are_the_words_of_the_rule_and_are_marked_in_the_texts(
    old, new, differences, marked
):
    with Deduplicator(KEEPS) as index:
        index.check_many([old, new], ids=list("ab"))
        found = index.look_up("b")
    assert (found.original, found.differences) == (Post("a", text=old), differences)
    marks = [[text[a:b] for a, b in own] for text, own in zip((old, new), found.marks, strict=True)]
    assert marks == list(map(list, marked or zip(*differences, strict=True)))


def test_a_page_is_marked_between_its_tags_and_a_watched_value_is_a_difference():
    page = f"<html><p class='arrested'>{ARREST}</p></html>"
    with Deduplicator(Config(preset="html", threshold=0.3)) as index:
        index.check_many([page, later := page.replace("deals", "fees")], ids=list("ab"))
        [(start, end)] = index.look_up("b").marks[1]
        assert later[start:end] == "fees"
    with Deduplicator() as index:
        index.check_many([ARREST] * 2, ids=list("ab"), watches=["open", "closed"])
        assert index.look_up("b").differences == [("open", "closed")]


def test_a_changed_message_stands_beside_the_text_that_it_met_whatever_came_since(tmp_path):
    with Deduplicator(Config(), tmp_path) as index:
        index.check_many(
            [ARREST, ARREST.replace("Monday", "Friday"), "Quite other words"], ids=list("aba")
        )
        index.check(ARREST.replace("Monday", "Friday"), id="copy")
    with Deduplicator(Config(seed=5), tmp_path) as index:
        assert (index.look_up("b").similar_to, index.look_up("b").original.text) == ("a", ARREST)
        assert (index.look_up("a").reason, index.look_up("copy")) == ("edit", None)
        index.forget("a")
        assert (index.look_up("b").reason, index.look_up("b").original) == ("changed", None)
    with Deduplicator(Config(store="hashes", seed=5), tmp_path) as index:
        found = index.look_up("b")
        assert (found.status, found.reason, found.text) == ("unique", None, None)


def test_a_scope_picks_among_equal_ids_however_many_there_are():
    with Deduplicator(KEEPS) as index:
        for scope in range(12):
            index.check_many(
                [ARREST] * 2, ids=list("ab"), scopes=[scope] * 2, times=[scope + 1] * 2
            )
        assert [index.look_up(id, scope=0).time_ms for id in "ab"] == [1000, 1000]
        assert [index.look_up(id).time_ms for id in "ab"] == [12_000, 12_000]
        assert index.copies("a", scope=3) == [Post("b", 4000)]
        assert index.look_up("a", scope=12) is None


def test_copies_and_members_come_in_pages_with_none_twice(tmp_path):
    feed = [Message(ARREST, str(n), START_MS + n, author=n) for n in range(231)]
    config = Config(keep_copies=True, stories=True, prefer=["50"])
    with Driver(tmp_path / "index", config, summarises=True) as driver:
        driver.check([*feed, Message("Ferries stay in port", "alone")])
        review, pages = driver.engine.review, []
        assert [each.id for each in review.all_copies("0", None)] == [m.id for m in feed[1:]]
        while not pages or pages[-1].next:
            pages.append(review.story("0", None, pages[-1].next if pages else b"")[1])
        members = [each for page in pages for each in page.posts]
        assert [each.id for each in members] == ["50", *(m.id for m in feed if m.id != "50")]
        assert {each.text for each in members} == {ARREST}
        assert review.story("alone", None)[0].messages == 1
        assert review.story("7", None) is None


def test_a_copy_of_a_known_row_is_kept_too_but_not_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(roster, "_LONGEST_WAIT", 500)
    (tmp_path / "known.txt").write_text(ARREST)
    with Deduplicator(Config(keep_copies=True, known=tmp_path / "known.txt")) as index:
        verdicts = index.check_many([ARREST] * 1100, ids=range(1100))
        assert verdict_in(index.look_up(1000)) == verdicts[1000]
        assert index.look_up(0) is None
        index.check("Ferries stay in port", id="next")
        assert index.copies("next") == []


@pytest.mark.parametrize("settings", [{"stories": True}, {"against": "latest"}], ids=str)
def test_releases_and_forgotten_authors_give_the_verdicts_of_the_reference(tmp_path, settings):
    config, rng = Config(keep_copies=True, **settings), random.Random(3)
    model, feed, released = Model(config), news_feed(1200, 2), []
    with Driver(tmp_path / "index", config, ChosenBudget(60_000)) as driver:
        for first in range(0, len(feed), 100):
            part = feed[first : first + 100]
            verdicts = driver.check(part)
            assert verdicts == model.check(part)
            for message in [m for m, v in zip(part, verdicts, strict=True) if v.is_duplicate][:3]:
                assert driver.release(message) == model.check([message], is_released=True)
                again = [message._replace(id=f"after {message.id}", offset=None)]
                later = driver.check(again)
                assert later == model.check(again)
                released.append(later[0].duplicate_of == message.id)
            driver.erase(author := rng.randrange(1, 30))
            model.judge.forget(id_hash(str(author)))
            if first % 300 == 0:
                driver.index.purge()
                driver.restart()
    assert any(released)


def test_a_released_message_leaves_its_original_and_gets_the_copies_of_its_own_text(tmp_path):
    feed = [Message(ARREST, "a"), Message(ARREST.upper(), "b"), Message(ARREST, "c")]
    with Driver(tmp_path / "index", KEEPS) as driver:
        driver.check(feed)
        assert driver.release(feed[1]) == [Verdict("unique", "released")]
        later = driver.check([Message(ARREST.upper(), "d"), Message(ARREST, "e")])
        assert [each.duplicate_of for each in later] == ["b", "a"]
        review = driver.engine.review
        assert review.message("b", None).reason == "released"
        assert [[each.id for each in review.all_copies(id, None)] for id in "ab"] == [
            ["c", "e"],
            ["d"],
        ]


@pytest.mark.parametrize("keeps", [False, True])
def test_the_summaries_of_a_forgotten_author_end_at_once(tmp_path, monkeypatch, keeps):
    monkeypatch.setattr(roster, "_MOST_ERASED", 7)
    posts = [each._replace(author=1 + n % 2) for n, each in enumerate(new_posts(20))]
    reposts = [
        each._replace(id=f"{n} of {each.id}", text=f"RT @x: {each.text}", author=3 + n)
        for n in range(2)
        for each in posts
    ]
    crowd = [posts[0]._replace(id=f"crowd {n}", author=10 + n) for n in range(300)]
    with Driver(tmp_path / "index", Config(keep_copies=keeps), summarises=True) as driver:
        driver.check([*posts, *reposts, *crowd, posts[1]._replace(id="own copy", author=1)])
        steps = driver.erase(1)
        assert sorted(name for step in steps for name in step.ended) == sorted(
            each.id for each in posts[::2]
        )
        review = driver.engine.review
        assert review.message("own copy", None) is review.message(posts[0].id, None) is None
        if keeps:
            assert len(steps) > 1
            hidden = review.message(reposts[0].id, None)
            assert (hidden.status, hidden.text, hidden.original) == ("duplicate", None, None)
            assert review.message(reposts[1].id, None).text == reposts[1].text


def test_a_release_holds_although_the_message_has_become_exempt(tmp_path):
    with Driver(tmp_path / "index", KEEPS) as driver:
        driver.check([Message(ARREST, "a"), Message(ARREST, "b"), Message(ARREST, "c")])
        assert driver.release(Message(ARREST, "b", is_exempt=True))[0].reason == "released"
        assert driver.release(Message("", "c"))[0].reason == "empty"
        assert [driver.engine.review.message(id, None).reason for id in "bc"] == ["released"] * 2


def test_a_copy_keeps_its_own_text_when_both_are_cut_in_an_emoji():
    with Deduplicator(KEEPS) as index:
        index.check_many([f"{ARREST} \ud83d", f"RT @a: {ARREST} \ud83d"], ids=list("ab"))
        assert index.look_up("b").text.startswith("RT")
