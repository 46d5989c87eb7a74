"""The HTTP endpoint and the log."""

from typing import Annotated

from stream_dedup.settings.section import Section, about


class Monitoring(Section, frozen=True, kw_only=True):
    http: Annotated[
        str | None, about("Serve metrics, health checks and the live page here.", "HOST:PORT")
    ] = None
