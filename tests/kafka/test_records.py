"""What is kept of the client's messages."""

import numpy as np
import pytest
from confluent_kafka import Message

from stream_dedup.formats.json.packed import Packed
from stream_dedup.kafka.input.headers import Unpacked
from stream_dedup.kafka.input.records import HEADER_FRAMING, Records

HEADERS = [
    None,
    [("a", b"1"), ("a", None), ("", b"")],
    [("é" * 40, b"\xff" * 300)],
    [("", None)] * 99,
]


def records(values=(b"{}", None, b"", b"x")):
    return Records.of(
        [
            Message(value=value, key=value, offset=n, timestamp=(1, 7), headers=own and list(own))
            for n, (value, own) in enumerate(zip(values, HEADERS, strict=True))
        ]
    )


def test_headers_keep_their_order_their_repeats_and_their_nulls():
    unpacked = Unpacked(records().headers)
    assert list(unpacked) == [unpacked[row] for row in range(len(unpacked))] == HEADERS


def test_a_size_is_never_too_low():
    held = records()
    for value, own, size in zip(held.values, HEADERS, held.sizes, strict=True):
        headers = sum(len(n.encode()) + len(v or b"") + HEADER_FRAMING for n, v in own or ())
        assert size >= 2 * len(value or b"") + headers


@pytest.mark.parametrize("values", [(None, b"", None, None), (None,) * 4, (b"a", b"b", None, b"")])
def test_reordering_tells_an_empty_value_from_none(values):
    held = records(values).reordered(np.array([3, 2, 1, 0]))
    assert held.values == held.keys == list(values[::-1])
    assert (list(Unpacked(held.headers)), held.offsets.tolist()) == (HEADERS[::-1], [3, 2, 1, 0])


@pytest.mark.parametrize("other", [b"", b"\n", b" ", b'{"c":3}', b'"b":2}'])
@pytest.mark.parametrize("value", [b'{"a":1}\n{"b":2}', b'{"a":1}\n', b'{"a":1,', b'{"a":\n1}'])
def test_values_that_are_not_a_line_each_are_not_decoded_together(value, other):
    assert Packed.of_documents([value, other]) is Packed.of_documents([other, value]) is None
