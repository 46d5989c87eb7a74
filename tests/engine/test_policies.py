"""Counts, renewals and exemptions, on RocksDB, against the reference judge and a plain count."""

import random

import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup import Config
from stream_dedup.engine.expiry.ledger import TICK
from stream_dedup.engine.groups import summaries
from stream_dedup.engine.groups.tally import Authors
from stream_dedup.store.audit import audit
from tests.engine.model import Model, verdicts_of
from tests.engine.streams import (
    START_MS,
    ChosenBudget,
    Driver,
    Message,
    busy_feed,
    new_posts,
    reworded,
)
from tests.engine.test_promises import MESSAGES, POST, fresh, in_any_batches, seeded

POLICIES = [
    {"count": True},
    {"count": True, "allow": 3, "window_from": "last"},
    {"allow": 2, "against": "latest"},
    {"count": True, "against": "latest", "window_from": "last"},
    {"count": True, "window_from": "last", "sampler": "modulo", "modulus": 1},
]


def hashed(author):
    return xxhash.xxh3_64_intdigest(str(author).encode())


def waves(count, seed):
    """A busy feed, in which a few posts keep coming back, for many windows or after a pause."""
    rng, feed = random.Random(seed), busy_feed(count, seed)
    posts = new_posts(12, seed, words=40)
    for n, message in enumerate(feed):
        message = message._replace(author=hashed(rng.randrange(40)), is_exempt=rng.random() < 0.02)
        if rng.random() < 0.15:
            text = posts[int(len(posts) * rng.random() ** 8)].text
            message = message._replace(text=reworded(text, rng), scope=b"")
        elif n and rng.random() < (0.6 if feed[n - 1].text.endswith("#news") else 0.02):
            last = feed[n - 1]
            message = message._replace(text=f"{last.text} #news", scope=last.scope)
        feed[n] = message._replace(watched=rng.choice([b""] * 9 + [b"open"]))
    return [each for each in feed if abs(each.time_ms - START_MS) < 10**8]  # none expires early


def posts_after(feed, count):
    shift_ms = feed[-1].time_ms - START_MS
    return [each._replace(time_ms=each.time_ms + shift_ms) for each in new_posts(count, seed=9)]


def decisions(driver, messages, seed):
    """In uneven batches, with deciding ahead of committing, and restarts that take that back."""
    rng, waiting = random.Random(seed), []
    for batch in in_any_batches(messages, rng):
        waiting.append(driver.decide(batch))
        yield waiting[-1]
        if rng.random() < 0.7:
            while waiting:
                driver.engine.commit(waiting.pop(0).changes)
            if rng.random() < 0.2:
                driver.decide(messages[:50])
                driver.restart()
    for decision in waiting:
        driver.engine.commit(decision.changes)


@pytest.mark.parametrize("policy", POLICIES, ids=str)
def test_verdicts_and_copy_numbers_are_the_models_whatever_the_batches_and_memory(tmp_path, policy):
    config, feed = Config(window="500s", **policy), waves(4200, 1)
    with Driver(tmp_path / "index", config, ChosenBudget(2**14)) as driver:
        verdicts = [v for each in decisions(driver, feed, 2) for v in each.verdicts.to_list()]
        assert driver.engine.ledger.floor > 0
        audit(driver.index)
    assert verdicts == verdicts_of(feed, config)
    wanted = {"exempt", "edit", "near", *["allowed"] * (config.allow > 1)}
    assert {verdict.reason for verdict in verdicts} >= wanted


@pytest.mark.parametrize("policy", POLICIES[1:4], ids=str)
@seeded(25, shrink=True)
@given(st.lists(MESSAGES, max_size=40))
def test_awkward_times_ids_and_forgets_get_the_models_verdicts(policy, messages):
    config, messages = Config(window="1000s", **policy), [m._replace(offset=None) for m in messages]
    with fresh(config) as driver:
        assert driver.check(messages, batch_size=7) == verdicts_of(messages, config)


def copies_at(*seconds):
    return [Message(POST, f"at {s}", START_MS + int(1000 * s)) for s in seconds]


