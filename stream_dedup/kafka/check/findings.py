"""What a preflight check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warning", "failed"]  # failed: `run` would stop
    subject: str
    detail: str
