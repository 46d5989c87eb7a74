"""The contents of messages under `features` settings, checked one message at a time."""

from collections.abc import Mapping
from typing import Any

from stream_dedup.errors import InputError
from stream_dedup.formats.fields.markup import read_html
from stream_dedup.formats.fields.paths import FieldPath
from stream_dedup.formats.fields.scalars import as_text
from stream_dedup.formats.fields.steps import Items, sole
from stream_dedup.formats.json.documents import Columns
from stream_dedup.formats.json.large import parsed
from stream_dedup.formats.json.members import MISSING
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.features.combined import Combined

_LISTED_KINDS = {"set", "weights", "point"}


class FeatureReader:
    def __init__(self, config: Config, strip_html: bool = False) -> None:
        recipe, _ = resolve(config)
        self._paths = [FieldPath(path) for path in config.feature_fields]
        self._combined = Combined(recipe)
        self._with_html = {f.field for f in recipe.features if strip_html and f.kind == "text"}
        self._kinds = {
            path.written: {f.kind for f in recipe.features if f.field == path.written}
            for path in self._paths
        }

    def of_columns(self, columns: Columns, errors: dict[int, str]) -> list[dict[str, Any]]:
        """Adds to `errors` the rows with a bad value, and leaves their contents empty."""
        names = [path.written for path in self._paths]
        contents = [
            {name: self._tidied(name, value) for name, value in zip(names, values, strict=True)}
            for values in zip(*(path.pick(columns) for path in self._paths), strict=True)
        ]
        for row, content in enumerate(contents):
            try:
                self._combined.read(content)
            except InputError as error:
                errors.setdefault(row, str(error))
                content.clear()
        return contents

    def of_message(self, message: Mapping[str, Any]) -> dict[str, Any]:
        """Raises InputError."""
        keys = (key for path in self._paths for key in path.keys)
        columns: Columns = {key: [message.get(key, MISSING)] for key in keys}
        errors: dict[int, str] = {}
        [content] = self.of_columns(columns, errors)
        if errors:
            raise InputError(errors[0])
        return content

    def _tidied(self, name: str, value: Any) -> Any:
        if type(value) is Items:
            value = _gathered(value, self._kinds[name])
        if name in self._with_html and isinstance(value, str):
            return read_html(value).text
        return None if value is MISSING else parsed(value)


def _gathered(items: Items, kinds: set[str]) -> Any:
    """What a `*` found, as these kinds take it. A kind refuses an array that it has no use for."""
    if not kinds & _LISTED_KINDS:
        if "text" in kinds and all(isinstance(item, str) for item in items):
            return as_text(items)
        if (value := sole(items)) is not items:
            return value
    return list(map(parsed, items))