@pytest.mark.parametrize("batch_size", [1, 100])
def test_a_renewed_window_ends_to_the_millisecond_after_the_last_copy(tmp_path, batch_size):
    with Driver(tmp_path / "index", Config(window="100s", window_from="last")) as driver:
        verdicts = driver.check(copies_at(0, 10, 110, 115, -100, 215.001), batch_size)
    assert [verdict.duplicate_of for verdict in verdicts] == [None, *["at 0"] * 4, None]


def test_a_wave_outlives_all_that_came_with_it_and_the_index_levels_off(tmp_path):
    feed = new_posts(12 * TICK)
    feed[::450] = [each._replace(text=POST) for each in feed[::450]]
    with Driver(
        tmp_path / "index", Config(window="500s", window_from="last", count=True)
    ) as driver:
        copies = [verdict for verdict in driver.check(feed) if verdict.is_duplicate]
        assert driver.engine.ledger.originals < 4 * TICK
    assert [(each.duplicate_of, each.copy) for each in copies] == [("0-0", n) for n in range(1, 28)]


def test_a_flood_of_copies_changes_one_tally_a_batch_and_no_policy_keeps_none(tmp_path):
    flood = [Message(POST, str(n), offset=n) for n in range(3000)]
    with Driver(tmp_path / "counted", Config(count=True)) as driver:
        assert list(driver.decide(flood).changes.tallies) == [0]
    with Driver(tmp_path / "plain", Config()) as driver:
        assert driver.decide(flood).changes.tallies == {}


def test_tallies_that_outgrow_their_memory_go_to_disk_and_leave_it_with_their_originals(tmp_path):
    posts, config = new_posts(3000), Config(window="1h", count=True)
    with Driver(tmp_path / "index", config, ChosenBudget(2**14)) as driver:
        driver.check(posts)
        for copy in (1, 2):
            assert {each.copy for each in driver.check(posts, batch_size=100)} == {copy}
            assert driver.index.tallies.unsealed_bytes <= 2**13
            driver.restart()
        driver.check(posts_after(posts, 8000))
        driver.index.settle()
        assert driver.engine.ledger.floor >= len(posts)
        assert driver.index.tallies.between(0, len(posts), 1) == {}


@pytest.mark.parametrize("policy", [{}, {"against": "latest"}, {"window_from": "last"}], ids=str)
def test_a_replay_is_not_counted_again_and_what_was_allowed_still_is(tmp_path, policy):
    first = [
        Message(POST, id, START_MS + 10_000 * n, offset=n, log=1 + n % 2)
        for n, id in enumerate("abcdaa")
    ]
    with Driver(tmp_path / "index", Config(count=True, allow=3, window="1m", **policy)) as driver:
        reasons = [verdict.reason for verdict in driver.check(first)]
        assert reasons == ["new", "allowed", "allowed", "exact", "exact", "exact"]
        driver.restart()
        assert [verdict.reason for verdict in driver.check(first)] == reasons
        more = [Message(POST, id, offset=n) for n, id in enumerate("ae", 6)]
        assert [verdict.copy for verdict in driver.check(more)] == [6, 7]


def test_short_copies_renew_a_long_original_of_their_own_batch(tmp_path):
    [post] = new_posts(1, words=120)
    cut = f"RT @a: {' '.join(post.text.split()[:8])}…"
    feed = [post, *(Message(cut, str(n), START_MS + 50_000 * n) for n in range(1, 30))]
    with Driver(tmp_path / "index", Config(window="1m", window_from="last")) as driver:
        assert [verdict.duplicate_of for verdict in driver.check(feed)] == [None] + ["0-0"] * 29


def test_a_standby_that_evicts_by_its_own_limit_ends_those_summaries_when_it_takes_over(tmp_path):
    posts, capped = new_posts(6000), Config(max_state_size="1MB")
    with (
        Driver(tmp_path / "active", Config(), summarises=True) as active,
        Driver(tmp_path / "standby", capped, summarises=True) as standby,
    ):
        for first in range(0, len(posts), 500):
            changes = active.decide(2 * posts[first : first + 500]).changes
            standby.engine.apply(changes, b"")
        standby.index.settle()
        ended = standby.decide([]).ended
        assert len(ended) == standby.engine.ledger.floor > 0


