import io
import json
from itertools import count

import fastavro
import pytest

from stream_dedup.engine.batch import Deletion
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from tests.feeds.helpers import FERRY, MARKET, judged, lines, reasons_under
from tests.formats.fake_registry import running_registry
from tests.formats.helpers import record


@pytest.fixture
def reasons(tmp_path):
    return reasons_under("debezium", tmp_path)


UNAVAILABLE = "__debezium_unavailable_value"
LSNS = count()


def change(op, row):
    before, after = (row, None) if op == "d" else (None, row)
    source = {"table": "posts", "ts_ms": 1930000000000}
    return {"before": before, "after": after, "source": source, "op": op, "ts_ms": 1930000000001}


def with_schema(op, row):
    return {"schema": {"type": "struct", "fields": []}, "payload": change(op, row)}


def flattened(op, row):
    return row | {"__deleted": str(op == "d").lower()}


def from_mongodb(op, row):
    return change(op, json.dumps({"_id": {"$oid": f"ab{row['id']}"}, "body": row["body"]}))


def with_uuid(op, row):
    id = {"$binary": f"{row['id']}AAAAAAAAAAAAAAAAAAAAA==", "$type": "04"}
    return change(op, json.dumps({"_id": id, "body": row["body"]}))


def cloud_event(op, row):
    data = {name: change(op, row)[name] for name in ("before", "after")}
    own = {"id": f"name:a;lsn:{next(LSNS)}", "source": "/debezium/postgresql/a", "iodebeziumop": op}
    return own | {"iodebeziumtsms": "1930000000000", "data": {"schema": {}, "payload": data}}


SHAPES = change, with_schema, flattened, from_mongodb, with_uuid, cloud_event


@pytest.mark.parametrize("shape", SHAPES)
def test_a_rows_life(reasons, shape):
    changes = [("r", 1, FERRY), ("u", 1, MARKET), ("u", 1, UNAVAILABLE), ("c", 2, MARKET)]
    changes += [("d", 1, MARKET), ("c", 3, MARKET), ("u", 3, UNAVAILABLE)]
    rows = [shape(op, {"id": id, "body": body}) for op, id, body in changes]
    assert reasons(*rows) == "new edit empty exact empty new empty"


@pytest.mark.parametrize("prefix", ["", "after."])
def test_other_columns_are_named_as_usual(reasons, prefix):
    def row(key, review):
        return {"key": key, "title": "Notice", "review": review, "source": "web", "op": "d"}

    rows = [row(1, MARKET), row(1, UNAVAILABLE), row(2, UNAVAILABLE), row(3, MARKET)]
    events = [with_schema("u", each) for each in rows]
    events += [with_schema("d", {"key": 1}), with_schema("c", row(4, MARKET))]
    fields = {"text_field": (f"{prefix}title", f"{prefix}review"), "id_field": f"{prefix}key"}
    assert reasons(*events, **fields) == "new empty empty exact empty new"


def test_a_table_without_a_known_column_is_not_passed_as_empty(reasons):
    cause = reasons(change("c", {"id": 1, "review": MARKET}))
    assert "'after.review'" in cause
    assert "--text-field" in cause


def test_events_without_a_row_are_empty(reasons):
    rows = [
        {"ts_ms": 1930000000000},
        {"source": {"ts_ms": 1}, "op": "t", "ts_ms": 1},
        {"source": {"ts_ms": 1}, "op": "m", "message": {"prefix": "a", "content": "Yg=="}},
        {"status": "END", "id": "571:53195832", "event_count": 2},
        {"databaseName": "shop", "ddl": "DROP TABLE a", "tableChanges": []},
        {"schema": None, "payload": None},
        {"op": "u", "after": None, "updateDescription": {"updatedFields": "{}"}},
        None,
    ]
    assert reasons(*rows, change("c", {"ID": 1, "BODY": MARKET})) == "empty " * len(rows) + "new"


