"""Reads the files of `--known`."""

import logging
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from stream_dedup.engine.known import KnownList
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.files.beside import file_fields, require_files
from stream_dedup.files.rows import RowReader, Rows
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.tagging import Tagging
from stream_dedup.sketch.recipe import RECIPE_VERSION

log = logging.getLogger(__name__)

_MEMORY_SHARE = 8
_MOST_ROWS = 10**7  # a table holds no more than 2**24


def read_known(config: Config, fields: Fields, version: int = RECIPE_VERSION) -> KnownList | None:
    """None without any file. Raises SettingsError rather than leave a row out."""
    if not config.known:
        return None
    require_files("known", config.known)
    fields = file_fields(fields, has_features=bool(config.features))
    fields, warn = replace(fields, time_field=None, pass_=()), partial(log.warning, "known: %s")
    # A line of spam may well look like a header.
    reader = RowReader(
        replace(config, scope="global"), fields, Tagging(), (), warn, guesses_tables=False
    )
    known = KnownList(*resolve(config, version))
    try:
        for path in config.known:
            _extend(known, reader.read([path]), config.memory_bytes)
    except InputError as error:
        raise SettingsError(f"known: {error}") from None
    return known


def _extend(known: KnownList, file: Iterator[Rows], memory_bytes: int) -> None:
    before, rows = known.rows, None
    for rows in file:
        if rows.chunk.errors:
            raise InputError(rows.problem(min(rows.chunk.errors)))
        known.extend(rows.batch)
        if known.size * _MEMORY_SHARE > memory_bytes or known.rows > _MOST_ROWS:
            raise InputError(
                f"at {known.rows:,} rows the list outgrows an eighth of --memory, or "
                f"{_MOST_ROWS:,} rows. Raise --memory, or shorten the list"
            )
    if rows and known.rows == before and any(map(bytes.strip, rows.chunk.raws)):
        raise InputError(f"{rows.file}: no row has anything to compare in the stream's fields")
