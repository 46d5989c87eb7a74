import subprocess
import sys
import threading
import time
from http.server import ThreadingHTTPServer

import pytest

from stream_dedup.engine.verdict import Verdict
from stream_dedup.errors import BrokerError
from stream_dedup.formats.fields.paths import VALUE
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.formats.values.registry import client, schemas
from stream_dedup.formats.values.registry.lookups import MOST_LOOKUPS
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.helpers import JsonHandler, config_with_features

PATIENCE_S = 60


class Registry(ThreadingHTTPServer):
    """Holds its answers back while `is_open` is clear. `refusals` are statuses to give first."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ids, self.asked, self.refusals, self.gives_max_id = {1}, [], [], False
        self.contexts = 404, {}
        self.arrivals, self.is_open = threading.Semaphore(0), threading.Event()
        self.is_open.set()

    def handle_error(self, request, client_address):
        pass


class Handler(JsonHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        if path == "/contexts":
            return self.reply(*self.server.contexts)
        registry, schema_id = self.server, int(path.rpartition("/")[2])
        registry.asked.append(schema_id)
        status, answer = 404, {"error_code": 40403}
        if registry.refusals:
            status, answer = registry.refusals.pop(), {}
        elif schema_id in registry.ids:
            status, answer = 200, {"schema": "{}", "schemaType": "JSON"}
            if registry.gives_max_id and "fetchMaxId=true" in query:
                answer["maxId"] = max(registry.ids)
        registry.arrivals.release()
        registry.is_open.wait()
        self.reply(status, answer)


@pytest.fixture
def registry():
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.is_open.set()
        server.shutdown()


@pytest.fixture
def decoder(registry):
    return ValueDecoder(Fields(schema_registry=registry.url), Config())


def framed(*ids):
    return [b"\0" + each.to_bytes(4) + b'{"text": "a"}' for each in ids]


def bad_rows(decoder, values):
    return list(decoder.decode(values, [None] * len(values), [None] * len(values)).errors)


def test_without_a_registry_there_is_nothing_to_wait_for():
    assert ValueDecoder(Fields(), Config()).fetch_schemas(framed(1), 0)


def test_values_that_need_no_schema_ask_nothing(registry, decoder):
    assert decoder.fetch_schemas([None, b"", b"\0\0", b"{}", *framed(2**31)], 0)
    assert bad_rows(decoder, framed(2**31)) == [0]
    assert registry.asked == []


def test_lookups_run_in_the_background_a_bounded_number_at_a_time(registry, decoder):
    registry.is_open.clear()
    ids = range(1, 2 * MOST_LOOKUPS)
    values = framed(*ids, *ids)
    assert not decoder.fetch_schemas(values, 0)
    assert all(registry.arrivals.acquire(timeout=PATIENCE_S) for _ in range(MOST_LOOKUPS))
    assert not decoder.fetch_schemas(values, 0.05)
    assert not decoder.fetch_schemas(values := framed(*range(100, 200)), 0.05)
    assert len(registry.asked) == MOST_LOOKUPS

    registry.is_open.set()
    assert decoder.fetch_schemas(values, PATIENCE_S)
    assert set(registry.asked) == {*ids[:MOST_LOOKUPS], *range(100, 200)}


def test_decode_asks_nothing_after_a_fetch_however_small_the_caches(registry, monkeypatch):
    monkeypatch.setattr(schemas, "MOST_READERS", 2)
    monkeypatch.setattr(schemas, "MOST_FAILURES", 2)
    decoder = ValueDecoder(Fields(schema_registry=registry.url), Config())
    registry.ids, read_at = {1, 2, 3, 4}, time.monotonic()
    values = framed(*range(1, 9), 1, 8)
    assert decoder.fetch_schemas(values, PATIENCE_S)
    assert bad_rows(decoder, values) == [4, 5, 6, 7, 9]
    assert sorted(registry.asked) == list(range(1, 9))

    assert decoder.fetch_schemas(values, PATIENCE_S, read_at)
    assert len(registry.asked) == 8 + 4  # all but the two that each cache holds


def test_a_schema_registered_after_it_was_denied_is_found_for_later_records(registry, decoder):
    assert bad_rows(decoder, framed(7)) == [0]
    registry.ids.add(7)
    assert bad_rows(decoder, framed(7)) == []


def test_a_denial_still_on_its_way_does_not_count_for_later_records(registry, decoder):
    registry.is_open.clear()
    assert not decoder.fetch_schemas(earlier := framed(7), 0)
    assert registry.arrivals.acquire(timeout=PATIENCE_S)
    registry.ids.add(7)
    read_at = time.monotonic()
    registry.is_open.set()
    assert bad_rows(decoder, earlier) == [0]
    assert decoder.fetch_schemas(later := framed(7), PATIENCE_S, read_at)
    assert bad_rows(decoder, later) == []


def test_a_denial_serves_the_records_that_were_read_before_it(registry, decoder):
    read_at = time.monotonic()
    assert bad_rows(decoder, framed(7)) == [0]
    assert decoder.fetch_schemas(values := framed(7), 0, read_at)
    assert (bad_rows(decoder, values), registry.asked) == ([0], [7])


@pytest.mark.parametrize("contexts", [(404, {}), (200, ["."])])
def test_the_registrys_highest_id_rules_out_those_above_it(registry, decoder, contexts):
    registry.gives_max_id, registry.contexts = True, contexts
    assert bad_rows(decoder, framed(1)) == []
    for newest in (500, 600):
        registry.ids.add(newest)
        assert bad_rows(decoder, framed(newest, *range(1000, 3000))) == list(range(1, 2001))
    assert registry.asked == [1, 1, 500, 500, 600]


@pytest.mark.parametrize("contexts", [(403, {}), (200, [".", ".other"])])
def test_it_rules_out_none_where_another_context_may_have_them(registry, decoder, contexts):
    registry.gives_max_id, registry.contexts = True, contexts
    assert bad_rows(decoder, framed(1)) == []
    junk = range(1000, 1001 + MOST_LOOKUPS)
    assert len(bad_rows(decoder, framed(*junk))) == len(junk)
    assert sorted(registry.asked) == [1, *junk]


def test_emitting_junk_as_json_asks_nothing_more(registry):
    decoder = ValueDecoder(Fields(schema_registry=registry.url), config_with_features(VALUE))
    assert bad_rows(decoder, values := framed(7)) == []
    assert bad_rows(decoder, framed(1)) == []
    assert b"base64" in decoder.with_verdict(values[0], Verdict("unique", "new"))
    assert registry.asked == [7, 1]


@pytest.mark.parametrize("count", [1, 2 * MOST_LOOKUPS])
def test_a_failing_registry_raises_and_is_asked_anew_by_the_next_call(registry, decoder, count):
    registry.refusals, registry.ids = [401] * 1000, set(range(count))
    values = framed(*registry.ids)
    with pytest.raises(BrokerError, match="401"):
        decoder.fetch_schemas(values, PATIENCE_S)
    assert len(registry.asked) <= MOST_LOOKUPS
    registry.refusals = []
    assert bad_rows(decoder, values) == []


def test_a_registry_that_fails_some_of_many_calls_is_asked_again(registry, decoder):
    registry.refusals, registry.ids = [507] * 3, set(range(2 * MOST_LOOKUPS))
    assert bad_rows(decoder, framed(*registry.ids)) == []


def test_a_rate_limit_is_waited_out_for_a_bounded_time(registry, monkeypatch):
    monkeypatch.setitem(client._PATIENCE, "max.retries", 0)
    monkeypatch.setattr(client, "_RATE_LIMIT_WAITS_S", (0, 0))
    decoder = ValueDecoder(Fields(schema_registry=registry.url), Config())
    registry.refusals = [429] * 5
    with pytest.raises(BrokerError, match="429"):
        bad_rows(decoder, framed(1))
    assert bad_rows(decoder, framed(1)) == []


def test_an_exit_does_not_wait_for_a_lookup():
    program = (
        "import threading;"
        "from stream_dedup.formats.values.registry.lookups import LookupPool, Lookups;"
        "LookupPool().start(Lookups([1], lambda _: threading.Event().wait(), {}))"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=PATIENCE_S)
