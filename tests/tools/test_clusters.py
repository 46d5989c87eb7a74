from collections import Counter

import pytest

from tests.files.helpers import tag, verdicts
from tests.kafka.harness import feed
from tests.tools.texts import AD_SETTINGS, ADS, MARKED_UP, TOLL, TOLL_UPDATED, words

PAGE, OTHER = words(0, 40), words(0, 40, "x")
CRAWL = [
    {"id": "/other", "text": OTHER, "at": 50},
    {"id": "/old", "text": PAGE, "at": 200},
    {"id": "/new", "text": PAGE + " | Bay News", "at": 900},
    {"id": "/other-copy", "text": OTHER, "at": 60},
    {"id": "/mirror", "text": PAGE, "at": 100},
    {"id": "/alone", "text": words(0, 40, "y"), "at": 70},
    {"id": "/blank", "text": "", "at": 80},
]


def members(done):
    return [[row["id"] for row in each["rows"]] for each in done.documents]


def test_rows_come_under_their_originals_the_largest_first_with_their_times(tool, rows):
    done = tool("clusters", rows(*CRAWL), "--time-field", "at", "--json")
    assert members(done) == [["/old", "/new", "/mirror"], ["/other", "/other-copy"]]
    largest = done.documents[0]
    assert (largest["original"], largest["size"], largest["content"]) == ("/old", 3, PAGE)
    assert (largest["first_time_ms"], largest["last_time_ms"]) == (100_000, 900_000)
    assert largest["rows"][2] == {
        "id": "/mirror",
        "file": "rows.jsonl",
        "line": 5,
        "time_ms": 100_000,
        "reason": "exact",
        "similarity": 1,
    }


def test_clusters_hold_every_row_once_and_agree_with_tag(tool, rows):
    lines = [value.decode() for value in feed(3000)]
    found = tool("clusters", rows(*lines), "--json", "--min-size", 1).documents
    assert sorted(row["line"] for each in found for row in each["rows"]) == list(range(1, 3001))
    tagged = verdicts(tag(stdin="\n".join(lines).encode()).stdout)
    copies = Counter(each["duplicate_of"] for each in tagged if each["duplicate_of"])
    assert copies
    assert {each["original"]: each["size"] - 1 for each in found if each["size"] > 1} == copies


def test_people_get_the_largest(tool, rows):
    lines = tool("clusters", rows(*CRAWL), "--time-field", "at", "--top", 1).lines
    assert lines[0] == "2 cluster(s) hold 5 of 7 rows; here are the 1 largest"
    assert lines[2] == "3 row(s) under /old, 1970-01-01T00:01:40Z to 1970-01-01T00:15:00Z"
    assert lines[4:] == ["copies: /new, /mirror"]


@pytest.mark.parametrize(
    ("options", "places"),
    [
        (["--id", "/old", "--time-field", "at"], ["/new", "/mirror"]),
        (["--id", "/old"], ["/mirror", "/new"]),
        (["--id", "/new", "--time-field", "at"], ["/old", "/mirror"]),
    ],
)
def test_a_moved_page_is_found_by_time_or_else_by_place(tool, rows, options, places):
    found = tool("clusters", rows(*CRAWL), "--json", *options).json
    assert [row["id"] for row in found["elsewhere"]] == places
    assert found["most_recent"]["id"] == places[0]
    assert f"Most recently at {places[0]}" in tool("clusters", rows(*CRAWL), *options).lines


def test_a_page_that_moved_after_the_window_is_not_found_and_the_window_is_named(tool, rows):
    options = rows(*CRAWL), "--id", "/old", "--time-field", "at", "--window", "1s"
    assert tool("clusters", *options, "--json").json["most_recent"] is None
    assert "no other id within the --window" in tool("clusters", *options).out


def test_each_version_of_an_edited_id_has_its_own_cluster(tool, rows):
    ids_and_texts = [("a", PAGE), ("b", PAGE + " #too"), ("a", OTHER), ("c", OTHER)]
    file = rows(*({"id": id, "text": text} for id, text in ids_and_texts))
    found = tool("clusters", file, "--id", "a", "--json").documents
    assert [(each["content"], each["most_recent"]["id"]) for each in found] == [
        (PAGE, "b"),
        (OTHER, "c"),
    ]


def test_one_id_in_two_scopes_makes_two_clusters(tool, rows):
    ids_and_sites = [("a", 1), ("a", 2), ("b", 1), ("c", 2)]
    file = rows(*({"id": id, "text": PAGE, "site": site} for id, site in ids_and_sites))
    done = tool("clusters", file, "--scope", "field:site", "--json")
    assert members(done) == [["a", "b"], ["a", "c"]]


def test_several_files_are_one_stream(tool, rows):
    files = rows(CRAWL[1], name="a.jsonl"), rows(CRAWL[2], name="b.jsonl")
    assert [row["file"] for row in tool("clusters", *files, "--json").json["rows"]] == list(files)


def test_ads_cluster_by_their_fields(tool):
    done = tool("clusters", "--config", AD_SETTINGS, ADS, "--json")
    assert members(done) == [["bike", "bike-again"], ["sofa", "sofa-again"]]
    assert '"price": 240' in done.out


def test_an_empty_file_has_no_clusters(tool, rows):
    assert tool("clusters", rows()).lines == ["0 cluster(s) hold 0 of 0 rows"]


def test_invalid_rows_are_named_and_the_rest_are_grouped(tool, rows):
    done = tool("clusters", rows(CRAWL[1], {"text": 7}, CRAWL[2]), "--json", code=1)
    assert members(done) == [["/old", "/new"]]
    assert "line 2" in done.err


def test_an_unknown_id_is_an_error_that_also_names_the_invalid_rows(tool, rows):
    done = tool("clusters", rows(CRAWL[1], {"id": "/x", "text": 7}), "--id", "/x", code=1)
    assert "line 2" in done.err
    assert "no valid row has the id '/x'" in done.err


def test_odd_ids_texts_and_times_are_shown_safely(tool, rows):
    row = {"id": MARKED_UP, "text": MARKED_UP + "\ud800", "at": -1e25}
    file = rows(row, row | {"id": "\x1b[1m"})
    for options in ([], ["--id", MARKED_UP]):
        out = tool("clusters", file, "--time-field", "at", *options).out
        assert "[bold]loud[/] :smile:" in out
        assert "\x1b" not in out


def test_a_changed_row_starts_a_cluster_that_names_the_original_it_resembles(tool, rows):
    ids_and_texts = [("a", TOLL), ("b", TOLL_UPDATED), ("c", TOLL_UPDATED)]
    file = rows(*({"id": id, "text": text} for id, text in ids_and_texts))
    options = file, "--min-size", 1
    done = tool("clusters", *options, "--json")
    assert members(done) == [["b", "c"], ["a"]]
    changed, first = done.documents
    assert changed["similar_to"] == changed["rows"][0]["similar_to"] == "a"
    assert "similar_to" not in first | changed["rows"][1]
    assert tool("clusters", *options, "--id", "c", "--json").json["similar_to"] == "a"
    assert tool("clusters", *options).lines.count("changed, similar to a") == 1
