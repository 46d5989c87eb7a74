import pytest

from stream_dedup.errors import SettingsError
from stream_dedup.kafka.cluster.properties import (
    _RESERVED,
    redacted,
    user_properties,
    without_secrets,
)
from stream_dedup.settings.kafka import KafkaSettings
from tests.docs.pages import code_in, rows
from tests.monitor.commands import stream_dedup

SECRET = "hunter2-hunter2"
REFUSED = {
    name: set(code_in(row["accepted"].split(";")[0]))
    for row in rows("running/security.md", "property", "accepted")
    for name in code_in(row["property"])
}


def properties(*client, environment=None, **settings):
    given = KafkaSettings(**{"brokers": "kafka:9092", "client": client, **settings})
    return user_properties(given, environment or {})


def test_flags_override_variables_which_override_the_file(tmp_path):
    file = tmp_path / "client.properties"
    file.write_text("# note\n\na.a = file\r\nb.b=file\nc.c=file\nd.d=x=#y\nsasl.mechanism=PLAIN\n")
    variables = {"STREAM_DEDUP_X_B_B": "variable", "STREAM_DEDUP_X_C_C": "variable"}
    variables |= {"STREAM_DEDUP_X_A_A": "", "STREAM_DEDUP_X_METADATA_BROKER_LIST": "other:1"}
    flags = "c.c=flag", "sasl.mechanisms=SCRAM-SHA-256"
    assert properties(*flags, environment=variables, client_file=str(file)) == {
        "a.a": "file",
        "b.b": "variable",
        "c.c": "flag",
        "d.d": "x=#y",
        "sasl.mechanism": "SCRAM-SHA-256",
        "bootstrap.servers": "kafka:9092",
    }


def test_the_manual_lists_the_refused_properties_and_their_accepted_values():
    assert {name: allowed for name, (allowed, _) in _RESERVED.items()} == REFUSED


@pytest.mark.parametrize("name", [*REFUSED, "topic.acks", "error_cb", "logger"])
def test_a_property_that_would_break_a_guarantee_is_refused_from_any_source(name, tmp_path):
    file = tmp_path / "client.properties"
    file.write_text(f"{name}=1\n")
    sources = [{"client": (f"{name}=1",)}, {"client_file": str(file)}]
    if "_" not in name:
        sources.append({"environment": {"STREAM_DEDUP_X_" + name.upper().replace(".", "_"): "1"}})
    for source in sources:
        with pytest.raises(SettingsError, match=f"{name}.* is refused: "):
            properties(**source)


def test_a_value_that_keeps_the_guarantee_is_accepted():
    assert properties("acks=ALL")["acks"] == "ALL"
    assert properties("enable.idempotence=false", guarantee="at-least-once")


@pytest.mark.parametrize(
    "settings",
    [{"client": (f"sasl.password:{SECRET}",)}, {"brokers": f"sasl_ssl://me:{SECRET}@kafka:9092"}],
)
def test_a_misplaced_secret_is_refused_without_being_repeated(settings):
    with pytest.raises(SettingsError) as refusal:
        properties(**settings)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    "name",
    [
        "sasl.password",
        "ssl.key.password",
        "ssl.key.pem",
        "ssl.keystore.password",
        "sasl.kerberos.kinit.cmd",
        "sasl.oauthbearer.config",
        "sasl.oauthbearer.client.secret",
        "sasl.oauthbearer.assertion.private.key.pem",
        "sasl.oauthbearer.assertion.private.key.passphrase",
    ],
)
def test_a_secret_is_hidden_in_settings_and_in_errors(name):
    given = {name: SECRET, "client.id": "mine"}
    assert redacted(given) == {name: "[redacted]", "client.id": "mine"}
    assert without_secrets(f"mine sent {SECRET}", given) == "mine sent [redacted]"


def test_a_secret_that_lost_its_equals_sign_is_not_repeated():
    assert SECRET not in stream_dedup("run", "-X", "sasl.password", SECRET, code=2).stderr
