"""An object as the text."""

import pytest

from stream_dedup.formats.json.large import LARGEST_PARSED
from tests.feeds.helpers import MARKET, judged, lines, reasons_under

ORDER = {
    "active": True,
    "address": {"street": "Rue de la Paix", "zip": "75002"},
    "note": MARKET,
    "price": 19.5,
    "tags": ["red", "large"],
    "zone": "north",
}


@pytest.fixture
def reasons(tmp_path):
    def reasons(*records):
        rows = [{"id": n, "order": each} for n, each in enumerate(records)]
        return reasons_under(None, tmp_path)(*rows, text_field=("order",))

    return reasons


def test_the_order_of_members_does_not_count_and_nor_does_a_null(reasons):
    turned = dict(reversed(ORDER.items())) | {"address": dict(reversed(ORDER["address"].items()))}
    assert reasons(ORDER, turned, ORDER | {"gift": None}, {}) == "new exact exact empty"


@pytest.mark.parametrize(
    "change",
    [
        {"active": False},
        {"active": None},
        {"zone": None},
        {"zone": "south"},
        {"zz": "#urgent"},
        {"price": -19.5},
        {"tags": ["large", "red"]},
        {"tags": ["red"]},
        {"address": {"street": "Rue de la Paix"}, "zip": "75002"},
    ],
    ids=str,
)
def test_a_changed_added_or_missing_member_is_news(reasons, change):
    assert reasons(ORDER, ORDER | change) in ("new changed", "new new")


def test_a_nested_id_is_left_out_too(tmp_path):
    rows = [{"meta": {"id": n, "shop": shop}, "note": MARKET} for n, shop in enumerate("aab")]
    found = judged(tmp_path, lines(*rows), text_field=(".",), id_field="meta.id")
    assert [row.verdict.duplicate_of for row in found] == [None, "0", None]


def test_a_huge_object_is_refused(reasons):
    assert "at most 512 KiB" in reasons({"a": "b" * LARGEST_PARSED})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a",
            '{"id":1,"at":5,"a":"x","b":2}\n{"b":2,"a":"x","id":2,"at":6}\n{"id":3,"a":"x","b":3}',
        ),
        ("a.csv", "Orders,,,\nID,at,a,b\n1,5,x,2\n2,6,x,2\n3,7,x,3\n"),
    ],
)
def test_a_dot_is_the_whole_row_without_its_id_and_time(tmp_path, name, content):
    rows = judged(tmp_path, content, name, text_field=(".",), time_field="at")
    assert [row.verdict.duplicate_of for row in rows] == [None, "1", None]
