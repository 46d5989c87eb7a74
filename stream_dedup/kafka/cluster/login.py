"""Completes the properties of a login with tokens: from an OIDC issuer, or signed for MSK."""

from typing import Any

from stream_dedup.errors import SettingsError
from stream_dedup.formats.causes import needs_extra

_MSK_IAM = "AWS_MSK_IAM"  # as AWS's Java client spells it
_METHOD, _ISSUER = "sasl.oauthbearer.method", "sasl.oauthbearer.token.endpoint.url"


def with_login(properties: dict[str, str]) -> dict[str, Any]:
    """Raises SettingsError or BrokerError where a client would wait for a token in vain."""
    mechanism = properties.get("sasl.mechanism", "")
    if mechanism == _MSK_IAM:
        login = {"sasl.mechanism": "OAUTHBEARER"} | _signer(properties["bootstrap.servers"])
        return {"security.protocol": "SASL_SSL"} | properties | login
    if mechanism != "OAUTHBEARER" or "enable.sasl.oauthbearer.unsecure.jwt" in properties:
        return properties
    if _ISSUER in properties:
        properties = {_METHOD: "oidc"} | properties
    if properties.get(_METHOD, "").lower() != "oidc":
        raise SettingsError(
            f"sasl.mechanism=OAUTHBEARER needs a source of tokens: set {_METHOD}=oidc and "
            f"{_ISSUER}, or for Amazon MSK use sasl.mechanism={_MSK_IAM}"
        )
    return properties


def _signer(brokers: str) -> dict[str, Any]:
    try:
        from stream_dedup.kafka.cluster.msk import signer_for
    except ImportError:
        raise SettingsError(needs_extra(f"sasl.mechanism={_MSK_IAM}", "msk")) from None
    return {"oauth_cb": signer_for(brokers).token} if brokers else {}
