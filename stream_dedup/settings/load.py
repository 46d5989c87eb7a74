"""Combines flags, STREAM_DEDUP_* variables, a TOML file and a feed, in order of precedence."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from stream_dedup.errors import SettingsError
from stream_dedup.settings.config import Config
from stream_dedup.settings.feeds import FEEDS, Feed, feed_file
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output
from stream_dedup.settings.section import Section, key_of, settings_of
from stream_dedup.settings.tagging import Tagging

S = TypeVar("S", bound=Section)

SECTIONS: tuple[type[Section], ...] = (Config, Fields, Output, Tagging, KafkaSettings, Monitoring)
PREFIX = "STREAM_DEDUP_"
CLIENT_PREFIX = PREFIX + "X_"  # librdkafka properties, read by the Kafka clients
# Kubernetes sets these for every Service whose name starts with stream-dedup.
_SERVICE_LINK = re.compile(r"(\w+_)?(SERVICE_HOST|SERVICE_PORT\w*|PORT(_\d+_\w+)?)")


class Sources:
    """The values that the user gave. One file can serve every command."""

    def __init__(self, flags: Mapping[str, Any], environment: Mapping[str, str]) -> None:
        path = flags.get("config") or environment.get(PREFIX + "CONFIG")
        given = {key_of(name): value for name, value in flags.items() if value not in (None, ())}
        self._values = (_from_file(Path(path)) if path else {}) | _from_variables(environment)
        self._values |= given
        if (feed := self._values.get("feed")) in FEEDS:
            self._values = _over_feed(self._values, _from_file(feed_file(feed)))

    def section(self, kind: type[S]) -> S:
        values = {
            name: _convert(key, self._values[key], annotation)
            for name, annotation in settings_of(kind).items()
            if (key := key_of(name)) in self._values
        }
        return kind(**values)


def under_feed(fields: Fields, config: Config, feed: Feed) -> Fields:
    """For a file that shows its source. The settings that are not the defaults stay."""
    own = {name: getattr(fields, name) for name in settings_of(Fields)}
    flags = {name: value for name, value in own.items() if value != getattr(Fields(), name)}
    flags |= {name: getattr(config, name) for name in ("features", "preset", "match_links")}
    return Sources(flags | {"feed": feed}, {}).section(Fields)


def _over_feed(values: dict[str, Any], feed: dict[str, Any]) -> dict[str, Any]:
    if values.get("features"):  # they name all that is compared
        feed = {key: feed[key] for key in feed.keys() - {"text_field", "link_field"}}
    matches_links = _convert(
        "match_links", values.get("match_links", False), _known()["match_links"]
    )
    if values.get("preset") == "spam":  # a wave rotates its links, and what describes them
        unread = {"watch"} if matches_links else {"watch", "link_field"}
        feed = {key: feed[key] for key in feed.keys() - unread}
    # An empty flag, as in --link-field '', takes the feed's setting away.
    dropped = {key for key in feed if values.get(key) in ("", ("",))}
    return {key: value for key, value in (feed | values).items() if key not in dropped}


def is_list(annotation: Any) -> bool:
    """Whether a setting, given as `Annotated[type, about(...)]`, takes several values."""
    kind = get_args(annotation)[0]
    return any(get_origin(each) is tuple for each in (kind, *get_args(kind)))


def _convert(name: str, value: Any, annotation: Any) -> Any:
    kind = get_args(annotation)[0]
    if str in get_args(kind) and isinstance(value, str):
        return (value,) if is_list(annotation) else value
    if name == "window":  # msgspec cannot decode its union of str and timedelta
        return str(value)
    if name == "features":  # Config reads them, and names the one that is wrong
        return value
    if float in get_args(kind) and isinstance(value, str) and value.startswith("."):
        value = "0" + value  # msgspec reads numbers as JSON writes them
    if kind is bool and isinstance(value, str):
        value = {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(f"{name}: {error}") from None


def _known() -> dict[str, Any]:
    return {key_of(name): kind for each in SECTIONS for name, kind in settings_of(each).items()}


def _from_file(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    values = {key.replace("-", "_"): value for key, value in document.items()}
    for name in sorted(values.keys() - _known().keys()):
        raise SettingsError(f"unknown setting {name!r} in {path}{_hint(name)}")
    return values


def _from_variables(environment: Mapping[str, str]) -> dict[str, Any]:
    known, values = _known(), dict[str, Any]()
    for variable, value in environment.items():
        name = variable.removeprefix(PREFIX).lower()
        if not variable.startswith(PREFIX) or variable.startswith(CLIENT_PREFIX) or not value:
            continue
        if name in known and is_list(known[name]):
            separator = get_args(known[name])[1].extra["separator"]
            values[name] = re.split(separator, value.strip("\r\n"))  # as a block of YAML ends
        elif name in known:
            values[name] = value
        elif name != "config" and not _SERVICE_LINK.fullmatch(name.upper()):
            raise SettingsError(f"unknown variable {variable}{_hint(name)}")
    return values


def _hint(name: str) -> str:
    close = difflib.get_close_matches(name, _known(), n=1)
    return f"; did you mean {close[0]}?" if close else ""
