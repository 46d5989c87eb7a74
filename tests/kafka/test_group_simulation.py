"""A crash, a freeze and a rebalance at each step of each role, against one index."""

import os
import sys
from collections import Counter
from contextlib import closing

import pytest

from stream_dedup import Config, Verdict
from stream_dedup.kafka.repartition.envelopes import tasks_of
from tests.engine.streams import START_MS, Driver, Message, busy_feed, new_posts
from tests.kafka.group_simulation import PARTS, GroupSimulation
from tests.kafka.harness import verdict_of

SEEDS = range(int(os.environ.get("SIMULATION_SEEDS", 2)))
MESSAGES = 2400  # over several windows
TICK = 256  # messages between two looks at expiry; so few that it comes in among the faults
WRITES = ["before a record to changelog", "before a record to out", "before offsets"]
DISK = ["before the disk", "after the disk"]
TRANSACTION = ["before init", "before begin", "before commit", "after commit"]
SPREAD = ["before a record to repartition"]
ASKED = ["before a record to probes", "before a record to answers"]
MODES = {
    "tasks": ({"tasks": PARTS}, [*WRITES, *DISK, *TRANSACTION, *SPREAD]),
    "shards": ({"shards": PARTS}, [*WRITES, *DISK, *TRANSACTION, *ASKED]),
    "tasks, by seats": ({"tasks": PARTS}, [*WRITES, *TRANSACTION]),
    "tasks, at least once": (
        {"tasks": PARTS, "guarantee": "at-least-once"},
        [*WRITES, *DISK, *SPREAD, "after offsets"],
    ),
}


def stream(seed, *, has_scopes):
    """The scope goes by the end of the text, which many copies keep. A tombstone has none."""
    feed = busy_feed(MESSAGES, seed)
    scopes = [b"%d" % (sum(each.text.lower().encode()[-2:]) % 5) for each in feed]
    return [
        each._replace(
            scope=scope if has_scopes and not each.forgets else b"",
            time_ms=each.time_ms if abs(each.time_ms - START_MS) < 10**9 else START_MS + 1000 * n,
        )
        for n, (each, scope) in enumerate(zip(feed, scopes, strict=True))
    ]


@pytest.fixture
def _short_ticks(monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.startswith("stream_dedup.") and "TICK" in vars(module):
            monkeypatch.setattr(module, "TICK", TICK)


@pytest.mark.usefixtures("_short_ticks")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", MODES)
def test_a_group_gives_the_verdicts_of_one_index(tmp_path, monkeypatch, mode, seed):
    """An even and an odd seed share the faults between them, and each strikes at every step."""
    settings, steps = MODES[mode]
    is_once, has_scopes = "guarantee" not in settings, "tasks" in settings
    policy = {"count": is_once, "window_from": "last" if seed % 2 else "first"}
    config = Config(window="6m", scope="field:room" if has_scopes else "global", **policy)
    messages = stream(seed, has_scopes=has_scopes)
    if not is_once:  # judged again later, edits and a flood's members may meet other originals
        messages = [m for m in messages if m.id == str(m.offset) and "photo" not in m.text.lower()]
    messages = [each._replace(offset=n) for n, each in enumerate(messages)]
    with Driver(tmp_path / "one", config) as one:
        expected = one.check(messages)
    assert {"new", "near", "exact", "changed"} <= {verdict.reason for verdict in expected}

    settings = settings | {"replicas": 1 + (seed + seed // 2) % 2}
    group = GroupSimulation(tmp_path, monkeypatch, seed, config, messages, **settings)
    group.kafka.describes_groups = "seats" not in mode
    with closing(group):
        kinds = group.crash, group.freeze, group.rebalance
        faults = [(step, fault) for step in steps for fault in kinds][seed % 2 :: 2]
        for step, fault in group.rng.sample(faults, len(faults)):
            group.suffer(step, fault)
        group.finish()

    texts = {each.id: each.text for each in messages}

    def placed(id, time_ms, verdict):
        # A frozen spreader's late batch is stored again, so another original may then be oldest.
        if not is_once and verdict.reason == "contained":
            piece = texts[id].partition(": ")[2].removesuffix("…")
            if piece and piece in texts[verdict.duplicate_of]:
                return id, time_ms, "a piece of its original"
        return id, time_ms, repr(verdict)

    came = [
        placed(each.key().decode(), each.timestamp()[1], Verdict(**verdict_of(each)))
        for each in group.kafka.visible("out")
    ]
    wanted = [placed(m.id, m.time_ms, v) for m, v in zip(messages, expected, strict=True)]
    assert set(came) == set(wanted)
    assert len(came) == len(wanted) or not is_once
    assert came == wanted or has_scopes
    trimmed = {topic for (topic, _), start in group.kafka.starts.items() if start}
    assert trimmed == {"changelog", *["repartition"] * has_scopes}


def test_deletions_of_other_tasks_posts_leave_no_trace_in_a_quiet_task(tmp_path, monkeypatch):
    posts = [post._replace(scope=b"%d" % n) for n, post in enumerate(new_posts(12))]
    deletions = [
        Message("", id, START_MS, forgets=True) for id in [posts[0].id, *map(str, range(900))]
    ]
    config = Config(scope="field:room")
    group = GroupSimulation(tmp_path, monkeypatch, 1, config, posts + deletions, tasks=PARTS)
    with closing(group):
        group.finish()
        tasks = {n: task for worker in group.workers.values() for n, task in worker.tasks.items()}
        home = tasks_of([posts[0].scope], PARTS)[0]  # and a tombstone, with no scope, goes to 0
        assert [len(tasks[n].replica.index.forgets()) for n in (1, 2)] == [home == 1, home == 2]
        assert home
    logged = Counter(record.partition() for record in group.kafka.visible("changelog"))
    assert max(logged[1], logged[2]) < logged[0] / 2
