import socket
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stream_dedup.errors import SettingsError
from stream_dedup.monitor.health import STALLED_AFTER_S, Health
from stream_dedup.monitor.server import Server
from stream_dedup.settings.load import Sources
from stream_dedup.settings.monitoring import Monitoring
from tests.kafka.harness import COMMAND
from tests.monitor.commands import get, stream_dedup
from tests.monitor.reports import Clock, monitor, port_of, report, status

RUN = ["run", "--input-topic", "in", "--output-topic", "out"]


@pytest.fixture
def served():
    with monitor(http="0") as started:
        yield started


@pytest.fixture
def silent_port():
    """Takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("9464", ("127.0.0.1", 9464)),
        (9464, ("127.0.0.1", 9464)),
        (":9464", ("127.0.0.1", 9464)),
        ("0.0.0.0:80", ("0.0.0.0", 80)),
        ("localhost:0", ("localhost", 0)),
        ("[::]:9464", ("::", 9464)),
    ],
)
def test_an_address_is_on_loopback_unless_it_names_a_host(written, address):
    assert Sources({"http": written}, {}).section(Monitoring).address == address


@pytest.mark.parametrize("written", ["host", "host:", "65536", "-1", "::1:80", "http://a:1", "९"])
def test_an_address_that_is_not_one_is_refused(written):
    with pytest.raises(SettingsError, match="http must be a port"):
        Monitoring(http=written)


def test_a_port_that_is_taken_gives_one_line(silent_port):
    address = f"127.0.0.1:{silent_port}"
    [line] = stream_dedup(*RUN, "-b", address, "--http", address, code=1).stderr.splitlines()
    assert line.startswith(f"error: cannot listen on {address}: Address already in use")


def test_a_worker_waiting_for_kafka_is_live_and_not_ready(silent_port):
    command = [*COMMAND, *RUN, "-b", f"127.0.0.1:{silent_port}", "--http", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(process.stderr.readline().rpartition("127.0.0.1:")[2].strip("/\n"))
            assert get(port, "/healthz")[:2] == (200, "starting\n")
            assert get(port, "/readyz")[:2] == (503, "starting\n")
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("reported", "answer"),
    [
        (status("active", "restoring", is_ready=False), (503, "restoring\n")),
        (status("active"), (200, "active\n")),
        (status("standby"), (200, "standby\n")),
        (status(), (200, "idle\n")),
    ],
)
def test_readiness_follows_the_tasks_while_the_worker_stays_live(served, reported, answer):
    served.update(reported)
    assert get(port_of(served), "/readyz")[:2] == answer
    assert get(port_of(served), "/healthz").status == 200


def test_a_loop_that_stops_advancing_is_neither_live_nor_ready_until_it_resumes():
    clock = Clock()
    health = Health(clock)
    health.update(status("active"))
    clock.now += STALLED_AFTER_S - 1
    assert health.is_live
    clock.now += 1
    assert (health.is_live, health.is_ready, health.state) == (False, False, "stalled")
    health.update(status("active"))
    assert health.is_ready


def test_metrics_count_what_was_reported(served):
    served.batch_done(report(("1", "a"), ("2", "a", "1"), dead_letters=["decode"]))
    for evicted in (40, 43):
        served.update(
            status("active", lag=7, next_number=5, evicted_early=evicted, expired_early=2 * evicted)
        )
    families = text_string_to_metric_families(get(port_of(served), "/metrics").text)
    values = {
        (sample.name.removeprefix("stream_dedup_"), *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }
    expected = {
        ("messages_total", "new", "unique"): 1,
        ("messages_total", "duplicate", "near"): 1,
        ("messages_total", "duplicate", "exact"): 0,
        ("messages_total", "changed", "unique"): 0,
        ("messages_total", "duplicate", "link"): 0,
        ("dead_letters_total", "decode"): 1,
        ("similarity_bucket", "0.7"): 0,
        ("similarity_bucket", "0.8"): 1,
        ("consumer_lag_records", "0", "posts"): 7,
        ("index_entries",): 5,
        ("evicted_originals_total",): 3,
        ("misdated_originals_total",): 6,
    }
    assert {key: values[key] for key in expected} == expected


def test_a_worker_that_has_lost_kafka_gives_no_lag(served):
    served.update(status("active", lag=7))
    for is_connected in False, True:
        served.connected(is_connected)
        assert ("lag_records{" in get(port_of(served), "/metrics").text) == is_connected


@pytest.mark.parametrize("path", ["/", "/page/data", "/metrics"])
@pytest.mark.parametrize(
    ("host", "code"),
    [
        ("localhost:8080", 200),
        ("[::1]:8080", 200),
        ("127.0.0.1", 200),
        ("rebound.example:9464", 403),
        ("127.0.0.1.rebound.example", 403),
        ("localhost.rebound.example", 403),
    ],
)
def test_on_loopback_a_request_under_another_name_is_refused(served, path, host, code):
    assert get(port_of(served), path, Host=host).status == code


def test_off_loopback_any_name_is_answered():
    server = Server("0.0.0.0", 0, {})
    try:
        assert get(server.server_address[1], "/", Host="dedup.monitoring.svc").status == 404
    finally:
        server.close()


def test_only_known_paths_are_served_and_only_for_reading(served):
    port = port_of(served)
    assert get(port, "/page/../routes.py").status == 404
    assert get(port, "/", "POST").status == 501
    assert get(port, "/healthz?verbose", "HEAD")[:2] == (200, "")
    assert get(port, "/").headers["Content-Security-Policy"].startswith("default-src 'none';")


def test_a_client_that_says_nothing_does_not_hold_up_a_probe(served):
    with socket.create_connection(("127.0.0.1", port_of(served))):
        assert get(port_of(served), "/healthz").status == 200
