"""The public `Config`: what counts as a copy, and what the index may use."""

from typing import Annotated

from msgspec.structs import force_setattr

from stream_dedup.errors import SettingsError
from stream_dedup.settings.criteria import Criteria
from stream_dedup.settings.features import read_features
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.section import about
from stream_dedup.settings.units import duration_ms, size_bytes

SMALLEST_MEMORY = 256 * 10**6
SMALLEST_STATE = 10**6


class Config(Criteria, frozen=True, kw_only=True):
    """How messages are matched. A setting left at None takes the preset's value.

    Raises SettingsError, naming the cause, if the settings cannot work.
    """

    memory: Annotated[
        str | int, about("The process's budget for tables, filters, caches and buffers.", "SIZE")
    ] = "1GB"
    max_state_size: Annotated[
        str | int | None, about("Drop the oldest originals early to stay under this size.", "SIZE")
    ] = None

    def __post_init__(self) -> None:
        self._check_choices()
        for name in ("distinct_numbers", "ignore_changes", "match_links"):
            if not isinstance(value := getattr(self, name), bool):
                raise SettingsError(f"{name} must be true or false, not {value!r}")
        force_setattr(self, "features", read_features(self.features))
        resolve(self)
        if self.scope not in ("global", "key") and not self.scope_field:
            raise SettingsError(f"scope must be global, key or field:NAME, not {self.scope!r}")
        if self.memory_bytes < SMALLEST_MEMORY:
            raise SettingsError(f"memory must be at least 256MB, not {self.memory!r}")
        if (self.max_state_bytes or SMALLEST_STATE) < SMALLEST_STATE:
            raise SettingsError(f"max_state_size must be at least 1MB, not {self.max_state_size!r}")
        duration_ms("window", self.window)

    @property
    def memory_bytes(self) -> int:
        return size_bytes("memory", self.memory)

    @property
    def max_state_bytes(self) -> int | None:
        limit = self.max_state_size
        return None if limit is None else size_bytes("max_state_size", limit)
