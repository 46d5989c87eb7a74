import json

import pytest

from tests.feeds.helpers import FERRY, MARKET, judged, lines, reasons_under


@pytest.fixture
def reasons(tmp_path):
    return reasons_under("debezium", tmp_path)


UNAVAILABLE = "__debezium_unavailable_value"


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


@pytest.mark.parametrize("shape", [change, with_schema, flattened, from_mongodb])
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
    assert [note.partition("no row has the field '")[2][:3] for note in notes] == ["bod", "aft"]
