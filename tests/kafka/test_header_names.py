"""A header's name need not be UTF-8 on the wire, though no Python client will send such a one."""

import socket
import struct

import google_crc32c
import pytest

from tests.kafka.harness import feed


def send_with_header(pipeline, name):
    """One record, in version 3 of Kafka's produce request. Lengths below 64 take one byte."""

    def sized(data):
        return bytes([2 * len(data)]) + data

    record = sized(b"\0\0\0\x01" + sized(b'{"text":"odd"}') + b"\x02" + sized(name) + sized(b"v"))
    body = struct.pack(">hiqqqhii", 0, 0, 1, 1, -1, -1, -1, 1) + record
    batch = struct.pack(">qiibI", 0, len(body) + 9, 0, 2, google_crc32c.value(body)) + body
    topic = pipeline.input.encode()
    request = struct.pack(">hhihhhiih", 0, 3, 0, 0, -1, -1, 30_000, 1, len(topic)) + topic
    request += struct.pack(">iii", 1, 0, len(batch)) + batch
    [broker] = pipeline.admin.list_topics().brokers.values()
    with socket.create_connection((broker.host, broker.port), 60) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        assert connection.recv(1024)


@pytest.mark.usefixtures("both_loops")
def test_such_a_record_is_a_dead_letter_even_after_many_good_ones(pipeline):
    pipeline.create().send(feed(500), headers=[("good", b"v")])
    send_with_header(pipeline, b"\xff")
    pipeline.run()

    assert len(pipeline.read()) == 500
    [letter] = pipeline.read(pipeline.dead_letters)
    assert letter.value() == b'{"text":"odd"}'
    assert b"not UTF-8" in dict(letter.headers())["__connect.errors.exception.message"]
