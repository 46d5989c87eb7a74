import json
import os
import pty
import random
import signal

import pytest

from tests.files.helpers import BREAD, PATIENCE, STORM, jsonl, start, statuses, tag, verdicts

FEED = [{"id": 1, "text": STORM}, {"id": 2, "text": BREAD}, {"id": 3, "text": f"RT @a: {STORM}"}]


@pytest.fixture(scope="module")
def long_feed(tmp_path_factory):
    """Several batches of unlike rows."""
    path, draw = tmp_path_factory.mktemp("feed") / "long.jsonl", random.Random(1)
    path.write_bytes(jsonl(*({"text": draw.randbytes(40).hex(" ", 4)} for _ in range(25_000))))
    return path


def test_rows_come_out_in_order_with_verdicts():
    result = tag(stdin=jsonl(*FEED))
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row.pop("dedup")["duplicate_of"] for row in rows] == [None, None, "1"]
    assert (rows, result.returncode, result.stderr) == (FEED, 0, b"")


def test_copies_are_found_across_files_of_different_formats_and_dropped(tmp_path):
    (tmp_path / "a.txt").write_text(STORM)
    (tmp_path / "b.csv").write_text(f"Text\n{BREAD}\n")
    result = tag(
        "--drop-duplicates", tmp_path / "a.txt", tmp_path / "b.csv", "-", stdin=jsonl(*FEED)
    )
    assert statuses(result.stdout) == ["unique", "unique"]


def test_a_row_without_an_id_does_not_replace_the_one_on_its_line_in_an_earlier_run(tmp_path):
    runs = [tag("--state-dir", tmp_path, stdin=jsonl({"text": t})) for t in (STORM, BREAD, STORM)]
    assert [verdicts(run.stdout)[0]["reason"] for run in runs] == ["new", "new", "exact"]


def test_a_bad_row_is_reported_and_the_rest_go_on():
    result = tag(stdin=jsonl(FEED[0]) + b"\x1b[2Joops\n" + jsonl({"text": "\ud83d"}, FEED[2]))
    assert statuses(result.stdout) == ["unique", "invalid", "unique", "duplicate"]
    assert verdicts(result.stdout)[1]["raw"] == "\x1b[2Joops"
    assert result.stderr.startswith(b"stdin: line 2: not valid JSON")
    assert (result.returncode, b"\x1b" in result.stderr) == (1, False)


def test_a_wrong_text_field_names_the_fields_without_flooding_the_log():
    result = tag("--text-field", "body", "--output-format", "csv", stdin=jsonl(*FEED * 100))
    assert result.stdout.count(b'"invalid"') == 300
    assert b"'id', 'text'" in result.stderr
    assert len(result.stderr.splitlines()) < 25


def test_scope_and_window_narrow_the_matches():
    places = [("a", 0), ("b", 1), ("a", 60), ("a", 200)]
    rows = [{"text": STORM, "feed": feed, "at": 1_700_000_000 + at} for feed, at in places]
    result = tag(
        "--scope", "field:feed", "--time-field", "at", "--window", "90s", stdin=jsonl(*rows)
    )
    assert statuses(result.stdout) == ["unique", "unique", "duplicate", "unique"]


@pytest.mark.parametrize("arguments", [["--scope", "key"], ["no-such-file"]])
def test_usage_errors_leave_no_state(tmp_path, arguments):
    result = tag("--state-dir", tmp_path / "state", *arguments)
    assert (result.returncode, os.listdir(tmp_path)) == (2, [])


def test_a_file_is_not_appended_to_itself(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(jsonl(*FEED))
    with path.open("ab") as output:
        assert tag(path, stdout=output).returncode == 2
    assert path.read_bytes() == jsonl(*FEED)


@pytest.mark.parametrize(
    ("first", "second", "stop"),
    [
        (jsonl(FEED[0]), jsonl(FEED[2]), signal.SIGINT),
        (f"id;text\n1;{STORM}\n".encode(), f"2;{STORM}\n".encode(), signal.SIGTERM),
        (f"{STORM}\n".encode(), f"{STORM}\n".encode(), signal.SIGINT),
    ],
    ids=["jsonl", "csv", "lines"],
)
def test_an_open_pipe_is_answered_row_by_row_until_a_signal(tmp_path, first, second, stop):
    with start("--state-dir", tmp_path) as process:
        for row, status in ((first, "unique"), (second, "duplicate")):
            process.stdin.write(row)
            process.stdin.flush()
            assert statuses(process.stdout.readline()) == [status]
        process.send_signal(stop)
        assert process.wait(PATIENCE) == 128 + stop
        assert b"Traceback" not in process.stderr.read()
    assert statuses(tag("--state-dir", tmp_path, stdin=first).stdout) == ["duplicate"]


def test_a_closed_pipe_ends_quietly_and_hides_nothing(tmp_path, long_feed):
    with start("--state-dir", tmp_path, long_feed) as process:
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (141, b"")
    assert statuses(tag("--state-dir", tmp_path, long_feed).stdout) == ["unique"] * 25_000


def test_a_kill_hides_no_row_that_was_not_written(tmp_path, long_feed):
    with start("--state-dir", tmp_path, long_feed) as process:
        output = process.stdout.read(3_000_000)
        process.kill()
        written = (output + process.stdout.read()).count(b"\n")
    again = statuses(tag("--state-dir", tmp_path, long_feed).stdout)
    assert set(again[written:]) == {"unique"}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_a_full_disk_is_one_clear_line():
    with open("/dev/full", "wb") as output:
        result = tag(stdin=jsonl(*FEED), stdout=output)
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"cannot write the output" in result.stderr


def test_a_terminal_gets_a_summary():
    screen, terminal = pty.openpty()
    tag(stdin=jsonl(*FEED), stderr=terminal)
    assert b"3 rows: 2 unique, 1 duplicate" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