def test_a_query_gives_the_next_copy_number_and_counts_nothing(tmp_path):
    with Driver(
        tmp_path / "index", Config(count=True, window_from="last", window="100s")
    ) as driver:
        driver.check(copies_at(0, 10))
        assert [each.copy for each in driver.query(copies_at(105, 110, 111))] == [2, 2, None]
        assert [each.copy for each in driver.check(copies_at(20, 121))] == [2, None]


def test_a_policy_can_begin_and_end_on_an_index_that_is_in_use(tmp_path):
    plain = Config(window="100s")
    with Driver(tmp_path / "index", plain) as driver:
        driver.check(copies_at(0, 1))
        driver.config = Config(window="100s", count=True, window_from="last")
        driver.restart()
        assert [each.copy for each in driver.check(copies_at(90, 150, 200))] == [1, None, 1]
        driver.config = plain
        driver.restart()
        assert [each.duplicate_of for each in driver.check(copies_at(250, 251))] == ["at 150", None]


@pytest.mark.parametrize("policy", [{}, {"window_from": "last", "allow": 2}], ids=str)
def test_summaries_are_the_models_and_each_ends_with_its_original(tmp_path, policy, monkeypatch):
    monkeypatch.setattr(summaries, "MOST_ENDS", 100)
    config, feed = Config(window="500s", **policy), waves(4200, 3)
    model, shown, ended = Model(config), {}, set()
    model.check(feed)
    expected, last_copy = {}, {}
    for (_, first), copies in sorted(model.copies.items(), key=lambda each: each[1][-1].offset):
        wave = [first, *copies]
        authors, last_ms = len({each.author for each in wave}), max(each.time_ms for each in wave)
        expected[first.id, first.scope] = len(copies), authors, first.time_ms, last_ms
        last_copy[first.id, first.scope] = last_ms if policy else first.time_ms

    with Driver(tmp_path / "index", config, ChosenBudget(2**14), summarises=True) as driver:
        for decision in decisions(driver, feed, 4):
            shown |= {each.name: each for each in decision.summaries}
            ended = ended - {each.name for each in decision.summaries} | set(decision.ended)
        figures = {
            (s.id, s.scope): (s.copies, s.authors, s.first_ms, s.last_ms) for s in shown.values()
        }
        assert figures == expected
        end_ms = max(each.time_ms for each in feed)
        assert ended
        assert all(last_copy[shown[n].id, shown[n].scope] < end_ms - 500_000 for n in ended)

        later = posts_after(feed, 5000)
        for first in range(0, len(later), 100):
            driver.engine.commit((decision := driver.decide(later[first : first + 100])).changes)
            assert len(decision.ended) <= 100
            ended |= set(decision.ended)
        assert ended == shown.keys()
        assert driver.engine.ledger.unswept is None


def test_the_summary_of_an_edit_outlives_that_of_the_text_that_it_replaced(tmp_path):
    feed, other = new_posts(9000), "ferries will run every ten minutes while the bridge is closed"
    for at, id, text in (0, "a", POST), (1, "b", POST), (2500, "a", other), (2501, "c", other):
        feed[at] = feed[at]._replace(id=id, text=text)
    with Driver(tmp_path / "index", Config(window="2000s"), summarises=True) as driver:
        for first in range(0, len(feed), 500):
            driver.engine.commit((decision := driver.decide(feed[first : first + 500])).changes)
            if decision.ended:
                break
        assert decision.ended == ["a"]
        assert driver.engine.ledger.floor > 2499


@pytest.mark.parametrize("seed", range(5))
def test_authors_are_exact_up_to_256_and_within_a_tenth_in_2_kb_above(seed):
    authors = Authors()
    for count in range(1, 30_000):
        authors.add(hashed((seed, count)))
        authors.add(hashed((seed, count // 2 + 1)))
        assert abs(authors.count - count) <= (0 if count <= 256 else count / 10)
    assert len(authors.seen) == 2048
