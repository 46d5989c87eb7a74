import json

import pytest

from tests.feeds.helpers import FERRY, MARKET, reasons_under


@pytest.fixture
def reasons(tmp_path):
    return reasons_under("bluesky", tmp_path)


POST = "app.bsky.feed.post"


def record(text, **more):
    return {"$type": POST, "createdAt": "2031-03-01T10:00:00.000Z", "text": text, **more}


def commit(key, value, operation="create", collection=POST):
    change = {"operation": operation, "collection": collection, "rkey": key}
    return change | ({"record": value, "cid": f"cid-of-{value.get('text')}"} if value else {})


def older(user, change):
    return {"did": user, "time_us": 1930125600000000, "kind": "commit", "commit": change}


def newer(user, change):
    return {"$type": "message", "payload": {"did": user, "time": "2031-03-01T10:00:00Z", **change}}


def tapped(user, change):
    fields = {"action" if name == "operation" else name: change[name] for name in change}
    return {"id": 1, "type": "record", "record": {"did": user, **fields}}


def blob(name):
    return {"$type": "blob", "ref": {"$link": f"bafk{name}"}, "mimeType": "image/jpeg"}


@pytest.mark.parametrize("event", [older, newer, tapped])
def test_a_post_is_named_by_its_author_collection_and_key(reasons, event):
    rows = [
        event("did:plc:a", commit("k1", record(MARKET))),
        event("did:plc:a", commit("k1", record(MARKET + "!"), "update")),
        event("did:plc:b", commit("k1", None, "delete")),
        event("did:plc:a", commit("k1", None, "delete", "app.bsky.feed.threadgate")),
        event("did:plc:b", commit("k1", record(MARKET))),
        event("did:plc:a", commit("k1", None, "delete")),
        event("did:plc:c", commit("k2", record(MARKET))),
    ]
    assert reasons(*rows) == "new edit empty empty exact empty new"


def test_other_events_are_empty(reasons):
    like = {"$type": "app.bsky.feed.like", "subject": {"uri": "at://a/b/c"}, "createdAt": "soon"}
    rows = [
        older("did:plc:a", commit("k1", like, collection=like["$type"])),
        newer("did:plc:a", commit("k2", like, collection=like["$type"])),
        {"uri": "at://did:plc:a/app.bsky.feed.like/k3", "cid": "c", "value": like},
        {"did": "did:plc:a", "time_us": 1, "kind": "identity", "identity": {"handle": "a.example"}},
        {"$type": "error", "error": "ConsumerTooSlow"},
    ]
    assert reasons(*rows, record(MARKET)) == "empty " * len(rows) + "new"


@pytest.mark.parametrize("text", ["", "#sunset"])
@pytest.mark.parametrize(
    "embed",
    [
        lambda n: {"images": [{"alt": "", "image": blob(n)}]},
        lambda n: {"images": [{"image": {"ref": {"link": f"bafk{n}"}}}]},
        lambda n: {"video": blob(n)},
        lambda n: {"external": {"uri": f"https://example.org/{n}"}},
        lambda n: {"record": {"uri": f"at://did:plc:z/{POST}/{n}"}},
        lambda n: {"record": {"record": {"uri": "at://z"}}, "media": {"video": blob(n)}},
    ],
)
def test_an_embed_tells_posts_apart_and_is_the_same_in_a_reply(reasons, embed, text):
    first, second = record(text, embed=embed(1)), record(text, embed=embed(2))
    view = {"uri": "at://c", "record": second, "embed": {"images": [{"fullsize": "https://c/x"}]}}
    rows = older("did:plc:a", commit("k1", first)), newer("did:plc:b", commit("k2", second))
    assert reasons(*rows, {"posts": [view]}) == "new new exact"


def test_replies(reasons):
    views = [{"uri": f"at://did:plc:a/{POST}/{n}", "record": record(MARKET)} for n in (1, 2)]
    replies = [
        {"feed": [{"post": view, "reply": {"parent": views[0]}} for view in views], "cursor": "x"},
        {"posts": views},
        {"records": [{"uri": view["uri"], "cid": "c", "value": view["record"]} for view in views]},
    ]
    for reply in replies:
        assert reasons(json.dumps(reply, indent=1)) == "new exact"


DELETED = {"account": {"active": False, "did": "did:plc:a", "status": "deleted"}}


@pytest.mark.parametrize(
    ("event", "verdict"),
    [
        ({"did": "did:plc:a", "kind": "account", **DELETED}, "new"),
        (newer("did:plc:a", DELETED), "new"),
        ({"id": 2, "type": "identity", "identity": DELETED["account"]}, "new"),
        ({"did": "did:plc:a", "account": {"active": False, "status": "deactivated"}}, "exact"),
    ],
)
def test_a_deleted_account_takes_its_own_posts_along(reasons, event, verdict):
    def posts(*users):
        pairs = zip(users, [MARKET, FERRY], strict=True)
        return [older(f"did:plc:{user}", commit("k", record(text))) for user, text in pairs]

    assert reasons(*posts(*"ab"), event, *posts(*"cd")) == f"new new empty {verdict} exact"


@pytest.mark.parametrize("event", [older, newer, tapped])
def test_an_update_of_a_pictures_description_is_an_edit(reasons, event):
    def post(user, alt, operation):
        embed = {"images": [{"alt": alt, "image": blob(1)}]}
        return event(user, commit("k", record(MARKET, embed=embed), operation))

    rows = [post("a", "", "create"), post("b", "Stalls", "create")]
    rows += [post("a", alt, "update") for alt in ("Stalls", "Stalls", "")]
    assert reasons(*rows) == "new exact edit exact edit"
