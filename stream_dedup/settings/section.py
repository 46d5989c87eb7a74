"""The base of every group of settings."""

from enum import StrEnum
from typing import Any, Literal, get_args, get_origin

import msgspec

from stream_dedup.errors import SettingsError


class Purpose(StrEnum):
    """The headings of `--help` and of the reference page, in their order."""

    USUAL = "Usual settings"
    INPUT = "Reading messages"
    MATCHING = "What counts as a copy"
    POLICY = "Counting copies and letting them through"
    STORIES = "Stories and review"
    OUTPUT = "Output"
    KAFKA = "Kafka"
    INDEX = "The index"
    SCALING = "Several workers"
    MONITORING = "Monitoring and the API"
    HASHING = "Hashing"
    EVENTS = "The events of a feed"


def about(
    purpose: Purpose,
    description: str,
    metavar: str | None = None,
    *,
    short: str = "",
    file_only: bool = False,
    separator: str = ",",
) -> Any:
    """Describes a setting once, for its flag, its `--help` line and the reference page.

    `separator` is a pattern for what parts the values of a list in its variable.
    """
    extra = {"metavar": metavar, "short": short, "file_only": file_only, "separator": separator}
    return msgspec.Meta(description=description, extra=extra | {"purpose": purpose})


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A field's name is its key in the file and, with other spelling, its flag and variable."""

    def _check_choices(self) -> None:
        """msgspec checks types when it decodes, but not when Python code calls the class."""
        for field in msgspec.structs.fields(self):
            choices, value = choices_of(field.type), getattr(self, field.name)
            if choices and value != field.default and value not in choices:
                raise SettingsError(
                    f"{field.name} must be one of {', '.join(choices)}, not {value!r}"
                )


def settings_of(section: type[Section]) -> dict[str, Any]:
    """Each setting's `Annotated[type, about(...)]`, inherited ones first."""
    # Not msgspec.structs.fields, which is slow enough to show in a command's start-up.
    bases = (base for base in reversed(section.__mro__) if issubclass(base, Section))
    return {name: kind for base in bases for name, kind in base.__annotations__.items()}


def key_of(name: str) -> str:
    """As users write it. A field whose name is a keyword of Python has an underscore after it."""
    return name.removesuffix("_")


def choices_of(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for inner in get_args(annotation) for choice in choices_of(inner))
