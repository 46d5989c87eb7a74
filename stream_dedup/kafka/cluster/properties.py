"""The user's librdkafka properties, from -F, STREAM_DEDUP_X_* variables and -X."""

import re
from collections.abc import Mapping
from pathlib import Path

from stream_dedup.errors import SettingsError
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import CLIENT_PREFIX

REDACTED = "[redacted]"
_SECRET = re.compile(
    r"password|secret|passphrase|token|jaas|key\.pem|ssl_key|oauthbearer\.config|kinit\.cmd"
)
# Half of an API key. It is not sought in running text, where it may well be a common word.
_USER_NAME = "sasl.username"
# The Python client reads these itself, and wants objects that no setting can give.
_CALLBACK = re.compile(r"\w+_cb|on_\w+|logger|opaque|default\.topic\.config")

# So that a later source wins, whichever name it uses.
_ALIASES = {
    "metadata.broker.list": "bootstrap.servers",
    "sasl.mechanisms": "sasl.mechanism",
    "compression.codec": "compression.type",
}

# The values that keep the guarantees, and what another would do.
_RESERVED: dict[str, tuple[set[str], str]] = {
    "group.id": (set(), "use --group"),
    "group.instance.id": (set(), "a stopped worker would keep its task from the others"),
    "group.protocol": ({"classic"}, "failover is timed by the classic protocol's session"),
    "partition.assignment.strategy": ({"cooperative-sticky"}, "all releases must agree on it"),
    "transactional.id": (set(), "each task has its own, derived from the group"),
    "enable.auto.commit": ({"false"}, "offsets would be committed before their outputs"),
    "auto.commit.enable": ({"false"}, "offsets would be committed before their outputs"),
    "enable.auto.offset.store": ({"false"}, "offsets would be committed before their outputs"),
    "enable.partition.eof": ({"true"}, "the end of a partition would go unnoticed"),
    "isolation.level": ({"read_committed"}, "aborted records would be read"),
    "acks": ({"all", "-1"}, "a broker's failure would lose outputs"),
    "request.required.acks": ({"all", "-1"}, "a broker's failure would lose outputs"),
    "enable.idempotence": ({"true"}, "a retry would repeat or reorder outputs"),
    "delivery.report.only.error": (set(), "the changelog's offsets would go unreported"),
    "allow.auto.create.topics": ({"false"}, "topics would be made with the wrong settings"),
    "test.mock.num.brokers": ({"0"}, "outputs would go to a broker inside this process"),
}


def user_properties(settings: KafkaSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """As `given_properties`, and the brokers must be among them."""
    properties = given_properties(settings, environment)
    if not properties.get("bootstrap.servers"):
        raise SettingsError("give the brokers with -b HOST:PORT")
    return properties


def given_properties(settings: KafkaSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """Later sources win. Raises SettingsError for a property that would break a guarantee."""
    pairs = _from_file(Path(settings.client_file)) if settings.client_file else []
    pairs += [
        (variable.removeprefix(CLIENT_PREFIX).lower().replace("_", "."), value)
        for variable, value in environment.items()
        if variable.startswith(CLIENT_PREFIX) and value
    ]
    pairs += [_pair(text, "an -X") for text in settings.client]
    pairs += [("bootstrap.servers", settings.brokers)] if settings.brokers else []
    properties = {_ALIASES.get(name, name): value for name, value in pairs}

    if "@" in properties.get("bootstrap.servers", ""):
        raise SettingsError("a broker's address takes no login: set sasl.username, sasl.password")
    for name, value in properties.items():
        if _CALLBACK.fullmatch(name):
            raise SettingsError(f"{name} is refused: only a program can set it")
        allowed, harm = _RESERVED.get(name.removeprefix("topic."), ({value.lower()}, ""))
        is_optional = name == "enable.idempotence" and not settings.transactional
        if value.lower() not in allowed and not is_optional:
            raise SettingsError(f"{name}={value} is refused: {harm}")
    return properties


def redacted(properties: Mapping[str, str]) -> dict[str, str]:
    """Have librdkafka accept the names first: a misspelt one may hold a secret."""
    return {
        name: REDACTED if _SECRET.search(name) or name == _USER_NAME else value
        for name, value in properties.items()
    }


def without_secrets(text: str, properties: Mapping[str, str]) -> str:
    for name, value in properties.items():
        if value and _SECRET.search(name):
            text = text.replace(value, REDACTED)
    return text


def _from_file(path: Path) -> list[tuple[str, str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise SettingsError(f"cannot read {path}: {cause}") from None
    return [
        _pair(line, f"line {number} of {path}")
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]


def _pair(text: str, place: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not re.fullmatch(r"[\w.]+", name.strip()):
        raise SettingsError(f"{place} is not of the form key=value")  # unquoted: may be a secret
    return name.strip(), value.strip()
