"""A changed row and its `similar_to`, in what `tag` writes."""

import csv
import io
import json

import pytest
from msgspec import to_builtins

from stream_dedup.engine.verdict import JsonVerdict, Verdict
from tests.files.helpers import jsonl, tag, verdicts
from tests.tools.texts import TOLL, TOLL_UPDATED

ODD_ID = 'a "b", \\ é\n}'
FEED = [{"id": ODD_ID, "text": TOLL}, {"id": "b", "text": TOLL_UPDATED}]
AS_CSV = "--output-format", "csv"


def others(output):
    rows = csv.DictReader(io.StringIO(output.decode(), newline=""))
    return [json.loads(row["dedup.other"] or "null") for row in rows]


def test_json_has_a_place_for_every_member_of_a_verdict():
    assert JsonVerdict.__struct_fields__ == Verdict.__struct_fields__
    members = to_builtins(JsonVerdict.of(Verdict("unique", "new")))
    assert list(members) == ["status", "reason", "duplicate_of", "similarity"]


@pytest.mark.parametrize("padding", [0, 2**21], ids=["at once", "row by row"])
def test_only_a_changed_row_has_similar_to(padding):
    ids_and_texts = [("a", TOLL), ("b", TOLL_UPDATED), ("c", TOLL_UPDATED)]
    feed = jsonl(*({"id": id, "text": text, "pad": "x" * padding} for id, text in ids_and_texts))
    lines = tag(stdin=feed).stdout.splitlines()
    assert [line.partition(b',"dedup":')[2] for line in lines] == [
        b'{"status":"unique","reason":"new","duplicate_of":null,"similarity":null}}',
        b'{"status":"unique","reason":"changed","duplicate_of":null,"similarity":null,'
        b'"similar_to":"a"}}',
        b'{"status":"duplicate","reason":"exact","duplicate_of":"b","similarity":1.0}}',
    ]


def test_a_changed_row_keeps_its_place_among_invalid_and_dropped_ones():
    feed = jsonl(FEED[0], {"id": "copy", "text": TOLL}) + b"bad\n" + jsonl(FEED[1])
    found = verdicts(tag("--drop-duplicates", stdin=feed).stdout)
    assert [each["reason"] for each in found] == ["new", None, "changed"]
    assert [each.get("similar_to", "absent") for each in found] == ["absent", "absent", ODD_ID]


def test_csv_keeps_its_columns_and_has_similar_to_in_the_last():
    output = tag(*AS_CSV, stdin=jsonl(*FEED)).stdout
    assert output.splitlines()[0] == (
        b'"id","text","dedup.status","dedup.reason","dedup.duplicate_of","dedup.similarity",'
        b'"dedup.other"'
    )
    assert others(output) == [None, {"dedup.similar_to": ODD_ID}]


def test_csv_that_is_tagged_again_stays_the_same():
    options = AS_CSV
    once = tag(*options, stdin=jsonl(*FEED)).stdout
    assert tag(*options, "--input-format", "csv", stdin=once).stdout == once


@pytest.mark.parametrize(
    ("late", "left"), [({}, None), ({"late": 1}, {"dedup.other": '{"late":1}'})]
)
def test_csv_that_is_tagged_again_loses_a_stale_similar_to_and_nothing_else(late, left):
    once = tag(*AS_CSV, stdin=jsonl(FEED[0], FEED[1] | late)).stdout
    assert others(once)[1] == {"dedup.similar_to": ODD_ID} | late
    again = tag("--scope", "field:id", "--input-format", "csv", *AS_CSV, stdin=once).stdout
    assert others(again) == [None, left]


def test_a_flattened_similar_to_is_replaced_like_the_rest_of_an_earlier_verdict():
    feed = jsonl(*(row | {"dedup.similar_to": "stale"} for row in FEED))
    output = tag(*AS_CSV, stdin=feed).stdout
    assert others(output) == [None, {"dedup.similar_to": ODD_ID}]
    assert b"stale" not in output
