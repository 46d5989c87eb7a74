import re
from pathlib import Path

import yaml

from tests.deploy.helpers import ALERTS, DEPLOY, GUIDE, call

CASES = Path(__file__).with_name("alerts_test.yml")


def test_promtool_accepts_the_settings_and_the_rules():
    printed = call("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    assert f"{len(ALERTS)} rules found" in printed


def test_alerts_fire_in_their_cases_and_not_in_the_near_misses():
    call("promtool", "test", "rules", CASES)


def test_every_alert_has_a_case_that_fires_and_a_line_in_the_runbook():
    tests = yaml.safe_load(CASES.read_text())["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == ALERTS.keys()
    assert re.findall(r"^\| `(StreamDedup\w+)`", GUIDE, re.MULTILINE) == list(ALERTS)


def test_the_guides_command_wraps_the_rules_for_the_operator():
    [line] = re.findall(r"^(\{ echo .*?\}) \| kubectl", GUIDE, re.MULTILINE | re.DOTALL)
    resource = yaml.safe_load(call("sh", "-c", line))
    assert resource["kind"] == "PrometheusRule"
    assert resource["spec"] == yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())
