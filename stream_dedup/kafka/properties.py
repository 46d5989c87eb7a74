"""The user's librdkafka properties, from -F, STREAM_DEDUP_X_* variables and -X."""

import re
from collections.abc import Mapping
from pathlib import Path

from stream_dedup.errors import SettingsError
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import CLIENT_PREFIX

REDACTED = "[redacted]"
_SECRET = re.compile(r"password|secret|passphrase|token|jaas|key\.pem|ssl_key|oauthbearer\.config")

# The values that keep the guarantees, and what another would do.
_RESERVED: dict[str, tuple[set[str], str]] = {
    "group.id": (set(), "use --group"),
    "group.instance.id": (set(), "a stopped worker would keep its task from the others"),
    "group.protocol": ({"classic"}, "failover is timed by the classic protocol's session"),
    "partition.assignment.strategy": ({"cooperative-sticky"}, "tasks would move needlessly"),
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
}


def user_properties(settings: KafkaSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """Later sources win. Raises SettingsError for a property that would break a guarantee."""
    properties = _from_file(Path(settings.client_file)) if settings.client_file else {}
    for variable, value in environment.items():
        if variable.startswith(CLIENT_PREFIX):
            properties[variable.removeprefix(CLIENT_PREFIX).lower().replace("_", ".")] = value
    properties |= dict(_pair(text, "an -X") for text in settings.client)
    if "metadata.broker.list" in properties:
        properties["bootstrap.servers"] = properties.pop("metadata.broker.list")
    if settings.brokers:
        properties["bootstrap.servers"] = settings.brokers
    if not properties.get("bootstrap.servers"):
        raise SettingsError("give the brokers with -b HOST:PORT")

    for name, value in properties.items():
        allowed, harm = _RESERVED.get(name.removeprefix("topic."), ({value.lower()}, ""))
        is_optional = name == "enable.idempotence" and not settings.transactional
        if value.lower() not in allowed and not is_optional:
            raise SettingsError(f"{name}={value} is refused: {harm}")
    return properties


def redacted(properties: Mapping[str, str]) -> dict[str, str]:
    return {name: REDACTED if _SECRET.search(name) else value for name, value in properties.items()}


def without_secrets(text: str, properties: Mapping[str, str]) -> str:
    for name, value in properties.items():
        if value and _SECRET.search(name):
            text = text.replace(value, REDACTED)
    return text


def _from_file(path: Path) -> dict[str, str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise SettingsError(f"cannot read {path}: {cause}") from None
    return dict(
        _pair(line, f"line {number} of {path}")
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.lstrip().startswith("#")
    )


def _pair(text: str, place: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not re.fullmatch(r"[\w.]+", name.strip()):
        raise SettingsError(f"{place} is not of the form key=value")  # unquoted: may be a secret
    return name.strip(), value.strip()
