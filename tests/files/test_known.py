"""`--known`: rows that always match."""

import csv
import json
from pathlib import Path

import pytest

from stream_dedup import Config, Deduplicator, Feature, SettingsError, Verdict
from tests.kafka.harness import POST, as_json, tagged_by_file
from tests.monitor.commands import stream_dedup

SPAM = "Claim your free prize today by sending your bank details to our friendly agents"
STOCK = "Thank you for your message, we will answer within 2 working days at the latest"


@pytest.fixture
def known(tmp_path):
    path = tmp_path / "known.jsonl"
    path.write_bytes(b"\n".join([as_json("spam", SPAM), as_json("1", STOCK), as_json("no", "")]))
    return "--known", str(path)


def verdicts(values, *options):
    found = tagged_by_file(values, *options)
    return [(each["reason"], each["duplicate_of"] or each.get("similar_to")) for each in found]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--store", "hashes"],
        ["--scope", "field:tenant"],
        ["--scope", "field:tenant", "--against", "latest"],
        ["--allow", "3", "--window-from", "last"],
        ["--verify", "bits"],
    ],
    ids=" ".join,
)
def test_a_known_row_matches_from_the_first_copy_in_every_scope_and_at_any_time(known, options):
    texts = [SPAM, POST, f"RT @x: {SPAM} #win", STOCK.upper(), SPAM, ""]
    ids = ["a", "1", "spam", "1", "a", "b"]  # that a row has the same id makes no edit
    rows = enumerate(zip(ids, texts, strict=True))
    values = [as_json(id, text, tenant=n % 2, at=n * 10**8) for n, (id, text) in rows]
    assert verdicts(values, *known, "--time-field", "at", *options) == [
        ("known", "spam"),
        ("new", None),
        ("known", "spam"),
        ("known", "1"),
        ("known", "spam"),
        ("empty", None),
    ]


def test_a_message_that_changes_a_known_row_or_is_exempt_is_not_known(known):
    other = STOCK.replace("2", "9")
    values = [as_json("a", other), as_json("b", other), as_json("c", SPAM, level="fatal")]
    expected = [("new", None), ("exact", "a"), ("exempt", None)]
    assert verdicts(values, *known, "--pass", "level=fatal") == expected


def test_known_duplicates_have_no_copy_number_and_leave_the_others_theirs(known):
    values = [as_json(n, text) for n, text in enumerate([POST, SPAM, POST, SPAM, POST])]
    found = tagged_by_file(values, *known, "--count")
    assert [each.get("copy", "-") for each in found] == ["-", "-", 1, "-", 2]
    assert [each["similarity"] for each in found] == [None, 1, 1, 1, 1]
    options = "--count", "--output-format", "csv"
    table = stream_dedup("tag", *known, *options, input=b"\n".join(values).decode()).stdout
    rows = csv.DictReader(table.splitlines())
    assert [row["dedup.copy"] for row in rows] == ["", "", "1", "", "2"]


def test_every_row_is_kept_though_it_copies_another_or_has_its_id(tmp_path):
    texts = [SPAM, f"{SPAM} now", *(f"{STOCK} {n}" for n in range(9000))]
    (tmp_path / "a.jsonl").write_bytes(b"\n".join(as_json("same", text) for text in texts))
    values = [as_json(n, text) for n, text in enumerate(texts)]
    found = tagged_by_file(values, "--known", tmp_path / "a.jsonl")
    assert {(each["reason"], each["similarity"]) for each in found} == {("known", 1)}


def test_a_list_may_be_plain_lines_or_have_the_streams_own_fields(tmp_path):
    (tmp_path / "a.txt").write_text(f"\n{SPAM}\n")
    (tmp_path / "b.csv").write_text(f'key,body\nstock,"{STOCK}"\n')
    values = [json.dumps({"key": "k", "body": text}).encode() for text in (SPAM, STOCK)]
    lists = "--known", tmp_path / "a.txt", "--known", tmp_path / "b.csv"
    [(_, line), other] = verdicts(values, *lists, "--text-field", "body", "--id-field", "key")
    assert "a.txt:2:" in line
    assert other == ("known", "stock")


def test_the_list_is_no_part_of_the_state_so_it_may_change_between_runs(known, tmp_path):
    state = "--state-dir", tmp_path / "state"
    assert verdicts([as_json("a", SPAM)], *state) == [("new", None)]
    listed = verdicts([as_json("b", SPAM), as_json("c", STOCK)], *state, *known)
    assert listed == [("known", "spam"), ("known", "1")]
    unlisted = verdicts([as_json("d", SPAM), as_json("e", STOCK)], *state)
    assert unlisted == [("exact", "a"), ("new", None)]


def test_a_list_that_cannot_be_read_whole_stops_the_start_with_the_cause(tmp_path):
    (tmp_path / "bad.jsonl").write_bytes(as_json("a", SPAM) + b'\n{"text": 5}\n')
    (tmp_path / "long.txt").write_text("".join(f"{SPAM} {n}\n" for n in range(120_000)))
    (tmp_path / "commas.txt").write_text("Call, text, or write\nBuy now, pay later, no fees\n")
    (tmp_path / "blank.jsonl").write_bytes(as_json("a", None, body=SPAM))
    causes = {
        "commas.txt": "may be a table or lines",
        "blank.jsonl": "no row has anything",
        "bad.jsonl": "bad.jsonl: line 2: ",
        "absent": "No such file",
        ".": "not a regular file",
        "long.txt": "Raise --memory",
    }
    for name, cause in causes.items():
        options = "--known", tmp_path / name, "--memory", "256MB"
        assert cause in stream_dedup("tag", *options, input=POST, code=2).stderr


def test_the_library_takes_a_path_or_a_list_of_them(known):
    for given in (known[1], [Path(known[1])]):
        with Deduplicator(Config(known=given)) as dedup:
            assert dedup.query(SPAM, scope="a") == Verdict("duplicate", "known", "spam", 1.0)
            assert [each.reason for each in dedup.check_many([POST, SPAM])] == ["new", "known"]
            assert dedup.info().originals == 1
    with pytest.raises(SettingsError, match="must be a file's path"):
        Config(known=[5])


def test_a_list_of_features_matches_by_them(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": "basket", "items": [1, 2, 3]}')
    with Deduplicator(
        Config(known=tmp_path / "a.jsonl", features=[Feature("items", "set")])
    ) as dedup:
        verdicts = dedup.check_many([{"items": [3, 2, 1]}, {"items": [4, 5]}])
    assert [each.duplicate_of for each in verdicts] == ["basket", None]


def test_check_prints_a_digest_that_tells_lists_apart(known, tmp_path):
    def line():
        return stream_dedup("check", *known).stdout.partition("known: ")[2].splitlines()[0]

    first = line()
    assert first == line()
    assert first.startswith("2 row(s)")
    path = tmp_path / "known.jsonl"
    path.write_text(path.read_text().replace("prize", "gift"))
    assert line() != first
