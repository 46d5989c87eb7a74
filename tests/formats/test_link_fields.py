"""Links from outside the text, on their way to `Batch.links`."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from stream_dedup import Config, SettingsError
from stream_dedup.files.rows import RowReader
from stream_dedup.formats.fields.links import LONGEST_LINK, MOST_LINKS, bounded
from stream_dedup.formats.json.large import LARGEST_PARSED
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging
from tests.files.helpers import jsonl
from tests.formats.helpers import decode
from tests.monitor.commands import stream_dedup

A, B = "https://example.org/a", "https://example.org/b"
PAGE = f'<p>Read <a href="{B}">this</a></p>'


def batch_of(path, content, **fields):
    path.write_bytes(content)
    [rows] = RowReader(Config(), Fields(**fields), Tagging()).read([str(path)])
    return rows.batch


@pytest.mark.parametrize(
    ("value", "links"),
    [
        (f" {A} ", (A,)),
        (2**70, (str(2**70),)),
        (7.0, ("7",)),
        ([A, None, "", 7, [B, A]], (A, "7", B)),
        ([A, " " * LARGEST_PARSED, B], (A, B)),
        (None, ()),
        ([], ()),
    ],
)
def test_a_field_holds_strings_numbers_or_arrays_of_them(value, links):
    decoded = decode({"text": "x", "url": value}, {"text": "x"}, link_field=("url",))
    assert (decoded.links, decoded.errors) == ([links, ()], {})


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"url": A}, "an object; name its member, as in media.*.url"),
        ([A, {"url": " " * LARGEST_PARSED}], "an object; name its member, as in media.*.url"),
        (True, "a boolean"),
    ],
)
def test_any_other_value_makes_the_row_invalid(value, cause):
    decoded = decode({"text": "x", "m": value}, link_field=("url", "m"))
    assert decoded.errors == {0: f"field 'm': a link must be a string or a number, not {cause}"}


def test_fields_headers_and_anchors_add_up_and_the_text_stays_as_it_was():
    message, paths = {"text": PAGE, "m": [{"id": 7}, {}]}, ("m.*.id", "@header:url")
    decoded = decode(message, headers=[[("url", A.encode())]], link_field=paths, strip_html=True)
    assert (decoded.links, decoded.contents) == ([("7", A, B)], ["Read this"])


def test_anchors_are_read_only_under_strip_html_and_by_settings_that_compare_them():
    assert decode({"text": PAGE}, strip_html=True).links == [(B,)]
    assert decode({"text": PAGE}).links is None
    assert decode({"text": "<p>No link</p>"}, strip_html=True).links is None
    config = Config(features=[{"field": "text"}])
    assert decode({"text": PAGE}, strip_html=True, config=config).links is None


def test_a_link_field_that_would_go_unread_is_refused():
    with pytest.raises(SettingsError, match=r"--link-field cannot be used: .*of the kind set"):
        decode(config=Config(features=[{"field": "a"}]), link_field=("url",))


def test_links_past_the_limits_are_hashed_and_still_differ():
    many, long = [f"{A}/{n}" for n in range(1000)], A + "x" * LONGEST_LINK
    variants = [
        many,
        many[:-1],
        [*many[:-1], B],
        [long + "1"],
        [long + "2"],
        ["\ud800"],
        ["\ud801"],
    ]
    found = list(map(bounded, variants))
    assert len(set(found)) == len(variants)
    assert max(map(len, found)) == MOST_LINKS + 1
    assert all(len(link.encode()) <= LONGEST_LINK for links in found for link in links)
    assert bounded([*many[:500], *reversed(many[500:]), many[0]]) == found[0]


def test_a_files_batch_has_the_links_of_its_valid_rows(tmp_path):
    rows = [{"text": "x", "url": A}, {"text": "x", "url": {}}, {"url": A}, {"text": "x"}]
    path, fields = tmp_path / "a.jsonl", {"link_field": ("url",)}
    assert batch_of(path, jsonl(*rows), **fields).links == [(A,), ()]
    assert batch_of(path, jsonl(*rows[1:]), **fields).links is None
    assert batch_of(path, jsonl(*rows)).links is None
    assert batch_of(tmp_path / "a.csv", f"Text,URL\nx,{A}\n".encode(), **fields).links == [(A,)]


def test_a_row_without_an_id_is_named_for_its_links_too(tmp_path):
    rows = [jsonl({"text": "x", "url": url}) for url in (A, B)]
    first, second = (batch_of(tmp_path / "a.jsonl", row, link_field=("url",)) for row in rows)
    assert first.ids != second.ids


def test_a_kafka_batch_has_the_links_of_its_sound_records():
    values = [{"id": n, "text": "x", "url": url} for n, url in enumerate([A, None, B])]
    decoded, zeros = decode(*values, link_field=("url",)), np.zeros(3, np.int64)
    records, queue = SimpleNamespace(times_ms=zeros, offsets=zeros), SimpleNamespace(source=1)
    batch = InputBatch(records, [queue], zeros, {})
    messages = batch.messages(decoded, scoped_by_key=False)
    assert (messages.only([1, 2]).links, messages.only([1]).links) == ([(), (B,)], None)


def test_the_variable_takes_several_paths():
    fields = Sources({}, {"STREAM_DEDUP_LINK_FIELD": "a.*.url,b"}).section(Fields)
    assert fields.link_field == ("a.*.url", "b")


@pytest.mark.parametrize("command", ["tag", "eval", "clusters"])
def test_each_command_for_files_reads_link_fields_and_names_one_that_no_row_has(command):
    row = json.dumps({"text": "x", "cluster": 1, "url": A})
    done = stream_dedup(command, "--link-field", "url", "--link-field", "uri", input=row + "\n")
    assert "no row has the field 'uri'" in done.stderr
    assert "'url'" not in done.stderr
