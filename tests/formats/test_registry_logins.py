"""Tokens, certificates, and the ways in which Karapace refuses."""

import json
import ssl

import pytest
import trustme

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.formats.values.registry import client
from tests.formats.fake_registry import Handler, running_registry
from tests.formats.helpers import decode, record
from tests.formats.protos import Post, serialized

SECRET = "hunter2hunter2"
VALUE = b"\0\0\0\0\1\2a"
CLUSTER = "bearer.auth.logical.cluster=c", "bearer.auth.identity.pool.id=p"
STATIC = "bearer.auth.credentials.source=STATIC_TOKEN", *CLUSTER


@pytest.fixture(autouse=True)
def no_retries(monkeypatch):
    monkeypatch.setitem(client._PATIENCE, "max.retries", 0)


def read(registry, *properties):
    registry.register("posts-value", {"schema": '"string"'})
    return decode(VALUE, schema_registry=registry.url, registry_property=properties).contents


class Bearer(Handler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/token":
            return self.reply(400, {"error": "invalid_client"})
        return self.reply(200, {"access_token": SECRET, "token_type": "Bearer", "expires_in": 3600})

    def do_GET(self):
        if self.headers["Authorization"] != f"Bearer {SECRET}":
            return self.reply(401, {"error_code": 401, "message": self.headers["Authorization"]})
        return super().do_GET()


def test_a_static_token_is_sent_and_a_wrong_one_is_not_shown():
    with running_registry(Bearer) as registry:
        assert read(registry, *STATIC, f"bearer.auth.token={SECRET}") == ["a"]
        with pytest.raises(BrokerError, match="401; check its URL and the login") as caught:
            read(registry, *STATIC, f"bearer.auth.token={SECRET}x")
    assert SECRET not in str(caught.value)


def test_a_token_is_fetched_from_its_issuer():
    names = "credentials.source=OAUTHBEARER", "client.id=me", "client.secret=s", "scope=read"
    login = [*CLUSTER, *(f"bearer.auth.{each}" for each in names)]
    with running_registry(Bearer) as registry:
        issuer = f"bearer.auth.issuer.endpoint.url={registry.url}"
        assert read(registry, *login, f"{issuer}/token") == ["a"]
        with pytest.raises(BrokerError, match="its issuer gave none"):
            read(registry, *login, f"{issuer}/wrong")


def test_a_client_certificate_is_shown_to_a_registry_of_a_private_authority(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    own, properties = authority.issue_cert("dedup"), []
    files = {"ca": authority.cert_pem, "certificate": own.cert_chain_pems[0]}
    for name, pem in (files | {"key": own.private_key_pem}).items():
        pem.write_to_path(tmp_path / name)
        properties.append(f"ssl.{name}.location={tmp_path / name}")
    with running_registry(tls=tls) as registry:
        assert read(registry, *properties) == ["a"]
        with pytest.raises(BrokerError, match="cannot be reached"):
            read(registry, properties[0])
        with pytest.raises(BrokerError, match="CERTIFICATE_VERIFY_FAILED"):
            read(registry, *properties[1:])


@pytest.mark.parametrize(
    ("url", "properties", "cause"),
    [
        (None, ["ssl.ca.location=a"], "needs --schema-registry"),
        ("https://", [f"bearer.auth.tokn={SECRET}"], "did you mean bearer.auth.token"),
        ("https://", ["timeout=1"], "unknown registry_property 'timeout'"),
        ("https://", [f"bearer.auth.token:{SECRET}="], "not of the form key=value"),
        ("https://", [f"bearer.auth.scope=a,bearer.auth.token={SECRET}"], "give each a line"),
        ("https://", [f"bearer.auth.token={SECRET}"], "set bearer.auth.credentials.source"),
        ("https://", STATIC, "Missing bearer.auth.token"),
        (f"https://me:{SECRET}@", STATIC, "choose one"),
        ("http://", ["ssl.ca.location=a"], "needs an https:// URL"),
        ("https://", ["ssl.ca.location=absent.pem"], "cannot load the registry's ssl"),
    ],
)
def test_properties_that_cannot_work_are_refused_at_once(url, properties, cause):
    with pytest.raises(SettingsError, match=cause) as caught:
        decode(schema_registry=url and f"{url}127.0.0.1:1", registry_property=tuple(properties))
    assert SECRET not in str(caught.value)


class Karapace(Handler):
    """The login may not read the subjects that start with `closed`."""

    def do_GET(self):
        registry, (path, _, query) = self.server, self.path.partition("?")
        match path.split("/")[1:]:
            case ["schemas", "ids", number]:
                found = next((e for e in registry.schemas if e["id"] == int(number)), None)
                if not found or found["subject"].startswith("closed"):
                    return self.reply(404, {"error_code": 40403, "message": registry.denial})
                if "serialized" in query and found.get("references"):
                    return self.reply(500, {"error_code": 500})
            case ["subjects", subject, *_] if subject.startswith("closed"):
                return self.reply(*registry.refusal)
            case ["subjects", _, "versions"]:
                return self.reply(200, [1])
        return super().do_GET()


@pytest.fixture
def karapace():
    with running_registry(Karapace) as registry:
        registry.denial, registry.refusal = "Schema not found", (404, {"error_code": 40401})
        registry.login = registry.url.replace("//", "//me:secret@")
        yield registry


@pytest.mark.parametrize("refusal", [(403, {"message": "Forbidden"}), (404, {"error_code": 40401})])
def test_a_missing_right_stops_the_batch_and_names_the_subject(karapace, refusal):
    karapace.refusal = refusal
    karapace.register("closed-value", {"schema": '"string"'})
    with pytest.raises(BrokerError, match="hide schema id 1: let the login read closed-value"):
        decode(VALUE, topics=["closed"], schema_registry=karapace.login)


def test_an_unknown_id_is_the_records_fault_where_nothing_can_be_hidden(karapace):
    def cause(topic, url):
        return decode(VALUE, topics=[topic], schema_registry=url).errors[0]

    assert "not found" in cause("open", karapace.login)
    assert "not found" in cause("closed", karapace.url)
    karapace.denial = "Schema 1 not found"  # as Confluent's says, which hides none
    assert "not found" in cause("closed", karapace.login)


def test_a_hidden_reference_stops_the_batch_too(karapace):
    references = [{"name": "User", "subject": "closed-user", "version": 1}]
    post = json.dumps(record("Post", by="User"))
    karapace.register("open-value", {"schema": post, "references": references})
    with pytest.raises(BrokerError, match="read the reference closed-user"):
        decode(VALUE, topics=["open"], schema_registry=karapace.login)


def test_protobuf_with_references_names_the_format_as_the_cause(karapace):
    value = serialized(karapace, Post(full_text="a"))
    with pytest.raises(BrokerError, match=r"500; Protobuf needs format=serialized.*Karapace"):
        decode(value, schema_registry=karapace.url)
