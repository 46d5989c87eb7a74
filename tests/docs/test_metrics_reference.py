import json
import logging
import sys
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stream_dedup.monitor.health import STALLED_AFTER_S, Health
from stream_dedup.monitor.logs import JsonFormatter
from stream_dedup.monitor.summary import Summary
from stream_dedup.monitor.totals import Totals
from tests.docs.pages import DOCS, code_in, examples, rows
from tests.monitor.commands import get
from tests.monitor.reports import Clock, monitor_with_index, port_of, report, status

PAGE = "reference/metrics.md"


@pytest.fixture(scope="module")
def served():
    with monitor_with_index() as watching:
        watching.update(status("active"))
        watching.batch_done(report(("1", "a"), labels=["web"]))
        yield watching


@pytest.fixture(scope="module")
def families(served):
    return list(text_string_to_metric_families(get(port_of(served), "/metrics").text))


def test_the_reference_has_every_metric_with_its_type_and_labels(families):
    documented = {
        "stream_dedup_" + row["metric"].strip("`"): (row["type"], set(code_in(row["labels"])))
        for row in rows(PAGE, "metric", "type")
    }
    assert documented == {
        family.name + "_total" * (family.type == "counter"): (
            family.type,
            {label for sample in family.samples for label in sample.labels} - {"le"},
        )
        for family in families
        if not family.name.startswith("process_")
    }


def test_the_process_metrics_that_it_names_are_served_on_linux(families):
    named = code_in((DOCS / PAGE).read_text().partition("```")[0])
    named = {name for name in named if name.startswith("process_") and "*" not in name}
    found = named & {sample.name for family in families for sample in family.samples}
    assert named
    assert found == (named if sys.platform == "linux" else set())


def test_the_reference_has_every_route(served):
    public = {path for path in served.server.routes if not path.startswith("/page/")}
    assert {row["route"].strip("`") for row in rows(PAGE, "route")} == public


def test_the_reference_has_every_state_with_its_answers():
    starting, restoring = status(is_ready=False), status("restoring", is_ready=False)
    blocked = replace(status("active"), obstacle="a topic is missing")
    waiting = replace(status("active"), away_shards=[1])
    usual = starting, restoring, status("active"), waiting, status("standby"), status(), blocked
    cases = [(each, False, 0) for each in usual]
    cases += [(status("active"), True, 0), (status("active"), False, STALLED_AFTER_S)]
    answers, clock = [], Clock()
    for reported, has_lost_kafka, waited_s in cases:
        health = Health(clock)
        health.update(reported)
        health.has_lost_kafka = has_lost_kafka
        clock.now += waited_s
        codes = ["200" if passes else "503" for passes in (health.is_live, health.is_ready)]
        answers.append([f"`{health.state}`", *codes])
    assert [list(row.values())[:3] for row in rows(PAGE, "state")] == answers


def test_the_sample_line_and_the_json_members_are_those_of_a_summary(caplog):
    caplog.set_level(logging.INFO, "stream_dedup")
    clock = Clock()
    summary = Summary(clock)
    clock.now += 30
    summary.log_period("active", Totals(6000, 1500, 2, 5, 7500, 2_500_000))
    [record] = caplog.records
    assert examples(PAGE, "text")[0].endswith(f" INFO {record.getMessage()}\n")
    documented = {name for row in rows(PAGE, "member") for name in code_in(row["member"])}
    assert documented == {*json.loads(JsonFormatter().format(record)), "traceback"}
