"""The routes under /v1, on a real index and without Kafka."""

import math
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import msgspec
import pytest

from stream_dedup import Feature
from stream_dedup.engine.verdict import JsonVerdict, Reason
from stream_dedup.kafka.processing.live_index import Routes
from stream_dedup.monitor.api import routes
from stream_dedup.monitor.api.queries import MOST_QUERIES, Query
from stream_dedup.monitor.api.routes import LARGEST_BODY, MOST_IN_HAND
from stream_dedup.settings.fields import Fields
from tests.kafka.harness import POST, wait_until
from tests.monitor.api_client import COMPONENTS, PATHS, Client
from tests.monitor.commands import get, stream_dedup
from tests.monitor.reports import TOKEN, monitor, monitor_with_index, port_of

NEW = ("new", None)
DAY_MS = 86_400_000


@pytest.fixture(scope="module")
def served():
    with monitor_with_index(POST, "Ferries stay in port while the storm lasts") as made:
        yield made


@pytest.fixture
def client(served):
    return Client(port_of(served))


def test_the_openapi_file_has_the_routes_members_and_limits_of_the_code(served):
    described = {path: set(item) - {"parameters"} for path, item in PATHS.items()}
    assert described == {
        path: set(map(str.lower, each)) for path, each in served.api.routes.items()
    }
    schemas = COMPONENTS["schemas"]
    for name, kind in (("Query", Query), ("Verdict", JsonVerdict)):
        fields = msgspec.structs.fields(kind)
        assert list(schemas[name]["properties"]) == [each.name for each in fields]
        assert schemas[name]["required"] == [each.name for each in fields if each.required]
    reasons = schemas["Verdict"]["properties"]["reason"]["examples"]
    assert reasons == [reason.name.lower() for reason in Reason]
    refusals = COMPONENTS["responses"]
    assert f"{LARGEST_BODY // 2**20} MiB" in refusals["TooLarge"]["description"]
    assert f"{MOST_QUERIES:,} queries" in refusals["TooLarge"]["description"]
    assert f"{MOST_IN_HAND} requests" in refusals["TooMany"]["description"]


def test_a_query_gives_the_verdict_and_stores_nothing(client):
    fresh = {"text": "A text that the index has never seen before", "id": "x"}
    changed = {"text": POST.replace("Monday", "Friday")}
    unique = {"status": "unique", "duplicate_of": None, "similarity": None}
    for _ in range(2):
        assert client.query([{"text": POST.upper()}, fresh, fresh, changed, {"text": ""}]).body == [
            {"status": "duplicate", "reason": "exact", "duplicate_of": "1", "similarity": 1.0},
            unique | {"reason": "new"},
            unique | {"reason": "new"},
            unique | {"reason": "changed", "similar_to": "1"},
            unique | {"reason": "empty"},
        ]
    assert client.original("x").status == 404
    assert client.query([]).body == []


def test_a_query_heeds_its_id_and_time_and_ignores_a_scope_that_the_index_lacks(client):
    assert client.verdict("Other words altogether", id=1) == ("edit", None)
    assert client.verdict(POST, time="2001-01-01T00:00Z") == NEW
    assert client.verdict(POST, time=time.time() + 60, scope="a") == ("exact", "1")


def test_a_query_without_a_time_is_of_now_so_an_original_past_its_window_does_not_count():
    with monitor_with_index(POST, window="1ms") as served:
        time.sleep(0.01)
        client = Client(port_of(served))
        assert client.verdict(POST) == NEW
        assert client.verdict(POST, time=client.original("1").body["expires"]) == ("exact", "1")


def test_an_original_has_its_time_its_expiry_and_where_counted_its_copies(client):
    body = client.original("1").body
    assert body == {"id": "1", "time": body["time"], "expires": body["time"] + DAY_MS}
    assert abs(body["time"] / 1000 - time.time()) < 3600
    with monitor_with_index(POST, POST, POST, count=True) as served:
        counted = Client(port_of(served))
        assert counted.query({"text": POST}).body["copy"] == 3
        assert counted.original("1").body["copies"] == 2
        assert counted.original("2").status == 404


def test_scopes_are_named_part_by_part():
    with monitor_with_index(POST, scopes=[b"7\xffa"], scope=["key", "field:tenant"]) as served:
        client = Client(port_of(served))
        assert client.verdict(POST, scope=[7, "a"]) == ("exact", "1")
        assert client.verdict(POST, scope=["7", "b"]) == client.verdict(POST) == NEW
        assert "tenant, key" in client.query({"text": POST, "scope": "7"}).body["error"]
        assert client.original("1").status == 200


def test_watched_values_are_named_as_scopes_are():
    with monitor_with_index(POST, fields=Fields(watch=("code", "level"))) as served:
        client = Client(port_of(served))
        assert client.verdict(POST) == client.verdict(POST, watch=[None, ""]) == ("exact", "1")
        assert client.verdict(POST, watch=[500, None]) == ("changed", None)
        assert "code, level" in client.query({"text": POST, "watch": 500}).body["error"]


