"""Logins with tokens: from an OIDC issuer, and MSK's, which IamValidator.java checks."""

import base64
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from botocore.credentials import DeferredRefreshableCredentials
from confluent_kafka import KafkaException

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.kafka.cluster import msk
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.settings.kafka import KafkaSettings
from tests.docs.pages import examples
from tests.kafka.harness import error_in, wait_until
from tests.monitor.commands import stream_dedup, topics_of
from tests.security.cluster import PASSWORD, REGION, TRUSTED, as_flags
from tests.security.stand_ins import Issuer, serving
from tests.security.test_logins import run_to_end

SHORT_S = 3


def documented(number):
    lines = examples("running/security.md", "properties")[number].splitlines()
    return dict(line.split("=", 1) for line in lines)


def at(cluster, listener):
    authority = str(cluster.folder / "ca.pem")
    return {"bootstrap.servers": cluster.address(listener), "ssl.ca.location": authority}


def clients(properties):
    return Clients(KafkaSettings(group="tokens"), properties)


def run_and_check(pipeline, properties):
    """Returns all that they print. Side by side, since they mostly wait."""
    flags = as_flags(properties | {"debug": "all"})
    with ThreadPoolExecutor() as pool:
        checked = pool.submit(stream_dedup, "check", *topics_of(pipeline), *flags)
        return run_to_end(pipeline, *flags) + checked.result().stdout + checked.result().stderr


def assert_idle_clients_outlive_their_tokens(properties):
    made = clients(properties)
    makers = partial(made.admin, print), made.messenger, made.reader
    with ThreadPoolExecutor() as pool:
        idle = list(pool.map(lambda make: make(), makers))

    def is_served(client):
        with suppress(KafkaException):
            return client.list_topics(timeout=1)

    with closing(idle[-1]):
        for pause_s in SHORT_S, 0:  # at least until every token so far has expired
            for client in idle:
                wait_until(partial(is_served, client), "a login")
            time.sleep(pause_s)


@pytest.fixture
def issuer():
    with serving(Issuer()) as started:
        yield started


@pytest.fixture
def oidc(cluster, issuer):
    own = {"token.endpoint.url": issuer.url, "client.secret": PASSWORD}
    own = {f"sasl.oauthbearer.{name}": value for name, value in own.items()}
    return documented(2) | at(cluster, "OIDC") | own


def test_the_manuals_oidc_login_needs_no_method_and_shows_no_secret(pipeline, oidc, issuer):
    del oidc["sasl.oauthbearer.method"]
    printed = run_and_check(pipeline, oidc)
    assert not [secret for secret in (PASSWORD, *issuer.tokens) if secret in printed]


def test_idle_clients_renew_their_oidc_tokens(oidc, issuer):
    issuer.lifetime_s = SHORT_S
    assert_idle_clients_outlive_their_tokens(oidc)


def test_an_issuers_refusal_ends_the_run_with_one_line(pipeline, oidc):
    flags = as_flags(oidc | {"sasl.oauthbearer.client.secret": "wrong-" + PASSWORD})
    line = error_in(pipeline.run(*flags, code=1))
    assert "the login was refused" in line
    assert "invalid_client" in line
    assert PASSWORD not in line


def test_tokens_without_a_source_are_a_settings_error():
    with pytest.raises(SettingsError, match=r"set sasl\.oauthbearer\.method=oidc and"):
        clients({"bootstrap.servers": "", "sasl.mechanism": "OAUTHBEARER"})


@pytest.fixture
def iam(cluster, monkeypatch):
    """Made-up credentials, and nowhere else for AWS's library to look."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG":
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION", REGION)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", TRUSTED)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
    msk.signer_for.cache_clear()
    return documented(3) | at(cluster, "IAM")


def test_the_manuals_iam_login_works_and_shows_no_secret(pipeline, iam):
    printed = run_and_check(pipeline, iam)
    assert PASSWORD not in printed
    assert msk.Signer(REGION).token("")[0][:40] not in printed  # every token starts so


def test_idle_clients_renew_their_iam_tokens(iam, monkeypatch):
    monkeypatch.setattr(MSKAuthTokenProvider, "DEFAULT_TOKEN_EXPIRY_SECONDS", SHORT_S)
    assert_idle_clients_outlive_their_tokens(iam)


def test_a_wrong_key_is_refused_by_the_broker(iam, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(BrokerError, match=r"the login was refused.*wrong_signature"):
        Cluster(clients(iam), KafkaSettings())


def test_what_an_iam_login_lacks_is_named_before_any_connection(iam, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(BrokerError, match="needs AWS credentials"):
        clients(iam)
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(SettingsError, match="set AWS_REGION"):
        clients(iam)
    monkeypatch.delitem(sys.modules, msk.__name__)
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(SettingsError, match=r"pip install '\.\[msk\]'"):
        clients(iam)


@pytest.mark.parametrize(
    ("brokers", "region"),
    [
        ("b-1.posts.a1b2c3.c2.kafka.us-west-2.amazonaws.com:9098,other:9098", "us-west-2"),
        ("boot-a1b2c3.c1.kafka-serverless.ap-south-1.amazonaws.com:9098", "ap-south-1"),
        ("kafka.internal:9098", REGION),
    ],
)
def test_the_region_in_a_brokers_name_comes_before_the_configured_one(iam, brokers, region):
    token, _ = msk.signer_for(brokers).token("")  # which only signs
    assert base64.urlsafe_b64decode(token + "==").startswith(f"https://kafka.{region}.".encode())


def test_a_role_is_looked_up_once_so_that_its_session_keeps_its_name(iam, monkeypatch):
    keys = {"access_key": "a", "secret_key": "b", "token": "c", "expiry_time": "2999-01-01T00:00Z"}
    roles = [DeferredRefreshableCredentials(lambda: keys, "role") for _ in range(3)]
    monkeypatch.setattr(msk.Session, "get_credentials", lambda _: roles.pop())
    signer = msk.signer_for("kafka.internal:9098")
    assert signer.token("")[1] > time.time()
    assert len(roles) == 2
