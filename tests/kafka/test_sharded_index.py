"""A head and its shards on RocksDB, with nothing between them, against one index."""

import random
from collections import deque
from contextlib import ExitStack, closing
from unittest.mock import Mock

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config
from stream_dedup.engine.index.sharding import BLOCK, Share
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Written
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.shards import remote
from stream_dedup.kafka.shards.head import Head
from stream_dedup.kafka.shards.shard import Shard, answer
from stream_dedup.store.audit import audit
from tests.engine.streams import (
    ChosenBudget,
    Driver,
    batch_of,
    busy_feed,
    with_wide_deletions,
)

DIVISION = Division("shards", 3)
SHARES = [Share(shard, DIVISION.parts) for shard in range(DIVISION.parts)]
POLICIES = {
    "hashes": {"store": "hashes", "window": "1000s"},
    "renewed and counted": {"window": "800s", "window_from": "last", "count": True, "allow": 2},
    "against the latest": {"against": "latest"},
    "evicting": {"max_state_size": "1MB"},
}


class Sharded:
    """Stands in for the prober too. The shards lag as far as they can, and catch up at times."""

    def __init__(self, folder, config, resources, *, summarises):
        def opened(kind, name, **more):
            role = kind(0, None, Mock(topics=Mock(division=DIVISION)))
            replica = Replica(
                folder / name, config, ChosenBudget(2**14), DIVISION, kind=role, **more
            )
            return resources.enter_context(closing(replica))

        self.head = opened(Head, "head", summarises=summarises)
        self.head.kind.prober, self._rng = self, random.Random(1)
        self.shards = [opened(Shard, str(share.shard)) for share in SHARES]
        self._unread = [deque() for _ in SHARES]

    def ask(self, probe):
        return {shard: self._answer(shard, probe) for shard in probe.shards}

    def decide(self, messages):
        engine, recipe = self.head.engine, self.head.recipe
        decision = engine.decide(engine.prepare(batch_of(messages)))
        for share, unread in zip(SHARES, self._unread, strict=True):
            unread.append(
                Commit(recipe, share.of(engine.stripped(decision.changes)), {}, None, DIVISION.flag)
            )
        engine.commit(replace(decision.changes, records=b"", postings=b""))
        return decision

    def read(self, shard, commits):
        for _ in range(min(commits, len(self._unread[shard]))):
            self.shards[shard].restore([Written(self._unread[shard].popleft(), 0, 0, 1)])

    def _answer(self, shard, probe):
        self.read(shard, self._rng.choice([0, 0, 0, 0, 9]))
        while not (found := answer(self.shards[shard], probe, SHARES[shard])):
            assert self._unread[shard]
            self.read(shard, 1)
        return found


@pytest.mark.parametrize("policy", POLICIES)
def test_verdicts_summaries_and_queries_are_those_of_one_index(tmp_path, monkeypatch, policy):
    monkeypatch.setattr(remote, "_KEYS_A_PROBE", 1000)
    monkeypatch.setattr(remote, "_RECORDS_A_PROBE", 30)
    config, feed = (
        Config(**POLICIES[policy]),
        with_wide_deletions(busy_feed(6000, 1), truncates_at=[1250]),
    )
    summarises = config.count
    with ExitStack() as resources:
        one = resources.enter_context(Driver(tmp_path / "one", config, summarises=summarises))
        sharded = Sharded(tmp_path, config, resources, summarises=summarises)
        for first in range(0, len(feed), 100):
            wanted, came = (
                one.decide(feed[first : first + 100]),
                sharded.decide(feed[first : first + 100]),
            )
            one.engine.commit(wanted.changes)
            assert came.verdicts.to_list() == wanted.verdicts.to_list()
            assert (came.summaries, came.ended) == (wanted.summaries, wanted.ended)
            assert came.changes == wanted.changes
            if not first % 1000:
                sharded.head.reopen()

        asked, head = feed[::20], sharded.head.engine
        assert head.query(head.prepare(batch_of(asked))).to_list() == one.query(asked)
        for message in asked[::5]:
            assert head.committed.original(message.id) == one.engine.committed.original(message.id)
        for number, shard in enumerate(sharded.shards):
            sharded.read(number, len(feed))
            audit(shard.index)
            assert shard.index.sealed.layout.segments
        held = [shard.index.originals for shard in sharded.shards]
        assert (sum(held), sharded.head.index.originals) == (one.index.originals, 0)
        assert max(held) - min(held) <= BLOCK
        sharded.head.index.settle()
        assert min(before for _, before in sharded.head.index.forgets()) > one.index.floor
        assert one.index.floor or "window" not in POLICIES[policy]


@pytest.mark.parametrize("shards", [1, 2, 5])
def test_each_original_has_one_shard_which_numbers_its_own_without_gaps(shards):
    numbers, holders = np.arange(11 * BLOCK + 7), 0
    for share in (Share(shard, shards) for shard in range(shards)):
        held, holders = numbers[share.holds(numbers)], holders + share.holds(numbers)
        assert share.own_numbers(held).tolist() == list(range(len(held)))
        assert share.whole_numbers(share.own_numbers(held)).tolist() == held.tolist()
        assert list(map(share.below, numbers.tolist())) == held.searchsorted(numbers).tolist()
    assert (holders == 1).all()