def test_columns_that_hold_nothing_are_reported(tmp_path):
    rows, notes = lines(change("c", {"post_id": 1, "review": MARKET, "description": None})), []
    judged(tmp_path, rows, notes=notes, feed="debezium")
    assert [note.partition("no row has the field '")[2][:3] for note in notes] == ["bod", "id|"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_text_that_is_set_to_null_is_forgotten(reasons, shape):
    changes = [("c", 1, MARKET), ("u", 1, None), ("c", 2, MARKET), ("u", 3, ""), ("c", 4, MARKET)]
    rows = [shape(op, {"id": id, "body": body}) for op, id, body in changes]
    assert reasons(*rows) == "new empty new empty exact"


@pytest.mark.parametrize("shape", [change, with_schema, cloud_event])
def test_a_truncation_forgets_every_row_before_it_and_none_after(reasons, shape):
    rows = [shape("c", {"id": n, "body": body}) for n, body in enumerate([MARKET, FERRY] * 2)]
    assert reasons(*rows[:2], shape("t", None), *rows) == "new new empty new new exact exact"


@pytest.mark.parametrize("shape", [change, with_schema, flattened])
@pytest.mark.parametrize("column", ["payload", "data", "after", "before"])
@pytest.mark.parametrize(
    "value", [{"id": 9, "body": "the same"}, '{"body": "the same"}', "{not JSON"]
)
def test_a_column_with_an_envelopes_name_is_a_column(reasons, shape, column, value):
    texts = [MARKET, FERRY, None, MARKET]
    rows = [shape("c", {"id": n, "text": text, column: value}) for n, text in enumerate(texts)]
    assert reasons(*rows) == "new new empty exact"


@pytest.mark.parametrize("op", "td")
def test_a_flattened_row_with_a_column_named_op_is_a_row(reasons, op):
    more = {"op": op, "ts_ms": 1} if op == "t" else {"op": op}
    assert reasons(*({"id": n, "body": MARKET, **more} for n in (1, 2))) == "new exact"


def test_a_row_with_a_link_and_no_text_is_no_deletion(reasons):
    rows = [change("c", {"id": n, "body": None, "url": "https://example.org/a"}) for n in (1, 2)]
    rows.append(change("c", {"id": 3, "body": MARKET}))
    assert reasons(*rows, link_field=("url",)) == "new exact new"


def deletions(key, value=None, **flags):
    decoder = ValueDecoder(Sources({"feed": "debezium"} | flags, {}).section(Fields), Config())
    key, value = (
        json.dumps(each).encode() if type(each) is dict else each for each in (key, value)
    )
    return decoder.decode([value], [key], [None], ["shop.posts"]).deletions


@pytest.mark.parametrize(
    ("key", "flags", "id"),
    [
        ({"id": 7}, {}, "7"),
        ({"schema": {"type": "struct"}, "payload": {"ID": "a-7"}}, {}, "a-7"),
        ({"schema": {"type": "int32"}, "payload": 7}, {}, "7"),
        (b"a-7", {}, "a-7"),
        ({"id": '{"$oid": "ab7"}'}, {}, "ab7"),
        ({"id": '{"$binary": "AA==", "$type": "04"}'}, {}, "AA=="),
        ({"id": '"a-7"'}, {}, "a-7"),
        ({"id": '"a-7"'}, {"id_field": "_id"}, "a-7"),
        ({"id": 7}, {"id_field": "{source.table}/{id}"}, "posts/7"),
        ({"key": 7}, {"id_field": "after.key"}, "7"),
        ({"shop": 1, "n": 7}, {"id_field": "{shop}/{n}"}, "1/7"),
    ],
)
def test_a_tombstone_deletes_the_row_in_its_key(key, flags, id):
    assert deletions(key, **flags) == [Deletion(1, id)]


def test_so_does_a_key_in_avro():
    schema, key = record("Key", id="long"), io.BytesIO()
    fastavro.schemaless_writer(key, schema, {"id": 7})
    with running_registry() as registry:
        number = registry.register("shop.posts-key", {"schema": json.dumps(schema)})["id"]
        framed = b"\0" + number.to_bytes(4) + key.getvalue()
        assert deletions(framed, schema_registry=registry.url) == [Deletion(1, "7")]


@pytest.mark.parametrize("text", ["body", "after.body"])
def test_mongodb_without_images_deletes_by_the_key_and_only_on_a_delete(text):
    key, update = {"id": '{"$oid": "ab7"}'}, change("u", None) | {"updateDescription": {}}
    assert deletions(key, change("d", None), text_field=(text,)) == [Deletion(1, "ab7")]
    assert deletions(key, update, text_field=(text,)) == []


@pytest.mark.parametrize("key", [b"Struct{id=7}", {"post_id": 7}, b"\0\0\0\0\1\x0e"])
def test_a_key_that_gives_no_id_is_reported(caplog, key):
    assert deletions(key) == []
    assert "a deletion forgets nothing" in caplog.text
