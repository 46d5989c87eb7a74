"""A real Prometheus scrapes a worker and its standby, with Compose's flags, on a real broker."""

import json
import math
import re
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
import yaml

from tests.broker.ports import free_port
from tests.deploy.helpers import (
    ALERTS,
    DASHBOARD,
    DEPLOY,
    PROMETHEUS,
    call,
    compose_services,
    guide_block,
    render,
    require,
)
from tests.kafka.harness import Pipeline, wait_until

POSTS = 6000  # enough to overfill the smallest --max-state-size
PANELS = {panel["title"]: panel["targets"] for panel in DASHBOARD["panels"]}
VARIABLES = {"$namespace": ".*", "$job": "stream-dedup", "$__rate_interval": "5m", "$__range": "5m"}
PLACES = ("--brokers", "--input-topic", "--output-topic", "--topic", "--state-dir", "--http")


class Prometheus:
    def __init__(self, workers, folder):
        self.workers, self._address = workers, f"127.0.0.1:{free_port()}"
        targets = [{"targets": [f"127.0.0.1:{worker.port}" for worker in workers]}]
        settings = PROMETHEUS | {
            "global": {"scrape_interval": "500ms"},
            "rule_files": [str(DEPLOY / "prometheus" / file) for file in PROMETHEUS["rule_files"]],
            "scrape_configs": [PROMETHEUS["scrape_configs"][0] | {"static_configs": targets}],
        }
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        line = [require("prometheus"), "--log.level=warn", f"--config.file={folder}/prometheus.yml"]
        line += [f"--storage.tsdb.path={folder}/series", f"--web.listen-address={self._address}"]
        self._process = subprocess.Popen(line)

    def query(self, expression):
        """Leaves out NaN, which a panel shows as no data."""
        for name, value in VARIABLES.items():
            expression = expression.replace(name, value)
        with urlopen(
            f"http://{self._address}/api/v1/query?{urlencode({'query': expression})}"
        ) as got:
            values = [float(series["value"][1]) for series in json.load(got)["data"]["result"]]
        return [value for value in values if not math.isnan(value)]

    def wait_for(self, expression):
        def has_data():
            assert self._process.poll() is None
            try:
                return self.query(expression)
            except OSError:  # still starting
                return False

        wait_until(has_data, expression)

    def close(self):
        self._process.kill()
        self._process.wait()


def flags_of(service):
    """Without those that say where things are."""
    return [flag for flag in service["command"] if flag != "run" and not flag.startswith(PLACES)]


@pytest.fixture(scope="module")
def prometheus(brokers, tmp_path_factory):
    services, folder = compose_services(), tmp_path_factory.mktemp("live")
    with ExitStack() as running:
        pipeline = running.enter_context(closing(Pipeline(brokers, folder))).create(4)
        flags = [*flags_of(services["processor"]), "--max-state-size=1MB"]
        workers = [pipeline.start(*flags, state=name) for name in ("one", "two")]
        prometheus = running.enter_context(closing(Prometheus(workers, folder)))
        prometheus.wait_for("count(stream_dedup_tasks{state=~'active|standby'} == 1) == 2")

        _, *feed = services["feed"]["entrypoint"]
        feed += [*flags_of(services["feed"]), "-b", brokers, "--topic", pipeline.input]
        pipeline.send([b"{not JSON"])
        call(sys.executable, *feed, "--rate=5000", f"--messages={POSTS}")
        prometheus.wait_for(f"sum(stream_dedup_messages_total) == {POSTS}")
        prometheus.wait_for("stream_dedup_evicted_originals_total > 0")
        yield prometheus


@pytest.mark.parametrize("title", PANELS)
def test_each_query_of_a_panel_returns_data(prometheus, title):
    for target in PANELS[title]:
        assert prometheus.query(target["expr"]), target["expr"]


def test_the_dashboards_variables_find_the_job(prometheus):
    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert label == variable["name"]
        assert prometheus.query(f"{series} and {{job='$job'}}")


def test_the_dashboard_does_not_count_the_standbys_copy(prometheus):
    shown, each = PANELS["Originals"][0]["expr"], "stream_dedup_index_entries"
    prometheus.wait_for(f"min({each}) == max({each}) > 0")
    assert prometheus.query(f"{shown} / sum({each})") == [0.5]


@pytest.mark.parametrize("alert", ALERTS)
def test_each_alert_has_data_once_its_thresholds_are_taken_away(prometheus, alert):
    # `bool` keeps a series whichever way it compares, so a wrong name or label alone leaves none.
    unfiltered = re.sub(r"(\s(?:>|==))\s", r"\1 bool ", ALERTS[alert]).replace("unless", "and")
    assert unfiltered != ALERTS[alert]
    prometheus.wait_for(re.sub(r":\d+s\]", ":1s]", unfiltered))


def test_the_runs_real_troubles_meet_their_alerts_conditions_and_no_others(prometheus):
    troubles = {"StreamDedupDeadLetters", "StreamDedupStateNearCap", "StreamDedupEvicting"}
    assert {alert for alert in ALERTS if prometheus.query(ALERTS[alert])} == troubles


def test_the_health_check_and_the_probes_pass_on_both_workers(prometheus):
    _, _, *check = compose_services()["processor"]["healthcheck"]["test"]
    pod = render(yaml.safe_load(guide_block("yaml")))["StatefulSet"]["spec"]["template"]["spec"]
    probes = [value for name, value in pod["containers"][0].items() if name.endswith("Probe")]
    assert len(probes) == 3
    for worker in prometheus.workers:
        call(sys.executable, *(part.replace(":9464", f":{worker.port}") for part in check))
        for probe in probes:
            with urlopen(f"http://127.0.0.1:{worker.port}{probe['httpGet']['path']}") as response:
                assert response.status == 200
