"""The Schema Registry's address and login, as its client takes them."""

import difflib
import re
from urllib.parse import unquote, urlsplit

from stream_dedup.errors import SettingsError
from stream_dedup.settings.fields import Fields

_SOURCE = "bearer.auth.credentials.source"
_SHOWN = (
    _SOURCE,
    "bearer.auth.identity.pool.id",
    "bearer.auth.logical.cluster",
    "bearer.auth.scope",
    "ssl.ca.location",
    "ssl.certificate.location",
    "ssl.key.location",
)
_HIDDEN = (
    "bearer.auth.client.id",
    "bearer.auth.client.secret",
    "bearer.auth.issuer.endpoint.query",
    "bearer.auth.issuer.endpoint.url",  # it may hold a login
    "bearer.auth.token",
    "ssl.key.password",
)


def registry_properties(fields: Fields) -> dict[str, str] | None:
    """None without a registry. Raises SettingsError, whose words hold no secret."""
    given = dict(map(_pair, fields.registry_property))
    if not fields.schema_registry:
        if given:
            raise SettingsError("--registry-property needs --schema-registry")
        return None
    address = _address(fields.schema_registry)
    has_bearer = any(name.startswith("bearer.") for name in given)
    if has_bearer and _SOURCE not in given:
        raise SettingsError(f"registry_property: set {_SOURCE} to STATIC_TOKEN or OAUTHBEARER")
    # The client would silently leave out the token, or the certificates.
    if has_bearer and "basic.auth.user.info" in address:
        raise SettingsError("choose one of bearer.auth.* and a login in schema_registry")
    if address["url"].startswith("http:") and any(name.startswith("ssl.") for name in given):
        raise SettingsError("registry_property: ssl.* needs an https:// URL in schema_registry")
    return address | given


def shown_properties(written: tuple[str, ...], redacted: str) -> list[str]:
    pairs = sorted(dict(map(_pair, written)).items())
    return [f"{name}={value if name in _SHOWN else redacted}" for name, value in pairs]


def _pair(text: str) -> tuple[str, str]:
    name, _, value = map(str.strip, text.partition("="))
    if not value or not re.fullmatch(r"[a-z._]+", name):
        raise SettingsError("a registry_property is not of the form key=value")  # may be a secret
    if name not in _SHOWN + _HIDDEN:
        close = difflib.get_close_matches(name, _SHOWN + _HIDDEN, n=1)
        hint = f"did you mean {close[0]}?" if close else "it takes bearer.auth.* and ssl.*"
        raise SettingsError(f"unknown registry_property {name!r}; {hint}")
    # As where a variable has commas between its properties, and `check` would show them all.
    if name in _SHOWN and re.search(r"(bearer\.auth|ssl)\.[a-z.]+\s*=", value):
        raise SettingsError(f"registry_property {name} holds another: give each a line or a flag")
    return name, value


def _address(url: str) -> dict[str, str]:
    try:
        parts = urlsplit(url)
        # An @ past the host, or a port that is no number, is part of an unescaped password.
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        usable = usable and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        usable = False
    if not usable:
        raise SettingsError(
            "schema_registry must look like https://USER:PASSWORD@HOST:PORT, "
            "with any special characters in the password percent-encoded"
        )
    login, _, host = parts.netloc.rpartition("@")
    user_info = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    address = {"url": f"{parts.scheme}://{host}{parts.path}"}
    return address | ({"basic.auth.user.info": user_info} if login else {})
