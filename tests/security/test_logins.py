import base64
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.docs.pages import examples
from tests.kafka.harness import as_json, statuses
from tests.monitor.commands import get, stream_dedup, topics_of
from tests.security.cluster import KEY_PASSWORD, PASSWORD, TRUSTED, as_flags

TEXT = "the harbour bridge reopens to traffic on Monday"
COPIES = [as_json("1", TEXT), as_json("2", TEXT)]


def run_to_end(pipeline, *options, **process):
    pipeline.send(COPIES)
    done = stream_dedup("run", *topics_of(pipeline), "--exit-at-end", *options, **process)
    assert statuses(pipeline.read()) == "ud"
    return done.stdout + done.stderr


def test_sasl_without_tls_works_through_flags(cluster, pipeline):
    plain = {
        "bootstrap.servers": cluster.address("SASL_PLAINTEXT"),
        "security.protocol": "SASL_PLAINTEXT",
    }
    run_to_end(pipeline, *as_flags(cluster.login() | plain))


def test_the_manuals_password_file_works_and_debugging_does_not_show_it(cluster, pipeline):
    written = examples("running/security.md", "properties")[0].replace("=dedup", f"={TRUSTED}")
    file = pipeline.folder / "client.properties"
    file.write_text(written.replace("PASSWORD", PASSWORD))
    options = ["-b", cluster.address("SASL_SSL"), "-F", file, "-X", "debug=all"]
    log = run_to_end(pipeline, *options, cwd=cluster.folder)
    assert "SCRAM-SHA-512" in log
    assert PASSWORD not in log


def test_the_manuals_certificate_file_works_and_debugging_does_not_show_it(cluster, pipeline):
    file = pipeline.folder / "client.properties"
    file.write_text(
        examples("running/security.md", "properties")[1].replace("PASSWORD", KEY_PASSWORD)
    )
    options = ["-b", cluster.address("SSL"), "-F", file, "-X", "debug=all"]
    log = run_to_end(pipeline, *options, cwd=cluster.folder)
    assert "ssl.key.password" in log
    assert KEY_PASSWORD not in log


def test_secrets_from_variables_work_and_show_nowhere(cluster, pipeline, monkeypatch):
    key = (cluster.folder / "client.key").read_text()
    properties = cluster.certificate() | cluster.login() | {"ssl.key.pem": key, "debug": "all"}
    del properties["ssl.key.location"]
    for name, value in properties.items():
        monkeypatch.setenv("STREAM_DEDUP_X_" + name.upper().replace(".", "_"), value)
    pipeline.send(COPIES)

    worker = pipeline.start("-b", cluster.address("SASL_SSL"), "--show-text")
    worker.wait_for("messages_total", 2)
    paths = "/", "/page/data", "/metrics", "/healthz", "/readyz"
    seen = [get(worker.port, path).text for path in paths] + [worker.stop()]
    checked = stream_dedup("check", *topics_of(pipeline))
    seen += [checked.stdout, checked.stderr]

    assert "sasl.password=[redacted]" in checked.stdout
    on_the_wire = base64.b64encode(f"\0{TRUSTED}\0{PASSWORD}".encode()).decode()
    for secret in (PASSWORD, KEY_PASSWORD, on_the_wire, key.splitlines()[1]):
        assert secret not in "".join(seen)


@pytest.fixture(scope="module", autouse=True)
def refusals(cluster):
    """Started first and together, since some wait 10 s for the broker."""
    no_certificate = {k: v for k, v in cluster.certificate().items() if "ssl.key" not in k}
    del no_certificate["ssl.certificate.location"]
    by_name = cluster.address("SASL_SSL").replace("127.0.0.1", "localhost")
    attempts = {
        "wrong password": cluster.login(password="wrong-" + PASSWORD),
        "wrong SCRAM password": cluster.login(TRUSTED, "SCRAM-SHA-512", "wrong-" + PASSWORD),
        "mechanism not offered": cluster.login(mechanism="SCRAM-SHA-256"),
        "untrusted broker": cluster.login() | {"ssl.ca.location": f"{cluster.folder}/other-ca.pem"},
        "another host name": cluster.login()
        | {"bootstrap.servers": by_name, "broker.address.family": "v4"},
        "no client certificate": no_certificate,
        "no TLS": {"bootstrap.servers": cluster.address("SASL_SSL")},
        "no login": {"bootstrap.servers": cluster.address("SASL_PLAINTEXT")},
    }
    command = ["run", "--input-topic", "in", "--output-topic", "out"]
    unchanged = dict(os.environ)
    with ThreadPoolExecutor(len(attempts)) as pool:
        yield {
            name: pool.submit(stream_dedup, *command, *as_flags(properties), code=1, env=unchanged)
            for name, properties in attempts.items()
        }


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        ("wrong password", "the login was refused"),
        ("wrong SCRAM password", "the login was refused"),
        ("mechanism not offered", "Unsupported SASL mechanism"),
        ("untrusted broker", "certificate verify failed"),
        ("another host name", "certificate verify failed"),
        ("no client certificate", "certificate"),
        ("no TLS", "SSL"),
        ("no login", "SASL"),
    ],
)
def test_a_refused_connection_ends_the_run_with_one_line_that_says_why(refusals, attempt, cause):
    [line] = refusals[attempt].result().stderr.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert PASSWORD not in line


def test_a_wrong_password_for_the_key_is_a_settings_error(cluster):
    properties = cluster.certificate() | {"ssl.key.password": "wrong-" + KEY_PASSWORD}
    done = stream_dedup("check", *as_flags(properties), code=2)
    assert "ssl.key.location" in done.stderr
    assert KEY_PASSWORD not in done.stdout + done.stderr
