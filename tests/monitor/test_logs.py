import json
import logging
import string
from contextlib import closing

import pytest

from stream_dedup.monitor.logs import JsonFormatter, PlainFormatter, RateLimit
from stream_dedup.monitor.summary import Summary
from stream_dedup.monitor.totals import Totals
from tests.kafka.harness import Pipeline, feed, wait_until
from tests.monitor.commands import stream_dedup
from tests.monitor.reports import Clock, monitor, report, status

HOSTILE = "a\nERROR forged\r\x1b[2J\x9b\u2028\u202e\ud800 é"


def record(template, *arguments, level=logging.WARNING, exc_info=None):
    return logging.LogRecord("stream_dedup.kafka", level, "", 0, template, arguments, exc_info)


@pytest.fixture(autouse=True)
def _capture_info(caplog):
    caplog.set_level(logging.INFO, "stream_dedup")


def test_control_characters_cannot_start_a_line_or_reach_the_terminal():
    line = PlainFormatter().format(record("field %s", HOSTILE))
    assert line.endswith(r"WARNING field a\nERROR forged\r\x1b[2J\x9b\u2028\u202e\ud800 é")


def test_a_json_line_is_ascii_and_keeps_the_text():
    line = JsonFormatter().format(record("field %s", HOSTILE))
    assert line.isascii()
    assert line.isprintable()
    assert json.loads(line)["message"] == f"field {HOSTILE}"


def test_a_traceback_is_indented_or_in_a_member_of_its_own():
    failed = record("failed", exc_info=(ValueError, ValueError(HOSTILE), None))
    _, *rest = PlainFormatter().format(failed).splitlines()
    assert rest[:2] == ["  ValueError: a", "  ERROR forged"]
    assert "ValueError" in json.loads(JsonFormatter().format(failed))["traceback"]


def test_a_flood_is_cut_counted_and_let_through_again_a_minute_later(caplog):
    clock = Clock()
    limit = RateLimit(clock)
    assert sum(limit.filter(record("Kafka: %s", f"down for {n} ms")) for n in range(1000)) == 5
    limit.report()
    limit.report()
    assert caplog.messages == ["995 similar line(s) left out, the last: Kafka: down for 999 ms"]
    clock.now += 60
    assert limit.filter(record("Kafka: %s", "down for 1 ms"))


def test_a_flood_of_one_warning_hides_no_other():
    limit = RateLimit(Clock())
    for _ in range(100):
        limit.filter(record("Kafka: %s", "down"))
    assert limit.filter(record("Kafka: %s", "the login was refused"))
    assert limit.filter(record("a topic has changed"))
    assert all(limit.filter(record("task %d is active", n, level=logging.INFO)) for n in range(99))


def test_a_flood_of_ever_different_causes_is_cut_too():
    limit = RateLimit(Clock())
    assert sum(limit.filter(record("dead letter: %s", c)) for c in string.ascii_letters) == 20


def test_a_summary_covers_its_period_and_the_last_covers_the_run(caplog):
    clock = Clock()
    summary = Summary(clock)
    for totals in (Totals(3000, 0, 1, 9, 3000, 0), Totals(9000, 1500, 3, 5, 7500, 2_500_000)):
        clock.now += 30
        summary.log_period("active", totals)
    summary.log_whole_run(totals)
    assert caplog.messages[1:] == [
        "active: 6,000 messages in 30 s (200/s), 1,500 duplicates (25.0%), 2 dead letters, "
        "lag 5, index 7,500 originals in 2.5 MB",
        "stopped: 9,000 messages in 60 s (150/s), 1,500 duplicates (16.7%), 3 dead letters, "
        "lag 5, index 7,500 originals in 2.5 MB",
    ]


def test_summaries_keep_coming_while_the_loop_is_silent(caplog):
    with monitor(summary_every_s=0.01) as watching:
        watching.batch_done(report(("1", "a")))
        watching.update(status("active"))
        wait_until(lambda: sum(line.startswith("active: ") for line in caplog.messages) >= 2)
    assert caplog.messages[-1].startswith("stopped: 1 messages")


def test_every_line_of_a_json_run_is_json_down_to_the_summary(brokers, tmp_path):
    with closing(Pipeline(brokers, tmp_path)) as pipeline:
        pipeline.create().send([*feed(50), b'{"text": "\x1b'])
        lines = list(map(json.loads, pipeline.run("--log-format", "json").splitlines()))
    assert [line["level"] for line in lines if "dead letter(s)" in line["message"]] == ["warning"]
    assert lines[-1].items() >= {"state": "stopped", "messages": 50, "dead_letters": 1}.items()


def test_the_error_that_ends_a_json_run_is_json_and_keeps_its_exit_code():
    line = json.loads(stream_dedup("run", "--log-format", "json", code=2).stderr)
    assert line["level"] == "error"
    assert "--input-topic" in line["message"]
