"""Finds the setting that would read a file whose first document is no row."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.errors import InputError
from stream_dedup.files.json.reader import read_json
from stream_dedup.files.json.splitter import routes_of
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.fields.extract import Extractor
from stream_dedup.formats.json.documents import DocumentDecoder, parse_object
from stream_dedup.formats.json.scanning import closed, flaws
from stream_dedup.settings.config import Config
from stream_dedup.settings.feeds import FEEDS
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources

SAMPLE_SIZE = 2**19  # bytes
_DEEPEST_ROWS = 6


def hint(start: bytes, fields: Fields) -> str:
    """For the end of a cause. `start` is up to SAMPLE_SIZE of the document."""
    sample = closed(start) if len(start) == SAMPLE_SIZE else start
    try:
        path = None if flaws([sample]) else _largest_array(parse_object(sample))
    except InputError:
        return ""
    feed = next((each for each in FEEDS if each != fields.feed and _reads(each, sample)), None)
    hints = [f"--rows {quoted(path)} takes the rows from inside it"] if path else []
    hints += [f"--feed {feed} reads it, if it comes from there"] if feed else []
    return "".join(f"; {each}" for each in hints)


def _largest_array(document: dict[str, Any]) -> str | None:
    """The innermost array of objects that is most of the document."""
    sizes = Counter[tuple[str, ...]]()
    for route, array in _arrays_in(document, ()):
        sizes[route] += len(repr(array))
    most = max(sizes.values(), default=0)
    if 3 * most < len(repr(document)):
        return None
    largest = [route for route in sizes if 3 * sizes[route] > 2 * most]
    return ".".join(sorted(largest, key=len)[-1])


def _arrays_in(value: Any, route: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(value, dict) and len(route) < _DEEPEST_ROWS:
        for name, member in value.items():
            yield from _arrays_in(member, (*route, name))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield route, value
        for item in value:
            yield from _arrays_in(item, (*route, "*"))


def _reads(feed: str, sample: bytes) -> bool:
    """Whether it finds a post. A text and an id may be anybody's, unless they were wrapped."""
    fields = Sources({"feed": feed}, {}).section(Fields)
    extractor = Extractor(fields, Config())
    chunks = list(read_json([sample], routes_of(fields.rows)))
    documents = [document for chunk in chunks for document in chunk.documents]
    errors: dict[int, str] = {}
    keys = {key for path in extractor.paths for key in path.keys}
    posts = extractor.extract(DocumentDecoder(keys).decode(documents, errors), documents, errors)
    assert posts.times_ms is not None
    is_wrapped = [raw for chunk in chunks for raw in chunk.raws] != [sample.strip()]
    found = zip(posts.contents, posts.ids, posts.times_ms != NO_TIME, strict=True)
    return any(text and id and (is_wrapped or has_time) for text, id, has_time in found)
