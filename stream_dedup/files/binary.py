"""Hands Parquet and CAR files to their readers, whose libraries are extras."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import Chunk
from stream_dedup.files.compression import plain_name
from stream_dedup.files.source import Source
from stream_dedup.formats.causes import needs_extra


def read_binary(
    source: Source, name: str, input_format: str, memory_bytes: int, texts: Collection[str] = ()
) -> Iterator[Chunk] | None:
    """None if the file is text. `texts` are the fields that must hold text."""
    # One that is empty or has lost its start must not pass as lines.
    is_named = input_format == "auto" and PurePath(plain_name(name)).suffix == ".parquet"
    if source.binary == "parquet" or input_format == "parquet" or is_named:
        try:
            from stream_dedup.files.parquet.reader import read_parquet
        except ImportError:
            raise InputError(needs_extra("Parquet", "parquet")) from None
        return read_parquet(source, memory_bytes, texts)
    if source.binary == "car":
        try:
            from stream_dedup.files.car import read_car
        except ImportError:
            raise InputError(needs_extra("a CAR file", "bluesky")) from None
        return read_car(source, memory_bytes)
    return None
