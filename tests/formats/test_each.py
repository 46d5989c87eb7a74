"""`*` in a path."""

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.formats.json.large import LARGEST_PARSED
from tests.files.helpers import read
from tests.formats.helpers import decode

PADDING = {"padding": " " * LARGEST_PARSED}


def text_of(message, path):
    decoded = decode(message, text_field=(path,))
    return decoded.errors.get(0, decoded.contents[0])


@pytest.mark.parametrize(
    ("value", "path", "text"),
    [
        (["one", "", None, "two\r\n"], "a.*", "one\ntwo\r\n"),
        ([{"b": "one"}, {}, None, 7, {"b": "two"}], "a.*.b", "one\ntwo"),
        ([{"b": ["one", "two"]}, {"b": []}, {"b": ["three"]}], "a.*.b.*", "one\ntwo\nthree"),
        ([["one", "two"], ["three"]], "a.*.0", "one\nthree"),
        ({"*": "named", "b": "other"}, "a.*", "named"),
        ([{"*": "named"}], "a.*.*", "named"),
        ([], "a.*.b", ""),
        (None, "a.*.b", ""),
        ([{"b": None}, {}], "a.*.b", ""),
        ([], "a.*|other", "fallback"),
        ([{"c": "one"}], "a.*.b|other", "fallback"),
        (["one"], "a.*|other", "one"),
        (["one", 2], "a.*", "field 'a.*': expected a string, found a number"),
    ],
)
def test_the_items_of_a_text_are_joined_by_line_breaks(value, path, text):
    assert text_of({"a": value, "other": "fallback"}, path) == text


@pytest.mark.parametrize("value", [[{"c": "one"}], {"x": {"b": "one"}}, "one"])
def test_a_text_that_no_item_has_is_invalid(value):
    assert text_of({"a": value}, "a.*.b").startswith("no text field 'a.*.b'")


def test_large_arrays_and_large_items_give_the_same():
    inner = [{"c": "two"}, PADDING, {"c": "three"} | PADDING]
    message = {"a": [{"b": [{"c": "one"}]}, {"b": inner}, PADDING]}
    assert text_of(message, "a.*.b.*.c") == "one\ntwo\nthree"
    assert text_of({"a": {"*": "named"} | PADDING}, "a.*") == "named"


def test_a_name_with_a_star_is_still_a_name(tmp_path):
    assert text_of({"*": "top"}, "*") == "top"
    assert text_of({"a.*": "flat", "a": ["nested"]}, "a.*") == "flat"
    assert read(tmp_path / "a.csv", "id,a.*\n1,flat\n", text_field=("a.*",)) == [("1", "flat")]


def test_an_id_a_time_and_a_scope_take_one_item_and_refuse_several():
    one = {"text": "x", "i": [{"n": 7}, {}], "t": [1_700_000_000], "s": ["north"]}
    several = [one | {"i": [{"n": 7}, {"n": 8}]}, one | {"t": [1, 2]}, one | {"s": ["a", "b"]}]
    config = Config(scope="field:s.*")
    decoded = decode(one, *several, id_field="i.*.n", time_field="t.*", config=config)
    assert (decoded.ids[0], decoded.times_ms[0], decoded.scopes[0]) == ("7", 17 * 10**11, b"north")
    assert decoded.errors == {
        1: "field 'i.*.n': expected a string or a number, found an array of several items",
        2: "field 't.*': an array of several items is not a time",
        3: "field 's.*': expected a string or a number, found an array of several items",
    }


@pytest.mark.parametrize(
    ("feature", "items", "value"),
    [
        ({"kind": "text"}, ["<b>one</b>", "two"], "one two"),
        ({"kind": "set"}, ["a,b"], ["a,b"]),
        ({"kind": "weights"}, ["a", "a", 7], ["a", "a", 7]),
        ({"kind": "point", "radius": 1}, [52, 13], [52, 13]),
        ({"kind": "number", "radius": 1}, [5], 5),
        ({"kind": "bytes"}, ["abc"], "abc"),
    ],
)
def test_each_kind_of_feature_takes_the_items_in_its_own_form(feature, items, value):
    config = Config(features=[{"field": "a.*.b"} | feature])
    decoded = decode({"a": [{"b": item} for item in items]}, config=config, strip_html=True)
    assert (decoded.contents, decoded.errors) == ([{"a.*.b": value}], {})


@pytest.mark.parametrize("feature", [{"kind": "number", "radius": 1}, {"kind": "text"}])
def test_a_feature_refuses_items_that_it_cannot_use(feature):
    decoded = decode({"a": [1, 2]}, config=Config(features=[{"field": "a.*"} | feature]))
    assert "found an array" in decoded.errors[0]


def test_features_in_python_take_lists_and_tuples():
    with Deduplicator(Config(features=[{"field": "cart.*.sku", "kind": "set"}])) as dedup:
        carts = [{"sku": 1}, {"sku": 2}], ({"sku": 2}, {"sku": 1}), [{"sku": 3}]
        found = dedup.check_many({"cart": cart} for cart in carts)
    assert [verdict.reason for verdict in found] == ["new", "exact", "new"]