def test_a_binary_key_and_half_an_emoji_can_be_asked_about():
    with monitor_with_index(POST, scopes=[b"\0\xc8"], scope="key") as served:
        client = Client(port_of(served))
        assert client.verdict(f"{POST} \ud83d", scope={"hex": "00c8"})[1] == "1"
        assert client.verdict(POST, scope={"hex": "zz"}) == 400


def test_html_links_and_features_are_read_as_in_the_stream():
    link = "https://example.org/bridge"
    with monitor_with_index(f"{POST} {link}", fields=Fields(strip_html=True)) as served:
        client = Client(port_of(served))
        assert client.verdict(f'<p><a href="{link}">{POST}</a></p>')[1] == "1"
        assert client.verdict(POST, links=[link])[1] == "1"
        assert client.verdict(POST, links=["https://example.org/ferry"])[1] is None
    with monitor_with_index({"items": [1, 2, 3]}, features=[Feature("items", "set")]) as served:
        client = Client(port_of(served))
        assert client.verdict({"items": [3, 2, 1]}) == ("exact", "1")
        assert client.verdict("a text") == client.verdict({"items": {"a": {}}}) == 400


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"text": "a"', "Expecting ',' delimiter"),
        (b"text=a", "line 1 column 1"),
        (b'"a"', "Expected `object`"),
        (b"{}", "`text`"),
        (b'{"text": null}', "text"),
        (b'{"text": {}}', "must be a string"),
        (b'{"text": "\xff"}', "utf-8"),
        (b'{"text": "a", "time": NaN}', "not a time"),
        (b'{"text": "a", "\\ud800": 1}', "surrogate"),
        (b'{"text": "a", "scopes": "b"}', "unknown field `scopes`"),
        (b'[{"text": "a"}, {"text": "a", "time": "soon"}]', "query 1: "),
        (b'{"text": "a", "id": true}', "id"),
        (b'{"text": "a", "id": "%s"}' % (b"i" * 1025), "1024"),
        (b'{"text": %s}' % (b'{"a":' * 100_000), "recursion"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_gets_400_with_the_cause(client, body, cause):
    answer = client.query(body)
    assert answer.status == 400
    assert cause in answer.body["error"]


def test_an_id_that_is_not_utf8_and_an_unknown_route_or_method_are_told_apart(client):
    assert client.send("GET", "/v1/originals/%ff").status == 400
    assert client.send("GET", "/v1/originals/").status == client.send("GET", "/v1/x").status == 404
    answer = client.send("GET", "/v1/query")
    assert (answer.status, answer.headers["Allow"]) == (405, "POST")


@pytest.mark.parametrize("size", [LARGEST_BODY + 1, 20 * LARGEST_BODY])
def test_a_body_that_is_too_large_gets_413_with_or_without_a_length(client, size):
    assert client.query(b" " * size).status == 413
    assert client.query(iter([b" " * size])).status == 413  # in chunks


def test_the_largest_body_and_the_longest_array_are_taken_and_no_longer_one(client):
    assert client.query(b'{"text": "a"}'.ljust(LARGEST_BODY)).status == 200
    assert len(client.query([{"text": POST}] * MOST_QUERIES).body) == MOST_QUERIES
    assert client.query([{"text": POST}] * (MOST_QUERIES + 1)).status == 413


@pytest.mark.parametrize("header", ["", "Bearer", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}é"])
def test_every_route_needs_the_token(served, header):
    client = Client(port_of(served), token=None)
    for method, path in (("POST", "query"), ("GET", "originals/1"), ("DELETE", "originals/1")):
        answer = client.send(method, f"/v1/{path}", b" " * 200_000, Authorization=header)
        assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert client.query({"text": POST}).status == 401


def test_without_a_token_the_routes_do_not_exist():
    with monitor(http="0") as served:
        client = Client(port_of(served))
        assert client.send("POST", "/v1/query", b"{}").status == 404
        assert client.send("DELETE", "/v1/originals/1").status == 404


def test_while_the_index_is_held_up_further_requests_get_429_and_the_probes_answer(served, client):
    replica = served.live_index.held.replicas[0]
    before = served.api.answered[429]
    with ThreadPoolExecutor(MOST_IN_HAND + 4) as pool:
        with replica.lock:
            asked = [pool.submit(client.verdict, POST) for _ in range(MOST_IN_HAND + 4)]
            wait_until(lambda: served.api.answered[429] == before + 4, patience_s=7)
            assert get(port_of(served), "/healthz").status == 200
        answers = [each.result() for each in asked]
    assert answers.count(("exact", "1")) == MOST_IN_HAND
    metrics = get(port_of(served), "/metrics").text
    assert f'stream_dedup_api_requests_total{{code="429"}} {before + 4}.0' in metrics


def test_clients_that_leave_in_mid_request_give_their_places_back(served, client):
    head = f"POST /v1/query HTTP/1.0\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 9\r\n\r\n"
    with ExitStack() as sockets:
        for _ in range(MOST_IN_HAND):
            address = "127.0.0.1", port_of(served)
            sockets.enter_context(socket.create_connection(address)).sendall(head.encode())
        wait_until(lambda: client.verdict(POST) == 429, patience_s=7)
    wait_until(lambda: client.verdict(POST) == ("exact", "1"), patience_s=7)


def test_a_worker_that_may_lack_something_refuses_and_never_says_unique():
    with monitor_with_index(POST, scopes=[b"a"], scope="key") as served:
        live, client = served.live_index, Client(port_of(served))
        whole, replica = live.held, live.held.replicas[0]

        def refusal():
            answers = client.query({"text": "A new text", "scope": "a"}), client.original("unknown")
            [(status, cause)] = {(each.status, each.body["error"]) for each in answers}
            return status, cause

        live.held = whole._replace(obstacle="Kafka does not answer")
        assert refusal() == (503, "Kafka does not answer")
        live.held = whole._replace(replicas={}, owned=None)
        assert refusal() == (503, "the worker has yet to join its group")
        live.held = whole._replace(routes=Routes(frozenset(range(4))))
        assert refusal()[0] == 421
        assert client.verdict(POST, scope="a") == ("exact", "1")
        live.held, replica.current_at = whole, time.monotonic() - 6
        assert refusal() == (503, "task 0 is over 5 s behind Kafka")
        replica.current_at = math.inf
        replica.reopen()
        assert refusal() == (503, "task 0 is restoring")


def test_the_token_is_refused_if_short_and_is_never_printed(tmp_path):
    secret = "shorter-secret"
    refused = stream_dedup("check", "--api-token", secret, code=2)
    assert "16 to" in refused.stderr
    (tmp_path / "a.toml").write_text(f'api_token = "{secret * 2}\\n"')
    shown = stream_dedup("check", "--config", tmp_path / "a.toml", "--http", "0")
    assert "api_token = " in shown.stdout
    topics = "--input-topic", "a", "--output-topic", "b"
    alone = stream_dedup("run", *topics, "--api-token", secret * 2, code=2)
    assert "needs --http" in alone.stderr
    assert not any(secret in each.stdout + each.stderr for each in (refused, shown, alone))


@pytest.mark.parametrize("shows_text", [False, True])
def test_an_answer_has_text_only_under_show_text(shows_text):
    texts = POST, POST.replace("Monday", "Friday"), f"RT @x: {POST} \ud83d"
    with monitor_with_index(
        *texts, shows_text=shows_text, keep_copies=True, stories=True
    ) as served:
        client = Client(port_of(served))
        asked = client.query({"text": POST.replace("Monday", "Sunday"), "explain": True})
        answers = [*map(client.message, "123"), client.story("1"), asked]
        assert ["harbour" in str(each.body) for each in answers] == [shows_text] * 5
        assert "Monday" not in str(client.copies("1").body)
    changed = answers[1].body
    assert (changed["reason"], changed["original"]["id"]) == ("changed", "1")
    differences = [{"old": "Monday", "new": "Friday"}] if shows_text else None
    assert changed.get("differences") == differences


def test_a_refusal_names_the_setting_or_the_parameter_that_is_lacking(client):
    for answer, status, cause in [
        (client.message("absent"), 404, "--keep-copies"),
        (client.release("absent"), 404, "--keep-copies"),
        (client.copies("1"), 404, "--keep-copies"),
        (client.story("1"), 404, "--stories"),
        (client.forget_author("ann"), 400, "--author-field"),
        (client.query([{"text": "", "explain": True}] * 101), 413, "100 queries to explain"),
    ]:
        assert (answer.status, cause in answer.body["error"]) == (status, True)
    with monitor_with_index(
        POST, scopes=[b"a b\xff\x00"], scope=["field:a", "field:b"], keep_copies=True
    ) as served:
        client = Client(port_of(served))
        assert client.message("1", scope=["a b", "\0"]).body["scope"] == ["a b", "0x00"]
        assert "a, b" in client.message("1", scope="a b").body["error"]
        assert "`next`" in client.copies("1", cursor="7").body["error"]


def test_a_repeat_waits_for_the_forgetting_of_an_author_that_outlasted_its_request(monkeypatch):
    with monitor_with_index(POST, fields=Fields(author_field="by")) as served:
        client, requests = Client(port_of(served)), served.live_index.requests
        monkeypatch.setattr(routes, "_PATIENCE_S", 0.2)
        assert [client.forget_author("ann").status for _ in range(2)] == [503, 503]
        with requests.round() as waiting:
            assert len(waiting) == 1
