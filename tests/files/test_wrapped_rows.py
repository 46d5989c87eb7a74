"""Rows inside a document, and JSON inside JavaScript."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_dedup.errors import InputError
from stream_dedup.files.json.reader import read_json, read_pages
from stream_dedup.files.json.splitter import routes_of
from tests.files.helpers import BREAD, STORM, jsonl, read

ROWS = [{"id": "1", "text": STORM}, {"id": "2", "text": BREAD}]
READ = [("1", STORM), ("2", BREAD)]
ARRAY = json.dumps(ROWS)

names = st.sampled_from(["a", "b", "é", "", 'x"a', "a\\", "*", "[", "0"])
values = st.recursive(
    st.none() | st.integers(0, 9) | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
    max_leaves=25,
)


def arrays_at(value, routes):
    if isinstance(value, list) and [] in routes:
        return [value]
    if isinstance(value, list):
        members = [(("*", str(index)), item) for index, item in enumerate(value)]
    else:
        members = [((name,), value[name]) for name in value] if isinstance(value, dict) else []
    return [
        array
        for steps, member in members
        for array in arrays_at(member, [way[1:] for way in routes if way and way[0] in steps])
    ]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.dictionaries(names, values, max_size=4), max_size=3),
    st.sampled_from(["a", "é|b", "a.b|b.*.a", "a|b.a.*", "b.0.a|a.1"]),
    st.sampled_from(["lines", "indented", "array"]),
    st.integers(1, 40),
)
def test_the_rows_are_those_of_the_parsed_documents(documents, path, layout, size):
    routes, expected = routes_of(path), []
    for document in documents:
        arrays = arrays_at(document, routes)
        expected += [row for array in arrays for row in array] if arrays else [document]
    indented = "".join(json.dumps(each, indent=1, ensure_ascii=False) for each in documents)
    data = {"lines": jsonl(*documents), "indented": indented.encode()}.get(layout)
    data = json.dumps(documents).encode() if data is None else data
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    chunks = (read_pages if layout == "lines" else read_json)(blocks, routes)
    assert [json.loads(raw) for chunk in chunks for raw in chunk.raws] == expected


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"data": {"items": ROWS}}),
        json.dumps({"data": {"items": ROWS}}, indent=2),
        '{"data": {"items": [\n' + ",\n".join(map(json.dumps, ROWS)) + "\n]}}",
        "".join(f'{{"data": {{"items": [\n{json.dumps(row)}\n]}}}}\n' for row in ROWS),
        jsonl({"data": {"items": ROWS[:1]}}, {"data": {"items": []}}, ROWS[1]),
        f'const page = {{"data": {{"items": {ARRAY}}}}};',
    ],
)
def test_any_layout_gives_up_its_rows(tmp_path, content):
    assert read(tmp_path / "input", content, rows="data.items") == READ


def test_a_line_past_the_size_limit_is_read_a_row_at_a_time(tmp_path):
    page = {"items": [{"id": "0", "text": "a" * 2**20}] * 9}
    found = read(tmp_path / "input", jsonl(page, page) + b"oops\n" + jsonl(*ROWS), rows="items")
    assert [name for name, _ in found] == ["0"] * 18 + [3, "1", "2"]


def test_a_damaged_page_is_one_bad_row_among_the_others(tmp_path):
    page = jsonl({"items": ROWS})
    found = read(tmp_path / "input", page + page[:-9] + b"\n" + page, rows="items")
    assert [name for name, _ in found] == ["1", "2", 2, "1", "2"]


@pytest.mark.parametrize("cut", [2, 9, 40])
def test_an_export_that_is_cut_short_is_an_error(tmp_path, cut):
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path / "input", json.dumps({"items": ROWS}, indent=1)[:-cut], rows="items")


def test_rows_without_ids_on_one_line_have_names_of_their_own(tmp_path):
    found = read(tmp_path / "input", json.dumps({"items": [STORM, STORM]}), rows="items")
    assert [name.split(":")[-2] for name, _ in found] == ["1", "2"]


@pytest.mark.parametrize("copies", [1, 50_000])
def test_the_cause_names_the_path_to_the_rows(tmp_path, copies):
    chats = [{"name": "a", "posts": ROWS * copies}]
    content = json.dumps({"tags": [{"n": 1}], "chats": {"list": chats}})
    [(_, cause)] = read(tmp_path / "input", content)
    assert cause.endswith("; --rows 'chats.list.*.posts' takes the rows from inside it")


@pytest.mark.parametrize(
    ("document", "feed"),
    [
        ({"statuses": ROWS}, "twitter"),
        ({"messages": ROWS}, "telegram"),
        ({"orderedItems": [{"id": "1", "object": {"content": STORM}}]}, "mastodon"),
        ([{"tweet": ROWS[0] | {"created_at": "2031-03-01"}}], "twitter"),
        ({"after": ROWS[0], "source": {"ts_ms": 1}}, "debezium"),
        ({"id": 1, "content": STORM}, None),
    ],
)
def test_and_the_feed_that_reads_it(tmp_path, document, feed):
    [(_, cause)] = read(tmp_path / "input", json.dumps(document, indent=1))
    assert cause.partition("--feed ")[2].partition(" ")[0] == (feed or "")


@pytest.mark.parametrize(
    "content",
    [
        f"window.YTD.tweets.part0 = {json.dumps(ROWS, indent=2)}",
        f"posts={ARRAY}",
        f"// Saved by a script\nvar posts =\n{ARRAY};\n",
        f"/* a */ export default {ARRAY};",
        "\n".join(f"a.part{n} = [\n{json.dumps(row)}]" for n, row in enumerate(ROWS)),
    ],
)
def test_json_behind_an_assignment_is_read(tmp_path, content):
    assert read(tmp_path / "input", content) == READ


def test_a_script_that_is_not_json_is_not_taken_for_lines(tmp_path):
    [(_, cause)] = read(tmp_path / "posts.js", "const posts = [\n  {text: 'a'},\n];")
    assert cause.startswith("not valid JSON")


@pytest.mark.parametrize(
    "line",
    ["x = [1, 2]", "items=[] user=bob", 'req.body={"a":1}', 'a.b = ["c"];', "a = b", "event: a"],
)
def test_lines_that_look_like_assignments_are_still_lines(tmp_path, line):
    found = read(tmp_path / "input", f"{line}\n{line}\n")
    assert [text for _, text in found] == [line, line]


@pytest.mark.parametrize("second", ["Connection reset, retrying", '{"id": 2, "tags": ['])
@pytest.mark.parametrize("first", ['{"id": 1, "text": "a",', '{"id": 1, "tags": ['])
def test_json_lines_that_start_with_cut_rows_keep_the_others(tmp_path, first, second):
    assert read(tmp_path / "input", f"{first}\n{second}\n".encode() + jsonl(*ROWS))[2:] == READ
