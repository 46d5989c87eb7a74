"""Summaries name the live members of a group, and its lead."""

import random

import pytest
from msgspec.structs import replace

from stream_dedup import Config
from stream_dedup.analysis.clusters import cluster
from stream_dedup.engine.groups import roster
from stream_dedup.engine.groups.summaries import name_of
from stream_dedup.files.judged import JudgedRow
from tests.engine.streams import (
    START_MS,
    Driver,
    Message,
    deletions_of,
    new_text,
    news_feed,
    with_wide_deletions,
)
from tests.engine.test_stories import AGAIN, OTHER, QUAKE, RETOLD

STORIES, COPIES = Config(stories=True, prefer=("7", "8")), Config(keep_copies=True, prefer="7")
BOTH = replace(STORIES, keep_copies=True)


class Topic(Driver):
    """Keeps the summaries as a compacted topic would."""

    def __init__(self, path, config):
        super().__init__(path, config, summarises=True)
        self.table, self.updates = {}, 0

    def decide(self, messages):
        return self.noted(super().decide(messages))

    def noted(self, decision):
        self.table |= {each.name: each for each in decision.summaries}
        self.updates += len(decision.summaries)
        for name in decision.ended:
            del self.table[name]
        return decision

    def after(self, *messages):
        """Each group's messages and its members' ids, once these have come."""
        self.check(messages)
        return {n: (s.messages, "".join(m.id for m in s.members)) for n, s in self.table.items()}

    @property
    def rows(self):
        return dict(self.index.members.scan(b"", b"\xff"))


def said(id, text, author=None):
    return Message(text, id, author=author)


def deleted(id):
    return Message("", id, forgets=True)


def test_the_best_source_leads_and_the_next_member_does_once_it_is_gone(tmp_path):
    with Topic(tmp_path / "index", STORIES) as topic:
        assert topic.after(said("a", QUAKE, 1)) == {}
        assert topic.rows == {}
        assert topic.after(said("b", RETOLD, 8)) == {"a": (2, "ba")}
        assert topic.after(said("c", AGAIN, 7), said("d", QUAKE, 2)) == {"a": (4, "cab")}
        assert topic.after(said("c", AGAIN, 7), said("d", QUAKE, 2)) == {"a": (4, "cab")}
        assert (topic.table["a"].copies, topic.table["a"].authors) == (1, 4)
        assert topic.after(said("b", f"{RETOLD} today", 8)) == {"a": (4, "cab")}
        assert topic.after(said("c", OTHER, 7)) == {"a": (3, "ba")}
        topic.engine.commit(topic.noted(topic.engine.forget(["b", "never"])).changes)
        assert topic.after() == {"a": (2, "a")}
        assert topic.table["a"].authors == 2
        assert topic.after(deleted("d")) == {}
        assert topic.after(deleted("a")) == topic.rows == {}


def test_a_copy_that_is_allowed_is_shown_and_so_is_a_member(tmp_path):
    with Topic(tmp_path / "index", replace(STORIES, allow=2)) as topic:
        assert topic.after(*(said(id, QUAKE) for id in "abc"), deleted("a")) == {"a": (2, "b")}


def test_an_allowed_copy_that_is_edited_is_listed_alike_in_any_batches(tmp_path):
    feed = [said(id, text) for id, text in zip("bccc", [f"RT @x: {QUAKE}", QUAKE] * 2, strict=True)]
    for size in 1, 4:
        with Topic(tmp_path / str(size), replace(STORIES, allow=2)) as topic:
            topic.check(feed, size)
            assert topic.after() == {"b": (2, "b")}


def test_the_copies_of_an_earlier_text_are_not_in_the_story_of_its_edit(tmp_path):
    with Topic(tmp_path / "index", BOTH) as topic:
        assert topic.after(*(said(id, QUAKE) for id in "abc"), said("a", OTHER)) == {"a": (2, "bc")}
        assert topic.after(said("d", "Glasgow hospitals brace for strike")) == {"a": (2, "ad")}


@pytest.mark.parametrize("config", [BOTH, COPIES], ids=["both", "copies"])
def test_a_replay_changes_no_summary(tmp_path, config):
    feed = said("a", QUAKE.replace("Strong", "Weak")), said("a", QUAKE), said("b", QUAKE)
    feed = [each._replace(offset=n) for n, each in enumerate(feed)]
    with Topic(tmp_path / "index", config) as topic:
        assert topic.after(*feed) == topic.after(*feed) == {"a": (2, "ab")}


def test_groups_follow_a_change_of_the_settings(tmp_path):
    with Topic(tmp_path / "index", BOTH) as topic:
        assert topic.after(said("a", QUAKE), said("b", RETOLD)) == {"a": (2, "ab")}
        topic.config = COPIES
        topic.restart()
        assert topic.after(said("c", RETOLD)) == {"b": (2, "bc")}
        topic.config = Config()
        topic.restart()
        assert topic.after(said("d", RETOLD)) == topic.after(deleted("c")) == {"b": (None, "")}


def test_a_kept_copy_can_lead_and_outlasts_an_edit_of_its_original(tmp_path):
    with Topic(tmp_path / "index", COPIES) as topic:
        copies = said("b", f"RT @x: {QUAKE}", 2), said("c", QUAKE, 7), said("d", QUAKE)
        assert topic.after(said("a", QUAKE, 1), said("e", RETOLD), *copies) == {"a": (4, "cabd")}
        kept = b"".join(topic.rows.values())
        assert (kept.count(QUAKE.encode()), kept.count(b"RT @x: ")) == (1, 1)
        assert topic.after(deleted("c")) == {"a": (3, "abd")}
        assert topic.after(said("a", OTHER, 1)) == {"a": (2, "bd")}
        assert topic.after(said("f", OTHER), deleted("b")) == {"a": (2, "af")}


