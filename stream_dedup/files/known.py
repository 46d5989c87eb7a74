"""Reads the files of `--known`."""

from msgspec.structs import replace

from stream_dedup.engine.known import KnownList
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.files.beside import file_fields, require_files
from stream_dedup.files.rows import RowReader
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.tagging import Tagging

_MEMORY_SHARE = 8
_MOST_ROWS = 10**7  # a table holds no more than 2**24


def read_known(config: Config, fields: Fields) -> KnownList | None:
    """None without any file. Raises SettingsError rather than leave a row out."""
    if not config.known:
        return None
    require_files("known", config.known)
    fields = file_fields(fields, has_features=bool(config.features))
    reader = RowReader(
        replace(config, scope="global"), replace(fields, time_field=None, pass_=()), Tagging()
    )
    known = KnownList(*resolve(config))
    try:
        for rows in reader.read(config.known):
            for row, cause in sorted(rows.chunk.errors.items()):
                raise InputError(f"{rows.file}: line {rows.chunk.lines[row]}: {cause}")
            known.extend(rows.batch)
            if known.size * _MEMORY_SHARE > config.memory_bytes or known.rows > _MOST_ROWS:
                raise InputError(
                    f"at {known.rows:,} rows the list outgrows an eighth of --memory, or "
                    f"{_MOST_ROWS:,} rows. Raise --memory, or shorten the list"
                )
    except InputError as error:
        raise SettingsError(f"known: {error}") from None
    return known
