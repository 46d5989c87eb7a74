"""Apache Kafka with TLS, SASL, ACLs and a topic policy. Its plain listener may do anything."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme
from confluent_kafka.admin import (
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography.hazmat.primitives import serialization as pem

from stream_dedup.kafka.changelog.records import CLAIM
from tests.broker.jars import POM, JarBroker
from tests.broker.ports import free_port
from tests.kafka.harness import wait_until

PASSWORD = "tr0ub4dor=&#horse"
KEY_PASSWORD = "unl0ck-the-key"
# The first may do anything. The second has only the ACLs that a test grants.
TRUSTED, LIMITED = "trusted", "dedup"
SCOPE, REGION = "kafka", "eu-west-1"  # that tokens must have


@dataclass
class SecuredCluster:
    broker: JarBroker
    folder: Path
    gateway_port: int  # where the listener BEHIND says that it is

    def address(self, listener):
        return f"127.0.0.1:{self.broker.ports[listener]}"

    def login(self, user=TRUSTED, mechanism="PLAIN", password=PASSWORD):
        return {
            "bootstrap.servers": self.address("SASL_SSL"),
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self.folder / "ca.pem"),
            "sasl.mechanism": mechanism,
            "sasl.username": user,
            "sasl.password": password,
        }

    def certificate(self):
        return {
            "bootstrap.servers": self.address("SSL"),
            "security.protocol": "SSL",
            "ssl.ca.location": str(self.folder / "ca.pem"),
            "ssl.certificate.location": str(self.folder / "client.pem"),
            "ssl.key.location": str(self.folder / "client.key"),
            "ssl.key.password": KEY_PASSWORD,
        }


def as_flags(properties):
    given = dict(properties)
    brokers = given.pop("bootstrap.servers")
    return ["-b", brokers, *(part for pair in given.items() for part in ("-X", "=".join(pair)))]


@contextmanager
def secured_cluster(folder):
    _write_certificates(folder)
    module = "org.apache.kafka.common.security"
    users = f'user_{TRUSTED}="{PASSWORD}" user_{LIMITED}="{PASSWORD}"'
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": f"User:ANONYMOUS;User:{TRUSTED}",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "ssl.client.auth": "required",
        "ssl.principal.mapping.rules": f"RULE:^.*$/{TRUSTED}/",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "create.topic.policy.class.name": "HostedPolicy",
        "listener.name.iam.oauthbearer.sasl.server.callback.handler.class": "IamValidator",
    }
    oauth = f"{module}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=b"
    for listener, checks in (
        ("iam", f'secret="{PASSWORD}" region="{REGION}"'),
        ("oidc", f"unsecuredValidatorRequiredScope={SCOPE}"),
    ):
        own = f"listener.name.{listener}"
        properties[f"{own}.sasl.enabled.mechanisms"] = "OAUTHBEARER"
        properties[f"{own}.oauthbearer.sasl.jaas.config"] = f"{oauth} {checks};"
        # So that a connection ends with its token, unless it logs in again.
        properties[f"{own}.oauthbearer.connections.max.reauth.ms"] = 3_600_000
    for listener in ("sasl_ssl", "sasl_plaintext"):
        plain = f"{module}.plain.PlainLoginModule required {users};"
        scram = f"{module}.scram.ScramLoginModule required;"
        properties[f"listener.name.{listener}.plain.sasl.jaas.config"] = plain
        properties[f"listener.name.{listener}.scram-sha-512.sasl.jaas.config"] = scram
    listeners = {name: name for name in ("SSL", "SASL_SSL", "SASL_PLAINTEXT")}
    listeners |= {"IAM": "SASL_SSL", "OIDC": "SASL_SSL", "BEHIND": "PLAINTEXT"}
    advertised, plugins = {"BEHIND": free_port()}, list(POM.parent.glob("*.java"))
    with JarBroker(
        listeners=listeners, advertised=advertised, plugins=plugins, properties=properties
    ) as broker:
        _add_scram_users(AdminClient({"bootstrap.servers": broker.address}))
        yield SecuredCluster(broker, folder, advertised["BEHIND"])


def _add_scram_users(admin):
    how = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
    for user in (TRUSTED, LIMITED):
        credential = UserScramCredentialUpsertion(user, how, PASSWORD.encode())
        admin.alter_user_scram_credentials([credential])[user].result()
    wait_until(lambda: len(admin.describe_user_scram_credentials().result()) == 2)


def _write_certificates(folder):
    authority = trustme.CA()
    broker, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client.example")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    locked = pem.BestAvailableEncryption(KEY_PASSWORD.encode())
    (folder / "client.key").write_bytes(_pkcs8(client, locked))
    chain = broker.cert_chain_pems[0].bytes()
    (folder / "broker.pem").write_bytes(_pkcs8(broker, pem.NoEncryption()) + chain)


def _pkcs8(certificate, encryption):
    key = pem.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    return key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, encryption)


def renewed(pipeline, ends):
    """Whether every partition has a commit from there on."""
    later = (each for each in pipeline.read(pipeline.changelog) if each.value() != CLAIM)
    found = {each.partition() for each in later if each.offset() >= ends[each.partition()]}
    return found == ends.keys()
