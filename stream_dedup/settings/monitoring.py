"""The HTTP endpoint and the log."""

import re
from typing import Annotated, Literal

from msgspec.structs import force_setattr

from stream_dedup.errors import SettingsError
from stream_dedup.settings.section import Purpose, Section, about

MOST_CONNECTIONS = 64  # the most descriptors that the HTTP server holds, its own included

_TOKEN = re.compile(r"[!-~]{16,1024}")
_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(?:(?:\[([\w:.%]+)\]|([\w.-]*)):)?(\d{1,5})", re.ASCII)


class Monitoring(Section, frozen=True, kw_only=True):
    http: Annotated[
        str | int | None,
        about(
            Purpose.USUAL,
            "Serve metrics, health checks and the live page. The host is 127.0.0.1 unless you "
            "give one, and port 0 takes any free one.",
            "[HOST:]PORT",
        ),
    ] = None
    # A secret: never print it.
    api_token: Annotated[
        str | None,
        about(
            Purpose.MONITORING,
            "Serve the routes under /v1 to those who send this token, of 16 to 1,024 ASCII "
            "characters. Needs --http.",
            "TOKEN",
        ),
    ] = None
    show_text: Annotated[
        bool,
        about(
            Purpose.MONITORING,
            "Show message text on the live page, to anyone who can reach it, and in the API.",
        ),
    ] = False
    metric_label: Annotated[
        str | None,
        about(
            Purpose.MONITORING,
            "Also count verdicts by this field, for up to 100 values. Needs --http.",
            "PATH",
        ),
    ] = None
    log_format: Annotated[
        Literal["plain", "json"],
        about(Purpose.MONITORING, "How the log on standard error is written."),
    ] = "plain"

    def __post_init__(self) -> None:
        self._check_choices()
        if self.http is not None:
            _host_and_port(self.http)
        if self.api_token is not None:
            force_setattr(self, "api_token", _checked_token(self.api_token))

    @property
    def address(self) -> tuple[str, int] | None:
        """Port 0 stands for any free one."""
        return None if self.http is None else _host_and_port(self.http)


def _checked_token(given: str) -> str:
    token = given.strip()  # one that comes from a file usually ends with a line break
    if not _TOKEN.fullmatch(token):
        raise SettingsError(
            "api_token must have 16 to 1,024 ASCII characters, and no spaces. "
            "Make one with: openssl rand -hex 24"
        )
    return token


def _host_and_port(written: str | int) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(str(written))
    if not match or int(match[3]) > 65535:
        raise SettingsError(
            "http must be a port up to 65535, after an optional host, such as 9464, "
            f"0.0.0.0:9464 or [::1]:9464, not {written!r}"
        )
    return match[1] or match[2] or _LOOPBACK, int(match[3])
