"""A log that is read again through the library."""

from itertools import islice

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config, Deduplicator, InputError, Verdict
from stream_dedup.demo.feed import posts
from tests.files.helpers import BREAD, STORM

NEW = Verdict("unique", "new")


@pytest.fixture
def dedup():
    with Deduplicator() as opened:
        yield opened


def log(count, partitions=1, topic="posts"):
    return [(topic, n % partitions, n // partitions) for n in range(count)]


def test_an_original_is_unique_at_its_own_position_and_a_duplicate_at_any_other(dedup):
    dedup.check(STORM, id="a", position=("posts", 1, 7))
    assert dedup.query(STORM, id="a", position=("posts", 1, 7)) == NEW
    assert dedup.check(STORM, id="a", position=("posts", 1, 7)) == NEW
    for other in [("posts", 1, 8), ("posts", 0, 7), ("other", 1, 7), None]:
        assert dedup.check(STORM, id="a", position=other).duplicate_of == "a"


def test_a_message_without_an_id_is_named_by_its_position(dedup):
    dedup.check_many([STORM, BREAD], positions=[("posts", 2, 40), None])
    assert dedup.query(STORM).duplicate_of == "posts:2:40"
    assert dedup.query(BREAD).duplicate_of == "#2"


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("policy", [{}, {"allow": 3}, {"count": True}], ids=str)
def test_a_replay_after_a_reopen_gives_the_first_verdicts(tmp_path, has_ids, policy):
    count, start = 5000, 700  # more than a batch
    texts = [post.text for post in islice(posts(1), count)]
    columns = {"positions": log(count), "ids": range(count) if has_ids else [None] * count}
    with Deduplicator(Config(**policy), tmp_path) as dedup:
        first = dedup.check_many(texts, **columns)
    with Deduplicator(Config(**policy), tmp_path) as dedup:
        again = dedup.check_many(texts[start:], **{k: v[start:] for k, v in columns.items()})
    assert {"new", "exact", "near"} <= {each.reason for each in again}
    # A replayed copy gets the count as it stands.
    totals = {each.duplicate_of: each.copy for each in first}
    assert again == [replace(each, copy=totals[each.duplicate_of]) for each in first[start:]]


def test_a_replay_of_several_partitions_loses_no_unique_post(dedup):
    texts = [post.text for post in islice(posts(2), 3000)]
    first, again = (dedup.check_many(texts, positions=log(3000, 3)) for _ in range(2))
    assert [each.status for each in again] == [each.status for each in first]


def test_a_replay_gives_each_edit_its_first_verdict(dedup):
    texts, ids = [STORM, STORM, BREAD, STORM, BREAD, STORM, STORM], [1, 2, 1, 3, 4, 1, 1]
    first, again = (dedup.check_many(texts, ids=ids, positions=log(7)) for _ in range(2))
    reasons = ["new", "exact", "edit", "new", "exact", "edit", "exact"]
    assert [each.reason for each in first] == reasons
    assert again == first


def test_only_the_copies_without_a_position_are_counted_again():
    positions = [("posts", 0, 0), ("posts", 0, 1), None, ("posts", 0, 2)]
    with Deduplicator(Config(count=True, allow=2)) as dedup:
        first, again = (dedup.check_many([STORM] * 4, positions=positions) for _ in range(2))
    assert [each.reason for each in first] == ["new", "allowed", "exact", "exact"]
    assert again[:2] == first[:2]
    assert [each.copy for each in first[2:] + again[2:]] == [2, 3, 4, 4]


def test_a_recreated_topic_needs_another_name_for_its_copies_to_be_found(dedup):
    dedup.check(STORM, position=("posts", 0, 900))
    assert dedup.query(STORM, position=("posts", 0, 0)) == NEW
    assert dedup.query(STORM, position=("posts/2", 0, 0)).duplicate_of == "posts:0:900"


@pytest.mark.parametrize(
    ("position", "name"),
    [
        (["t", 0, 0], "t:0:0"),
        ({"offset": 2, "topic": "t", "partition": 1, "more": 3}, "t:1:2"),
        ((np.str_("t"), np.int32(1), 2.0), "t:1:2"),
        (("é" * 512, 2**31 - 1, 2**63 - 1), f"{'é' * 512}:{2**31 - 1}:{2**63 - 1}"),
    ],
    ids=["list", "mapping", "numpy", "largest"],
)
def test_a_position_can_take_several_forms(dedup, position, name):
    assert dedup.check_many([STORM] * 2, positions=[position] * 2) == [NEW, NEW]
    assert dedup.query(STORM).duplicate_of == name


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (("t", 0, -1), "offset must be an integer from 0"),
        (("t", 0, 2**63), "offset must be"),
        (("t", 0, 2.0**53), "offset must be"),
        (("t", 0, 1.5), "offset must be"),
        (("t", 0, "1"), "offset must be"),
        (("t", 0, True), "offset must be"),
        (("t", 0, None), "offset must be"),
        (("t", 0, np.timedelta64(1, "ns")), "offset must be"),
        (("t", -1, 0), "partition must be"),
        (("t", 2**31, 0), "partition must be"),
        ((b"t", 0, 0), "topic must be a str, not bytes"),
        ((None, 0, 0), "topic must be a str, not null"),
        (("", 0, 0), "topic must have 1 to 512"),
        (("t" * 513, 0, 0), "topic must have 1 to 512"),
        (("\ud800", 0, 0), "printable"),
        (("t", 0), "a position must be"),
        (("t", 0, 0, 0), "a position must be"),
        ({"topic": "t", "offset": 0}, "a position must be"),
        ("t:0", "a position must be"),
        (7, "a position must be"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_position_stores_nothing(dedup, position, cause):
    with pytest.raises(InputError, match=rf"positions\[1\]: .*{cause}"):
        dedup.check_many([STORM, BREAD], positions=[("t", 0, 0), position])
    assert dedup.info().messages == 0


def test_there_must_be_a_position_for_each_text(dedup):
    with pytest.raises(InputError, match="2 texts but 1 positions"):
        dedup.check_many([STORM, BREAD], positions=log(1))