@pytest.mark.parametrize("config", [STORIES, BOTH], ids=["stories", "both"])
def test_the_summaries_of_a_busy_feed_are_those_of_clusters(tmp_path, config):
    rng, feed = random.Random(3), [each._replace(time_ms=START_MS) for each in news_feed(3000, 3)]
    for at in range(40, len(feed), 40):
        earlier = feed[rng.randrange(at)]
        feed[at] = earlier._replace(offset=at) if at % 80 else deleted(earlier.id)
    feed = with_wide_deletions(feed, truncates_at=[500])
    with Topic(tmp_path / "index", config) as topic:
        verdicts, opens = [], []
        for first in range(0, len(feed), 97):
            decision = topic.decide(feed[first : first + 97])
            topic.engine.commit(decision.changes)
            verdicts += decision.verdicts.to_list()
            opens += (row in decision.verdicts.opening_rows for row in range(97))
    rows = [
        JudgedRow(
            "", 0, m.id, m.text, None, {"in": m.scope}, v, str(m.author or ""), deletions_of([m]), o
        )
        for m, v, o in zip(feed, verdicts, opens, strict=False)
    ]
    groups, _ = cluster(rows, replace(config, scope="field:in"))
    # A summary ends with the author of its last original.
    gone = {str(each.author) for each in feed if each.forgets == "author"}
    groups = [
        each
        for each in groups
        if name_of(each.original.verdict.story, each.original.extras["in"]) in topic.table
        or each.original.author not in gone
        or not all(row.verdict.is_duplicate for row in each.live.values())
    ]
    assert {
        name: (each.messages, each.authors, [member.id for member in each.members])
        for name, each in topic.table.items()
    } == {
        name_of(each.original.verdict.story, each.original.extras["in"]): (
            len(each.live),
            len(each.sources),
            [row.id for row in each.members(config)],
        )
        for each in groups
        if len(each.live) > 1 and each.members(config)
    }
    assert sum(each.messages > 40 for each in topic.table.values()) > 1


@pytest.mark.parametrize(
    "config", [replace(BOTH, window_from="last"), COPIES], ids=["both", "copies"]
)
def test_members_expire_alike_in_any_batches_and_leave_nothing(tmp_path, config, monkeypatch):
    monkeypatch.setattr(roster, "_MOST_ENDS", 600)
    config, feed = replace(config, window="10m"), news_feed(5000, 4)
    feed = [each._replace(time_ms=START_MS + 1000 * n) for n, each in enumerate(feed)]
    later = [Message(f"x{n}", f"x{n}", START_MS + 1000 * n) for n in range(5000, 15_000)]
    with Topic(tmp_path / "one", config) as one, Topic(tmp_path / "other", config) as other:
        one.check(feed, 5000)
        other.check(feed[:2000], 61)
        other.restart()
        ahead = [other.decide(feed[at : at + 300]) for at in range(2000, 5000, 300)]
        for decision in ahead:
            other.engine.commit(decision.changes)
        assert one.table == other.table
        assert one.engine.ledger == other.engine.ledger
        assert one.engine.ledger.floor
        assert len(one.table) > 100

        other.config = replace(config, keep_copies=False, prefer=())
        other.restart()
        for topic in one, other:
            topic.check(later, 5000)
            assert (topic.table, topic.rows, topic.engine.ledger.members_from) == ({}, {}, None)


def test_a_huge_story_takes_one_update_a_batch_and_finds_its_next_lead_far_in(tmp_path):
    rng = random.Random(5)
    feed = [said(f"<{n}>", f"{QUAKE} {new_text(rng, 2)}", 1 + n % 5) for n in range(3000)]
    for at, author in (900, 8), (1500, 7), (2500, 7):
        feed[at] = feed[at]._replace(author=author)
    with Topic(tmp_path / "index", BOTH) as topic:
        topic.check(feed, 1000)
        assert topic.updates == 3
        for lead, left in ("<1500>", 3000), ("<2500>", 2999), ("<900>", 2998), ("<0>", 2997):
            [summary] = topic.table.values()
            assert (summary.members[0].id, summary.messages, len(summary.members)) == (
                lead,
                left,
                20,
            )
            topic.check([deleted(lead)])
        topic.config = replace(BOTH, prefer="4")
        topic.restart()
        assert topic.after(deleted("<1>"))["<0>"][1].startswith("<3><2><4>")


@pytest.mark.parametrize("lags", ["false", "true"])
def test_a_wave_of_kept_copies_stays_within_the_size_limit_however_rocksdb_lags(tmp_path, lags):
    config, most = Config(keep_copies=True, max_state_size="4MB"), 0
    with Driver(tmp_path / "index", config) as driver:
        for first in range(0, 20_000, 500):
            driver.check([said(str(n), f"RT @a{n}: {QUAKE}", n) for n in range(first, first + 500)])
            most = max(most, driver.index.disk_bytes)
            if not first:
                driver.index.members.family.set_options({"disable_auto_compactions": lags})
        assert driver.engine.ledger.evicted_early > 1
    assert most < 4 * 10**6


def test_without_these_settings_nothing_is_listed(tmp_path):
    with Topic(tmp_path / "index", Config()) as topic:
        topic.check([said("a", QUAKE, 1), said("b", QUAKE, 2)])
        assert (topic.table["a"].messages, topic.index.members.family) == (None, None)
