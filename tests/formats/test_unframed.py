import io

import fastavro
import pytest

from stream_dedup.demo.feed import posts
from stream_dedup.formats.json.scanning import is_utf8
from tests.formats.helpers import decode, record
from tests.formats.protos import Note, Post

STORY = "The harbour bridge stays closed until Monday while engineers inspect its cables. " * 4
TEXTS = [STORY[:length] for length in range(2, 300)]
UUID = "0b9e3f6c-51d2-4a7e-9c1b-7f3a2d8e4c60"


def avro(*values):
    kinds = {str: "string", int: "long", bool: "boolean", type(None): ["null", "string"]}
    fields = {f"f{number}": value for number, value in enumerate(values)}
    schema = record("Row", **{name: kinds[type(value)] for name, value in fields.items()})
    fastavro.schemaless_writer(written := io.BytesIO(), schema, fields)
    return written.getvalue()


SHAPES = {
    "protobuf string": lambda text: Post(full_text=text.lower()).SerializeToString(),
    "protobuf string, id": lambda text: Post(full_text=text, id=42).SerializeToString(),
    "protobuf id, string": lambda text: Note(id=42, full_text=text).SerializeToString(),
    "protobuf later field": lambda text: Post(place={"city": text}, id=1).SerializeToString(),
    "avro id, string": lambda text: avro(7, text.lower()),
    "avro uuid, string": lambda text: avro(UUID, text.lower()),
    "avro long id, string": lambda text: avro("1539202764000123456", text.lower()),
    "avro name, string": lambda text: avro("alice", text.lower()),
    "avro short id, string": lambda text: avro("post-1", text.lower()),
    "avro digest, string": lambda text: avro(UUID.replace("-", ""), text.lower()),
    "avro string, null": lambda text: avro(text.lower(), None),
    "avro id, string, flag": lambda text: avro(42, text.lower(), True),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_value_without_a_schema_id_is_refused_as_binary(shape):
    values = list(map(SHAPES[shape], TEXTS))
    assert sum(map(is_utf8, values)) > 50
    errors = decode(*values).errors
    assert [v for row, v in enumerate(values) if "looks binary" not in errors.get(row, "")] == []


def test_a_lone_avro_string_is_refused_where_its_length_shows():
    values = [avro(*before, "The " + "x" * 32) for before in ([], [42])]
    assert values[0].startswith(b"HThe")
    assert list(decode(*values).errors) == [0, 1]


@pytest.mark.parametrize("fields", [{}, {"value_format": "json"}, {"text_field": ("body",)}])
@pytest.mark.parametrize("start", [b"\n{", b"\x08\1\x12{", b"{\2"])
def test_the_cause_is_the_same_where_json_was_expected(fields, start):
    value = start + (b"a" if start == b"{\2" else b"a" * 123)
    assert "looks binary" in decode(value, **fields).errors[0]


def test_text_can_be_forced_and_the_cause_says_so_only_where_that_helps():
    value = avro(7, "hello")
    assert "--value-format text" in decode(value).errors[0]
    assert decode(value, value_format="text").contents == [value.decode()]
    assert "--value-format" not in decode(avro(7, STORY)).errors[0]


def test_text_with_control_characters_or_a_length_that_fits_is_text():
    texts = [
        "The quick brown fox jumps over the lazy dog",
        "FBI releases photos of two suspects",
        "RT " + "a" * 83,
        "@TMobile my service has been down since noon",
        "\n\nChapter one\n",
        "\nhello",
        "\fPage 2\v\r\n",
        "\tat com.example.Main.run(Main.java:42)",
        "\x1b[31mERROR\x1b[0m\tdisk full",
        "Miles de familias sin hogar, aún a\bsí protegen a sus animales",
        "connection closed by peer\0",
        "8=FIX.4.2\x019=65\x0135=A\x0149=SERVER\x0156=CLIENT\x01",
        *(post.text for post, _ in zip(posts(1), range(2000), strict=False)),
    ]
    decoded = decode(*(text.encode() for text in texts))
    assert (decoded.errors, decoded.contents) == ({}, texts)
