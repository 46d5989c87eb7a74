"""What a release wrote under --tasks and --shards opens in every later one."""

import msgspec
import pytest

from stream_dedup.kafka.changelog.records import CLAIM
from tests.compatibility.make_groups import EDITED, FORGOTTEN, OPTIONS, TEXTS, post, send
from tests.compatibility.test_formats import unpacked
from tests.kafka.harness import verdict_of
from tests.monitor.commands import stream_dedup

_KEEP = {"retention.ms": "-1"}


@pytest.fixture(params=[2, 3])
def stored(request, tmp_path):
    return unpacked(f"format-{request.param}-groups", tmp_path)


@pytest.mark.parametrize("mode", OPTIONS)
def test_a_stored_directory_is_whole(stored, mode):
    lines = stream_dedup("state", "check", "--state-dir", stored / mode / "state").stdout
    assert sum(int(line.split()[4]) for line in lines.splitlines()) == len(TEXTS) + 1


@pytest.mark.parametrize("mode", OPTIONS)
def test_a_group_goes_on_from_its_stored_topics(stored, pipeline, mode):
    logged, waiting = msgspec.msgpack.decode((stored / mode / "topics.msgpack").read_bytes())
    pipeline.create().create_topic(pipeline.changelog, 3, _KEEP)
    for partition in range(3):
        own = [(offset, record) for number, offset, record in logged if number == partition]
        # In place of the transactions' markers, so that the next term is above those stored.
        padding = [CLAIM] * (own[-1][0] + 1 - len(own)) if own[0][1] == CLAIM else []
        pipeline.send([*dict(own).values(), *padding], pipeline.changelog, partition=partition)
    if waiting:
        pipeline.create_topic(repartition := f"{pipeline.group}-repartition", 2, _KEEP)
        for partition, key, record in waiting:
            pipeline.send([record], repartition, partition=partition, key=key)

    send(pipeline, [post(f"again {number}", number) for number in range(len(TEXTS))])
    pipeline.run(*OPTIONS[mode])
    verdicts = {each.key().decode(): verdict_of(each) for each in pipeline.read()}
    gone = {EDITED, FORGOTTEN, *[599] * bool(waiting)}
    expected = {f"again {n}": (None, None) if n in gone else (str(n), 2) for n in range(len(TEXTS))}
    expected |= {"waiting": ("599", 2)} if waiting else {}
    assert {id: (v["duplicate_of"], v.get("copy")) for id, v in verdicts.items()} == expected
