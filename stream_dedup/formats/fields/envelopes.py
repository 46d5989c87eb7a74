"""Opens the envelopes around a message's fields, such as a `payload` or a boost's `reblog`."""

from collections.abc import Sequence
from typing import Any

from stream_dedup.formats.causes import quoted
from stream_dedup.formats.fields.paths import FieldPath, has_any, is_record_part
from stream_dedup.formats.fields.steps import is_object
from stream_dedup.formats.json.documents import Columns, DocumentDecoder
from stream_dedup.formats.json.members import MISSING
from stream_dedup.formats.json.splicing import MEMBER


class Envelopes:
    """What a message says is in the innermost one. Who sent it, and when, is on the outermost."""

    def __init__(self, paths: Sequence[str], content: Sequence[FieldPath]) -> None:
        self.paths = list(map(FieldPath, paths))
        self.names = {key for path in self.paths for key in path.keys}
        self._content_keys = {key for path in content for key in path.keys} - self.names
        self._decoder: DocumentDecoder | None = None

    def open(self, columns: Columns, errors: dict[int, str]) -> Columns:
        """Fills the gaps of `columns` from inside. Returns others, in which the inside prevails."""
        if not self.paths:
            return columns
        inside, keys = dict(columns), {k for k in columns if k != MEMBER and not is_record_part(k)}
        for path in self.paths:
            if has_any(envelopes := self._envelopes(path, inside)):
                # So that `after.id` also names a deleted row, which has only its `before`.
                name = path.keys[0]
                pairs = zip(columns[name], envelopes, strict=True)
                columns[name] = [envelope if own is None else own for own, envelope in pairs]
                contents = self._contents(envelopes, keys, path, errors)
                for key in keys.intersection(set().union(*contents)):
                    found = [members.get(key, MISSING) for members in contents]
                    columns[key] = _preferring(columns[key], found)
                    inside[key] = _preferring(found, inside[key])
                if path.optional and "id" in keys:  # a CloudEvent has an id of its own
                    columns["id"] = inside["id"]
        return inside

    def _envelopes(self, path: FieldPath, inside: Columns) -> Sequence[Any]:
        envelopes = path.pick_one(inside)
        # Beside the text, a member of that name is a column like any other.
        for key in self._content_keys if path.optional and has_any(envelopes) else ():
            if has_any(inside[key]):
                pairs = zip(inside[key], envelopes, strict=True)
                envelopes = [each if text is MISSING else MISSING for text, each in pairs]
        return envelopes

    def _contents(
        self, envelopes: Sequence[Any], keys: set[str], path: FieldPath, errors: dict[int, str]
    ) -> list[dict[str, Any]]:
        contents = [each if type(each) is dict else _members(each, keys) for each in envelopes]
        # Mastodon's WebSocket and Debezium's MongoDB connector write an object into a string.
        rows = [row for row, each in enumerate(envelopes) if type(each) is str and each[:1] == "{"]
        if rows:
            self._decoder = self._decoder or DocumentDecoder(keys)
            documents = [envelopes[row].encode(errors="surrogatepass") for row in rows]
            causes: dict[int, str] = {}
            found = self._decoder.decode(documents, causes)
            found = {key: column for key, column in found.items() if has_any(column)}
            for n, row in enumerate(rows):
                contents[row] = {key: column[n] for key, column in found.items()}
            for n, cause in causes.items():
                errors.setdefault(rows[n], f"field {quoted(path.written)}: {cause}")
        return contents


def _members(envelope: Any, keys: set[str]) -> dict[str, Any]:
    return envelope.pick(keys) if is_object(envelope) else {}


def _preferring(first: Sequence[Any], second: Sequence[Any]) -> Sequence[Any]:
    return [b if a is MISSING else a for a, b in zip(first, second, strict=True)]
