"""Where the tasks go, given what each worker announces."""

import itertools
import random

import numpy as np
import pytest

from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.group.announcement import Announcement
from stream_dedup.kafka.group.placement import _deal, place
from stream_dedup.kafka.group.view import View

WARM = "AW"


def shares(*holdings, by="key", replicas=1):
    """A task that the worker owns is a capital O, and one that it only holds a small h."""
    tasks = len(holdings[0])
    division = Division(by, tasks - (by in ("tasks", "shards")))
    return [
        "".join("O" if t in s.owned else "h" if t in s.held else "_" for t in range(tasks))
        for s in place(holdings, division, replicas)
    ]


def test_a_task_moves_once_its_new_home_is_warm_and_its_old_one_has_let_go():
    assert shares("AA", "s_") == shares("AA", "S_") == ["OO", "h_"]
    assert shares("AA", "W_") == ["_O", "h_"]
    assert shares("sA", "W_") == shares("sA", "A_") == ["_O", "O_"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_workers_that_restart_get_back_what_is_on_their_disks(order):
    disks, wanted = ["rrr", "srr", "ssr"], ["O__", "_O_", "__O"]
    assert shares(*(disks[n] for n in order)) == [wanted[n] for n in order]


def test_a_restart_takes_its_task_back_from_a_spare_only_until_that_is_warm():
    assert shares("A_", "_T", "_r") == shares("A_", "_s", "_Q") == ["O_", "__", "_O"]
    assert shares("A_", "_A", "_r") == ["O_", "_O", "__"]


def test_a_warm_replica_takes_over_even_where_that_is_uneven():
    assert shares("AW", "__", replicas=2) == ["OO", "hh"]


def test_the_head_of_a_dead_worker_goes_to_its_standby_whoever_rebuilds_a_shard():
    spare = shares("_W_", "__W", "r__", by="shards")[1]
    assert spare == "__O"


def test_the_lead_follows_the_first_part_unless_there_are_replicas():
    assert shares("_AA", "A__", by="tasks") == ["_OO", "O_h"]
    assert shares("_AA", "AW_", "W_W", by="tasks", replicas=2) == ["_OO", "Oh_", "h_h"]


def test_only_a_task_that_is_claimed_counts_as_moving():
    def is_moving(by, *holdings):
        return place(holdings, Division(by, 2), 1)[0].is_moving

    assert is_moving("tasks", "AAA", "_W_")
    assert not is_moving("tasks", "AAA", "_S_")
    assert not is_moving("tasks", "A_A", "_A_")
    assert not is_moving("shards", "W_A", "_W_")


def test_every_spare_stands_by_for_an_index_that_is_whole():
    assert shares("_", "A", "W", by="nothing") == ["h", "O", "h"]


@pytest.mark.parametrize("seed", range(40))
def test_no_even_deal_is_cheaper(seed):
    rng = np.random.default_rng(seed)
    costs, copies = rng.integers(0, 13, (4, rng.integers(2, 5))).astype(float), 1 + seed % 2
    workers = range(costs.shape[1])
    picked = _deal(costs, copies)
    assert (picked.sum(1) == copies).all()
    assert np.ptp(picked.sum(0)) <= 1
    deals = map(np.array, itertools.product(itertools.combinations(workers, copies), repeat=4))
    even = (d for d in deals if np.ptp(np.bincount(d.ravel(), minlength=len(workers))) <= 1)
    assert costs[picked].sum() == min(np.take_along_axis(costs, d, 1).sum() for d in even)


@pytest.mark.parametrize("seed", range(40))
def test_a_group_settles_evenly_and_never_drops_a_warm_copy_that_it_needs(seed):
    rng = random.Random(seed)
    parts, count, replicas = rng.randint(1, 6), rng.randint(1, 5), rng.randint(1, 3)
    by, copies = rng.choice(["key", "tasks"]), min(replicas, count)
    tasks = parts + (by == "tasks")
    group = ["".join(rng.choices("WRrSs_", k=tasks)) for _ in range(count)]

    def warm_copies():
        return np.minimum([sum(each[t] in WARM for each in group) for t in range(tasks)], copies)

    def after(letter, share):
        if share == "_":
            return letter if letter in "r_" else "s"
        if letter in WARM:
            return "A" if share == "O" else "W"
        return {"r": "R", "R": "W", "S": "W"}.get(letter, "S")

    for _ in range(12):
        before = list(group)
        for worker in rng.sample(range(count), count):
            had, share = warm_copies(), shares(*group, by=by, replicas=replicas)[worker]
            group[worker] = "".join(map(after, group[worker], share))
            assert (warm_copies() >= had).all()
            assert all(column.count("A") <= 1 for column in zip(*group, strict=True))
    assert group == before
    for column in zip(*group, strict=True):
        assert (column.count("A"), column.count("W")) == (1, copies - 1)
    for letters in WARM, "A":
        assert np.ptp([sum(map(each[:parts].count, letters)) for each in group]) <= 1


OWN, OTHER = "a" * 12, "b" * 12


def ids(worker, *serials, holdings="AW"):
    replicas = 2 if worker == OTHER else 1
    return [f"a-name{Announcement(worker, each, replicas, holdings).ending}" for each in serials]


def test_only_a_workers_newest_announcement_counts():
    view = View(OWN, 2, 6)
    view.read(ids(OWN, 0) + ids(OTHER, 10, holdings="W_") + ids(OTHER, 9), 1)
    assert (view.others, view.seen_at, view.has_older_members) == ({OTHER: "W_"}, 1, False)
    assert view.replicas == 2
    view.read(["stream-dedup", *ids(OTHER, 10), *ids(OTHER, 11, holdings="")], 2)
    assert (view.others, view.seen_at, view.has_older_members) == ({}, -np.inf, True)


def test_a_worker_that_stays_two_members_is_dead_unless_it_answers():
    dead, live = View(OWN, 2, 6), View(OWN, 2, 6)
    for at in 0, 2:
        for view in dead, live:
            view.read(ids(OWN, 0, 1) + ids(OTHER, 0, 1), at)
            assert (view.must_repeat(view.own, 0), list(view.others)) == (at > 0, [OTHER])
    for at, serials in (5, (0, 1)), (7, (1,)):
        dead.read(ids(OTHER, *serials), at)
        live.read(ids(OTHER, *serials, 2), at)
        assert (list(dead.others), list(live.others)) == ([], [OTHER])


@pytest.mark.parametrize(("single_at", "must_repeat"), [(0.1, False), (5, True)])
def test_a_worker_that_was_busy_as_a_pair_announces_again(single_at, must_repeat):
    view = View(OWN, 2, 6)
    for at in single_at, 60:
        view.read(ids(OWN, 1), at)
        assert (view.must_repeat(view.own, 0), view.lapsed_at) == (must_repeat, at)
