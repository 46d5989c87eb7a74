import json

import pytest

from tests.feeds.helpers import FERRY, MARKET, reasons_under


@pytest.fixture
def reasons(tmp_path):
    return reasons_under("mastodon", tmp_path)


def status(id, text, **more):
    usual = {"id": str(id), "uri": f"https://social.example/s/{id}", "edited_at": None}
    usual |= {"created_at": "2031-03-01T10:00:00.000Z", "spoiler_text": "", "reblog": None}
    usual |= {"media_attachments": [], "card": None, "poll": None}
    return usual | {"content": text and f"<p>{text}</p>"} | more


def frame(event, payload):
    written = payload if isinstance(payload, str) else json.dumps(payload)
    return {"stream": ["public"], "event": event, "payload": written}


def activity(id, text, kind="Create", **more):
    note = {"id": f"https://social.example/s/{id}", "type": "Note", "summary": None}
    note |= {"content": f"<p>{text}</p>", "attachment": [], **more}
    actor = {"actor": "https://social.example/u/a", "published": "2031-03-01T10:00:00Z"}
    return {"id": f"{note['id']}/{kind}", "type": kind, **actor, "object": note}


STREAM = [
    frame("update", status(1, MARKET)),
    frame("update", status(2, "", reblog=status(1, MARKET))),
    frame("status.update", status(1, MARKET + "!")),
    frame("notification", {"id": "1", "type": "follow", "account": {"id": "7"}}),
    frame("announcement.delete", "1"),
    frame("update", status(3, MARKET)),
    frame("delete", "1"),
    frame("update", status(4, MARKET)),
]
VERDICTS = "new exact edit empty empty exact empty new"


def test_the_websocket_has_boosts_edits_events_and_deletions(reasons):
    assert reasons(*STREAM, {"stream": ["user"], "event": "filters_changed"}) == VERDICTS + " empty"


def test_so_have_the_server_sent_events(reasons):
    events = [f"event: {each['event']}\ndata: {each['payload']}\n\n" for each in STREAM]
    assert reasons(":)\n" + ":thump\n\n".join(events)) == VERDICTS
    assert reasons("".join(events) + "oops\n") == VERDICTS + " not a line of a server-sent event"


def test_a_damaged_payload_is_no_mere_event(reasons):
    assert reasons(frame("update", '{"content": "cut')).startswith(
        "field 'payload|data': not valid"
    )


@pytest.mark.parametrize(
    "member",
    [
        lambda n: {"media_attachments": [{"url": f"https://a.example/{n}", "remote_url": None}]},
        lambda n: {"card": {"url": f"https://example.org/{n}"}},
        lambda n: {"poll": {"options": [{"title": "tea"}, {"title": f"coffee {n}"}]}},
        lambda n: {"quote": {"quoted_status": status(90 + n, FERRY)}},
        lambda n: {"spoiler_text": ["", "Monday", "Friday"][n]},
    ],
)
def test_what_a_post_shares_tells_it_apart_in_a_boost_too(reasons, member):
    first, second = status(1, MARKET, **member(1)), status(2, MARKET, **member(2))
    assert reasons(first, second, status(3, "", reblog=second)) == "new changed exact"


def test_pictures_alone_are_a_post(reasons):
    pictures = [[{"url": f"https://files.example/{name}.jpg"}] for name in "aba"]
    rows = [frame("update", status(n, "", media_attachments=it)) for n, it in enumerate(pictures)]
    assert reasons(*rows) == "new new exact"


def test_polls_of_yes_and_no_are_not_one_link(reasons):
    poll = {"options": [{"title": "yes"}, {"title": "no"}]}
    rows = status(1, MARKET, poll=poll), status(2, FERRY, poll=poll)
    assert reasons(*rows, match_links=True) == "new new"


def test_replies(reasons):
    posts = [status(1, MARKET), status(2, MARKET)]
    search = {"accounts": [{"id": "7"}], "statuses": posts, "hashtags": []}
    context = {"ancestors": posts[:1], "descendants": posts[1:]}
    for reply in (posts, search, context):
        assert reasons(json.dumps(reply)) == "new exact"


def test_an_outbox(reasons):
    items = [
        activity(1, MARKET),
        activity(2, "", "Announce") | {"object": "https://other.example/s/9"},
        activity(3, "#sunset", attachment=[{"type": "Document", "url": "/files/a.jpg"}]),
        activity(4, "#sunset", attachment=[{"type": "Document", "url": "/files/b.jpg"}]),
        activity(5, FERRY, oneOf=[{"name": "good"}, {"name": "bad"}]),
        activity(6, FERRY, anyOf=[{"name": "bus"}, {"name": "train"}]),
        activity(7, MARKET),
        activity(1, MARKET + "!", "Update"),
        activity(1, "", "Delete") | {"object": {"id": "https://social.example/s/1"}},
        activity(8, MARKET),
    ]
    # Mastodon does write the member twice.
    outbox = f'{{"type":"OrderedCollection","orderedItems":[],"orderedItems":{json.dumps(items)}}}'
    assert reasons(outbox) == "new empty new new new changed exact edit empty new"


def test_an_edit_of_a_description_passes_once_and_its_boost_is_a_copy(reasons):
    def version(alt, minute):
        picture = {"type": "image", "url": "https://a.example/1", "description": alt}
        edited_at = minute and f"2031-03-01T10:0{minute}:00.000Z"
        return status(1, MARKET, media_attachments=[picture], edited_at=edited_at)

    versions = [version("Stalls", None), version("Tents", 1), version("Tents", 1), version(None, 2)]
    assert reasons(*versions, status(2, "", reblog=versions[-1])) == "new edit exact edit exact"


def test_so_does_one_in_activitypub(reasons):
    def version(name, kind, **more):
        picture = {"type": "Document", "url": "https://a.example/1", "name": name}
        return activity(1, MARKET, kind, attachment=[picture], **more)

    edit = version("Stalls", "Update", updated="2031-03-01T10:05:00Z")
    assert reasons(version(None, "Create"), edit, edit) == "new edit exact"


ACTOR = "https://social.example/u/a"


@pytest.mark.parametrize(
    ("deleted", "verdicts"),
    [
        ("https://social.example/s/1", "new exact"),
        (ACTOR, "new new"),
        ({"id": ACTOR, "type": "Person"}, "new new"),
        ("https://social.example/u/b", "exact exact"),
    ],
)
def test_a_delete_names_a_post_or_its_own_actor(reasons, deleted, verdicts):
    delete = {"id": f"{ACTOR}#delete", "type": "Delete", "actor": ACTOR, "object": deleted}
    posts = [activity(n, text) for n, text in enumerate([MARKET, FERRY] * 2, 1)]
    assert reasons(*posts[:2], delete, *posts[2:]) == f"new new empty {verdicts}"
