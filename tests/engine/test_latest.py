"""Changes of state: `against latest` and watched values, on RocksDB."""

import random

import pytest

from stream_dedup import Config
from stream_dedup.store.audit import audit
from tests.engine.model import verdicts_of
from tests.engine.streams import START_MS, ChosenBudget, Driver, Message
from tests.engine.test_policies import decisions

LATEST = {"preset": "alerts", "against": "latest", "window": "1000s"}


def alerts(script):
    """Each is a state and its second. The state `passed` is exempt, and `none` is empty."""
    return [
        Message(
            "" if state == "none" else f"Checkout is {state}",
            str(n),
            START_MS + 1000 * int(second),
            is_exempt=state == "passed",
        )
        for n, (state, second) in enumerate(each.split("@") for each in script.split())
    ]


def noisy_alerts(count, seed):
    rng, states, feed = random.Random(seed), {}, []
    for n in range(count):
        host = rng.randrange(6)
        if rng.random() < 0.2 or host not in states:
            states[host] = rng.choice(["up", "down", "slow", ""]), rng.choice([b"", b"a", b"b"])
        state, watched = states[host]
        lateness = rng.choice([0] * 12 + [3, 20, 90, 950, 1500, -1500])
        text = state and f"Host is {state} for {rng.randrange(99)} s"
        id, time_ms = rng.choice([str(n), str(host)]), START_MS + 1000 * (n - lateness)
        message = Message(text, id, time_ms, b"%d" % host * bool(host), n, watched=watched)
        feed.append(message._replace(is_exempt=rng.random() < 0.03))
    return feed


@pytest.mark.parametrize("batch_size", [1, 100])
@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("down@0 down@1 up@2 down@3 down@4", "uduud"),
        ("down@0 passed@1 down@2 down@3", "uuud"),
        ("down@0 none@1 down@2", "uuu"),
        ("up@5 down@0 down@30 down@31", "uuud"),
        ("up@5 down@0 up@6", "uud"),
        ("passed@5 down@0 down@30", "uuu"),
        ("down@5 passed@0 down@6", "uud"),
        ("down@5 down@4", "ud"),
        ("down@990 up@0 down@1 down@90", "uuud"),
        (f"up@50 {'down@1 ' * 20} down@60", "u" * 22),
        ("up@0 up@10 down@5 down@30", "uduu"),
        (f"up@0 up@10 {'down@5 ' * 20} down@30 down@31", "ud" + "u" * 21 + "d"),
        ("down@0 down@20 up@10 down@30", "uduu"),
        ("down@0 up@9999 down@1 down@2 down@3 down@4", "uuuddd"),
    ],
    ids=lambda each: each[:40],
)
def test_only_a_repeat_of_the_latest_message_is_hidden(tmp_path, script, wanted, batch_size):
    with Driver(tmp_path / "index", Config(**LATEST)) as driver:
        verdicts = driver.check(alerts(script), batch_size)
    assert "".join(each.status[0] for each in verdicts) == wanted


@pytest.mark.parametrize(
    "settings",
    [LATEST, LATEST | {"window_from": "last", "store": "hashes"}, LATEST | {"against": "all"}],
    ids=str,
)
def test_verdicts_are_the_models_whatever_the_batches_and_restarts(tmp_path, settings):
    config, feed = Config(**settings), noisy_alerts(1000, 1)
    with Driver(tmp_path / "index", config, ChosenBudget(2**14)) as driver:
        verdicts = [v for each in decisions(driver, feed, 2) for v in each.verdicts.to_list()]
        audit(driver.index)
    assert verdicts == verdicts_of(feed, config)
    assert {each.reason for each in verdicts} == {
        "new",
        "empty",
        "exempt",
        "edit",
        "changed",
        "exact",
    }


def test_of_an_exempt_message_the_index_keeps_no_text_author_or_watched_value(tmp_path):
    secret = Message("a secret text", "a", is_exempt=True, author=424242, watched=b"secret")
    with Driver(tmp_path / "index", Config(**LATEST)) as driver:
        changes = driver.decide([secret]).changes
        driver.engine.commit(changes)
        assert changes.count == 1
        assert b"secret" not in changes.records
        assert b"424242" not in changes.records
        assert driver.engine.committed.original("a") is None


def test_ids_that_are_their_own_scopes_each_keep_their_versions(tmp_path):
    hosts = [f"db-{n}" for n in range(20)]
    feed = [
        Message(text, each, scope=each.encode())
        for text in ("down", "up", "down")
        for each in hosts
    ]
    with Driver(tmp_path / "index", Config(preset="alerts")) as driver:
        assert [each.reason for each in driver.check(feed)] == ["new"] * 20 + ["edit"] * 40
