import logging
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress

import pytest

from stream_dedup.monitor import connections
from stream_dedup.monitor.connections import LARGEST_BODY, LARGEST_HEADERS, MOST_CLIENTS
from stream_dedup.monitor.reply import Reply
from stream_dedup.monitor.server import Server
from stream_dedup.settings.monitoring import MOST_CONNECTIONS
from tests.kafka.harness import PATIENCE_S
from tests.monitor.commands import get

LARGE = b"x" * 2**24  # more than the sockets' buffers take
UNFINISHED = b"GET /healthz HTTP/1.1\r\n"


class Site:
    """A server, and raw clients of it. `/slow` answers once `released` is set."""

    def __init__(self, stack):
        self._stack = stack
        self.entered, self.released, self.slow_calls = threading.Event(), threading.Event(), []
        routes = {
            "/healthz": lambda: Reply(b"ok"),
            "/large": lambda: Reply(LARGE),
            "/slow": self._slow,
            "/broken": lambda: 1 / 0,
        }
        stack.callback(self.released.set)
        self.server = stack.enter_context(closing(Server("127.0.0.1", 0, routes)))
        self.port = self.server.server_address[1]

    def _slow(self):
        self.slow_calls.append(None)
        self.entered.set()
        self.released.wait()
        return Reply(b"at last")

    def send(self, request):
        client = socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)
        self._stack.enter_context(client)
        with suppress(ConnectionError):
            client.sendall(request)
        return client

    def ask(self, path):
        return self.send(f"GET {path} HTTP/1.1\r\n\r\n".encode())


@pytest.fixture
def site(monkeypatch, caplog):
    """Its time limit is too long to be what closes a connection."""
    monkeypatch.setattr(connections, "MOST_TIME_S", 10 * PATIENCE_S)
    caplog.set_level(logging.INFO)
    with ExitStack() as stack:
        yield Site(stack)
    assert [each for each in caplog.get_records("call") if "stream_dedup" not in each.name] == []


def read_all(client):
    received = bytearray()
    with suppress(ConnectionError):
        while chunk := client.recv(2**20):
            received += chunk
    return bytes(received)


def test_at_the_limit_the_oldest_client_makes_room_for_a_probe(site):
    slow = [site.send(UNFINISHED) for _ in range(3 * MOST_CLIENTS)]
    assert get(site.port, "/healthz").status == 200
    assert {read_all(client) for client in slow[:-MOST_CLIENTS]} == {b""}
    slow[-1].sendall(b"\r\n")
    assert read_all(slow[-1]).endswith(b"ok")


def test_the_server_holds_no_more_descriptors_than_it_declares():
    before = len(os.listdir("/dev/fd"))
    with ExitStack() as stack:
        site = Site(stack)
        slow = [site.send(UNFINISHED) for _ in range(2 * MOST_CONNECTIONS)]
        get(site.port, "/healthz")
        assert len(os.listdir("/dev/fd")) - before - len(slow) <= MOST_CONNECTIONS


def test_closing_ends_the_connections_and_frees_the_port(site):
    client = site.send(UNFINISHED)
    get(site.port, "/healthz")
    site.server.close()
    assert read_all(client) == b""
    Server("127.0.0.1", site.port, {}).close()


def test_a_request_in_hand_outlasts_a_flood_of_slow_clients(site):
    scrape = site.ask("/slow")
    assert site.entered.wait(PATIENCE_S)
    for _ in range(2 * MOST_CLIENTS):
        site.send(UNFINISHED)
    get(site.port, "/healthz")
    site.released.set()
    assert read_all(scrape).endswith(b"at last")


def test_a_slow_route_takes_one_thread_and_holds_up_neither_a_probe_nor_the_close(site):
    for _ in range(2 * MOST_CLIENTS):
        site.ask("/slow")
    assert site.entered.wait(PATIENCE_S)
    assert get(site.port, "/healthz").status == 200
    site.server.close()
    assert len(site.slow_calls) == 1


@pytest.mark.parametrize(
    "start", [UNFINISHED, b"GET /healthz HTTP/1.1\r\nContent-Length: 60000\r\n\r\n"]
)
def test_a_client_that_keeps_dripping_is_dropped_at_the_time_limit(site, monkeypatch, start):
    monkeypatch.setattr(connections, "MOST_TIME_S", 0.2)
    client = site.send(start)
    client.settimeout(0.02)
    with suppress(ConnectionError):
        for _ in range(1000):  # which stays below the limits on size
            client.sendall(b"X: y\r\n")
            with suppress(TimeoutError):
                assert client.recv(1) == b""
                return
        pytest.fail("it is still connected")


def test_a_client_that_does_not_read_is_dropped_at_the_time_limit(site, monkeypatch):
    monkeypatch.setattr(connections, "MOST_TIME_S", 0.3)
    client = site.ask("/large")
    assert read_all(site.send(b"")) == b""  # a later client's time is up too
    assert len(read_all(client)) < len(LARGE)


@pytest.mark.parametrize(
    "request_bytes",
    [
        UNFINISHED + b"X: " + b"y" * LARGEST_HEADERS + b"\r\n\r\n",
        UNFINISHED + b"Content-Length: %d\r\n\r\n" % (LARGEST_BODY + 1),
        UNFINISHED + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % (LARGEST_BODY + 1),
        b"\x16\x03\x01 not HTTP\r\n\r\n",
    ],
    ids=["headers", "body", "chunks", "junk"],
)
def test_an_oversized_or_malformed_request_is_refused_without_a_log_line(site, request_bytes):
    assert read_all(site.send(request_bytes))[:12] in (b"", b"HTTP/1.1 400")
    assert get(site.port, "/healthz").status == 200


def test_a_client_that_shuts_its_side_after_asking_gets_the_whole_reply(site):
    client = site.send(b"GET /large HTTP/1.0\r\n\r\n")
    client.shutdown(socket.SHUT_WR)
    assert len(read_all(client).partition(b"\r\n\r\n")[2]) == len(LARGE)


def test_head_gives_the_length_and_no_body(site):
    reply = read_all(site.send(b"HEAD /healthz HTTP/1.1\r\n\r\n"))
    assert b"Content-Length: 2\r\n" in reply
    assert reply.endswith(b"\r\n\r\n")


def test_a_route_that_fails_is_logged_and_can_be_asked_again(site, caplog):
    assert [get(site.port, "/broken").status for _ in range(2)] == [500, 500]
    assert "ZeroDivisionError" in caplog.text


def test_tornado_is_not_imported_without_a_server():
    program = "import sys, tests.monitor.reports as r; r.monitor(); print('tornado' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
