import pytest

from tests.formats.helpers import decode
from tests.formats.protos import Note, Post

BINARY = [
    b"\x0e\x0ahello",  # Avro's 7 and "hello"
    Note(id=42, full_text="hello").SerializeToString(),
    Post(full_text="hello").SerializeToString(),  # its tag is a line feed
    b"\1too short",
    b"\0",
]


@pytest.mark.parametrize("fields", [{}, {"value_format": "json"}, {"text_field": ("body",)}])
def test_a_value_that_starts_with_a_control_character_or_is_not_utf8_is_invalid(fields):
    *binary, other = decode(*BINARY, b"\xa0\1" + b"a" * 80, **fields).errors.values()
    assert len(binary) == len(BINARY)
    assert all("--schema-registry; for text, --value-format text" in cause for cause in binary)
    assert other.startswith("not valid UTF-8")
    assert other.endswith("--schema-registry")


def test_text_can_be_forced():
    assert decode(*BINARY, value_format="text").contents == [each.decode() for each in BINARY]


def test_text_with_a_stray_control_character_is_text():
    texts = [
        "HThe bridge stays closed until Monday",
        "\n\nChapter one\n",
        "\fPage 2\v\r\n",
        "\tat com.example.Main.run(Main.java:42)",
        "\x1b[31mERROR\x1b[0m\tdisk full",
        "Miles de familias sin hogar, aún a\bsí protegen a sus animales",
        "connection closed by peer\0",
        "8=FIX.4.2\x019=65\x0135=A\x0149=SERVER\x0156=CLIENT\x01",
    ]
    decoded = decode(*(text.encode() for text in texts))
    assert (decoded.errors, decoded.contents) == ({}, texts)
