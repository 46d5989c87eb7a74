"""Reads files that stand beside a stream, such as an export of it, under the stream's settings."""

import os
import stat
from collections.abc import Sequence

from msgspec.structs import replace

from stream_dedup.errors import SettingsError
from stream_dedup.formats.causes import printable
from stream_dedup.formats.fields.paths import FieldPath
from stream_dedup.settings.fields import Fields


def require_files(flag: str, paths: Sequence[str]) -> None:
    """A pipe would give a part of its rows, or none, when it is read a second time."""
    for path in paths:
        try:
            is_file = stat.S_ISREG(os.stat(path).st_mode)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise SettingsError(f"{flag}: cannot read {printable(path)}: {cause}") from None
        if not is_file or path == "-":
            raise SettingsError(f"{flag}: {printable(path)} is not a regular file")


def in_files(path: str | None) -> str | None:
    """None for a path that only a Kafka record has."""
    return None if path is None or FieldPath(path).needs_kafka else path


def file_fields(fields: Fields, *, has_features: bool) -> Fields:
    """A row without the stream's text or id field may have `text` or `id`, as a plain line has."""
    first, *others = list(filter(in_files, fields.text_field)) or ["text"]
    return replace(
        fields,
        feed=None,  # its settings stay, but a file need not have fields
        text_field=fields.text_field if has_features else (or_else(first, "text"), *others),
        id_field=or_else(in_files(fields.id_field) or "id", "id"),
        time_field=in_files(fields.time_field),
        link_field=tuple(filter(in_files, fields.link_field)),
        author_field=None,
        watch=(),
        pass_=tuple(rule for rule in fields.pass_ if in_files(rule.partition("=")[0])),
        value_format="auto",
        schema_registry=None,
    )


def or_else(path: str, usual: str) -> str:
    parsed = FieldPath(path)
    return "|".join(dict.fromkeys([*parsed.choices, usual])) + "?" * parsed.optional
