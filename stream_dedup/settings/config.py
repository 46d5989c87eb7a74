"""The public `Config`: what counts as a copy, and what the index may use."""

import os
from typing import Annotated, Any, Literal

from msgspec.structs import force_setattr

from stream_dedup.errors import SettingsError
from stream_dedup.settings.criteria import Criteria
from stream_dedup.settings.features import read_features
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.sampling import check_whole
from stream_dedup.settings.section import Purpose, about
from stream_dedup.settings.units import duration_ms, size_bytes

SMALLEST_MEMORY = 256 * 10**6
SMALLEST_STATE = 10**6
_MOST_MIN_WORDS = 10_000
_NEED_TEXT = ("stories", "keep_copies")


class Config(Criteria, frozen=True, kw_only=True):
    """How messages are matched. A setting left at None takes the preset's value.

    Raises SettingsError, naming the cause, if the settings cannot work.
    """

    count: Annotated[
        bool, about(Purpose.POLICY, "Give each duplicate its copy number, from 1.")
    ] = False
    allow: Annotated[
        int, about(Purpose.POLICY, "Let an original and its first N - 1 copies pass.", "N")
    ] = 1
    min_words: Annotated[
        int, about(Purpose.POLICY, "A text with fewer words always passes, and is not stored.", "N")
    ] = 0
    known: Annotated[
        tuple[str, ...],
        about(Purpose.POLICY, "A file of texts that always match. Repeatable.", "FILE"),
    ] = ()
    keep_copies: Annotated[
        bool,
        about(
            Purpose.STORIES,
            "Keep each duplicate too, so that it can be looked up, released and listed in its "
            "group.",
        ),
    ] = False
    prefer: Annotated[
        tuple[str, ...],
        about(
            Purpose.STORIES,
            "A value of --author-field that leads its group. Repeat it, the best first.",
            "VALUE",
        ),
    ] = ()
    store: Annotated[
        Literal["text", "hashes"],
        about(
            Purpose.INDEX,
            "What the index keeps of an original. Only text can be hashed again or exported.",
        ),
    ] = "text"
    memory: Annotated[
        str | int,
        about(
            Purpose.INDEX,
            "The process's budget for tables, filters, caches and buffers. At least 256MB.",
            "SIZE",
        ),
    ] = "1GB"
    max_state_size: Annotated[
        str | int | None,
        about(
            Purpose.INDEX,
            "Drop the oldest originals early, so that all the tasks of a group together stay "
            "under this size. At least 1MB.",
            "SIZE",
        ),
    ] = None

    def __post_init__(self) -> None:
        self._check_choices()
        for name in ("distinct_numbers", "ignore_changes", "match_links", "count", *_NEED_TEXT):
            if not isinstance(value := getattr(self, name), bool):
                raise SettingsError(f"{name} must be true or false, not {value!r}")
        force_setattr(self, "features", read_features(self.features))
        force_setattr(self, "mask", _strings("mask", self.mask))
        force_setattr(self, "prefer", _strings("prefer", self.prefer))
        force_setattr(self, "known", _paths("known", self.known))
        force_setattr(self, "scope", _read_scope(_strings("scope", self.scope)))
        resolve(self)
        check_whole("allow", self.allow, 1, 2**62)
        check_whole("min_words", self.min_words, 0, _MOST_MIN_WORDS)
        if self.min_words and self.features:
            raise SettingsError("min_words counts the words of one text, and features have none")
        for name in (name for name in _NEED_TEXT if getattr(self, name) and not self.keeps_text):
            cause = "features are none" if self.features else "store is hashes"
            raise SettingsError(f"{name} needs the stored text, and {cause}")
        if self.prefer and not self.has_members:
            raise SettingsError("prefer chooses the lead of a group: add stories or keep_copies")
        if self.memory_bytes < SMALLEST_MEMORY:
            raise SettingsError(f"memory must be at least 256MB, not {self.memory!r}")
        if (self.max_state_bytes or SMALLEST_STATE) < SMALLEST_STATE:
            raise SettingsError(f"max_state_size must be at least 1MB, not {self.max_state_size!r}")
        duration_ms("window", self.window)

    @property
    def has_members(self) -> bool:
        """Whether a group's summary names its members and its lead."""
        return self.stories or self.keep_copies

    @property
    def keeps_text(self) -> bool:
        """Features are no text."""
        return self.store == "text" and not self.features

    @property
    def memory_bytes(self) -> int:
        return size_bytes("memory", self.memory)

    @property
    def index_memory_bytes(self) -> int:
        """Under stories or kept copies, the batches under way take more."""
        return self.memory_bytes - self.memory_bytes // 32 * (self.stories + self.keep_copies)

    @property
    def max_state_bytes(self) -> int | None:
        limit = self.max_state_size
        return None if limit is None else size_bytes("max_state_size", limit)


def _strings(name: str, given: object) -> tuple[str, ...]:
    values = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(value, str) for value in values):
        raise SettingsError(f"{name} must be a string or a list of strings, not {given!r}")
    try:
        return tuple(str(value).encode().decode() for value in values)
    except UnicodeEncodeError:
        raise SettingsError(f"{name} is not valid UTF-8") from None


def _paths(name: str, given: object) -> tuple[str, ...]:
    values: Any = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(value, str | os.PathLike) for value in values):
        raise SettingsError(f"{name} must be a file's path or a list of paths, not {given!r}")
    return tuple(map(os.fsdecode, values))


def _read_scope(given: tuple[str, ...]) -> str | tuple[str, ...]:
    """The key goes last, since its bytes may hold the separator of a scope's parts."""
    scopes = sorted(dict.fromkeys(given or ["global"]), key=lambda each: each == "key")
    for each in scopes:
        if each not in ("global", "key") and not (each.startswith("field:") and each != "field:"):
            raise SettingsError(f"scope must be global, key or field:NAME, not {each!r}")
    if len(scopes) > 1 and "global" in scopes:
        raise SettingsError("the scope global compares all messages, so no other can go with it")
    return scopes[0] if len(scopes) == 1 else tuple(scopes)
