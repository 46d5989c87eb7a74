import json

import pytest

from tests.feeds.helpers import FERRY, MARKET, judged, lines, reasons_under


@pytest.fixture
def reasons(tmp_path):
    return reasons_under("telegram", tmp_path)


LEFT_OUT = "(File not included. Change data exporting settings to download.)"
SMILE = {"type": "custom_emoji", "text": "🙂", "document_id": "x"}
SMILING = [MARKET, SMILE]


def message(id, text, sender="channel1", **more):
    times = {"date": "2031-03-01T12:00:00", "date_unixtime": "1930125600"}
    return {"id": id, "type": "message", **times, "from_id": sender, "text": text, **more}


def chat(*messages, id=1):
    return {"name": "Town", "type": "public_channel", "id": id, "messages": messages}


def paragraph(text):
    bold = {"type": "bold", "text": {"type": "plain", "text": text[:6]}}
    runs = [bold, {"type": "plain", "text": text[6:]}]
    return {"type": "paragraph", "text": {"type": "concat", "text": runs}}


def rich(*blocks):
    return {"text": "", "rich_message": {"blocks": blocks}}


def update(id, kind="message", chat=-100, **more):
    sent = {"message_id": id, "chat": {"id": chat}, "date": 1930125600, **more}
    return {"update_id": 900 + id, kind: sent}


def test_styled_text_is_joined_even_within_a_word(reasons):
    styled = [MARKET[:3], {"type": "bold", "text": MARKET[3:9]}, MARKET[9:], ""]
    assert (
        reasons(json.dumps(chat(message(1, MARKET), message(2, styled)), indent=1)) == "new exact"
    )


def test_a_service_message_is_empty_even_with_a_photo(reasons):
    rows = [message(id, "", type="service", photo="photos/a.jpg") for id in (1, 2)]
    assert reasons(chat(*rows)) == "empty empty"


@pytest.mark.parametrize(
    "member",
    [
        lambda n: {"photo": f"photos/photo_{n}.jpg", "width": 800, "height": 600},
        lambda n: {"photo": LEFT_OUT, "width": 800, "height": 600, "photo_file_size": 9000 + n},
        lambda n: {"inline_bot_buttons": [[{"type": "url", "data": f"https://example.org/{n}"}]]},
        lambda n: {"file": LEFT_OUT, "mime_type": "video/mp4", "file_size": 9000 + n},
        lambda n: {"text": [MARKET, {"text": " here", "href": f"https://example.org/{n}"}]},
        lambda n: {
            "text": "",
            "poll": {"question": SMILING, "answers": [{"text": [f"{n} ", SMILE]}]},
        },
        lambda n: rich(paragraph(MARKET), {"type": "photo", "photo_id": str(n)}),
        lambda n: rich(paragraph(MARKET), {"type": "math", "source": f"x^{n}"}),
        lambda n: {"text": "", "poll": {"question": MARKET, "answers": [{"text": f"no {n}"}]}},
    ],
)
def test_what_a_message_shares_tells_it_apart(reasons, member):
    rows = [message(id, MARKET) | member(n) for id, n in enumerate([1, 2, 1])]
    assert reasons(chat(*rows)) == "new changed exact"


def test_photos_of_which_nothing_is_known_are_not_the_same(reasons):
    rows = [message(id, "#sunset", photo=LEFT_OUT, width=800, height=600) for id in (1, 2)]
    assert reasons(chat(*rows)) == "new new"


def test_an_accounts_chats_have_ids_of_their_own(reasons):
    chats = [chat(message(1, MARKET)), {"name": "Empty"}, chat(message(1, FERRY), id=2)]
    account = {"contacts": {"list": [{"first_name": "Ada"}]}, "chats": {"list": chats}}
    account["left_chats"] = {"list": [chat(message(1, MARKET), id=3)]}
    assert reasons(json.dumps(account, indent=1)) == "new new exact"


def test_the_bot_api(reasons):
    updates = [
        update(1, text=MARKET),
        update(1, "edited_message", text=MARKET + "!"),
        update(1, "channel_post", chat=-200, text=MARKET),
        update(2, new_chat_members=[{"id": 7}]),
        {"update_id": 950, "callback_query": {"id": "5", "message": {"text": MARKET}}},
        *(update(3 + n, caption="#sunset", photo=[{"file_unique_id": f"p{n}"}]) for n in (0, 1)),
        *(update(5 + n, photo=[{"file_unique_id": name}]) for n, name in enumerate("aba")),
    ]
    expected = "new edit exact empty empty new new new new exact"
    assert reasons(*updates) == reasons({"ok": True, "result": updates}) == expected


def test_a_rich_message_has_the_text_of_its_blocks(reasons):
    nested = {"type": "list", "items": [{"blocks": [paragraph(FERRY)]}]}
    rows = [message(1, MARKET), message(2, "") | rich(paragraph(MARKET))]
    rows += [message(3, "") | rich(paragraph(MARKET), nested), message(4, "") | rich()]
    assert reasons(chat(*rows)).replace("changed", "new") == "new exact new empty"


@pytest.mark.parametrize("indent", [None, 1])
def test_an_id_has_the_chats_and_the_row_stays_as_it_was(tmp_path, indent):
    exports = (json.dumps(chat(message(5, MARKET), id=id), indent=indent) for id in (1, 2))
    rows = judged(tmp_path, "\n".join([*exports, lines(message(5, FERRY))]), feed="telegram")
    assert [row.id for row in rows] == ["1/5", "2/5", "channel1/5"]


def test_a_business_chats_deletion_forgets_each_message_that_it_lists(reasons):
    texts = [MARKET, FERRY, "Rye bread is back on Saturdays"]
    sent = [update(n, "business_message", text=text) for n, text in enumerate(texts * 2)]
    deleted = {"chat": {"id": -100}, "message_ids": [0, 2]}
    event = {"update_id": 1, "deleted_business_messages": deleted}
    assert reasons(*sent[:3], event, *sent[3:]) == "new new new empty new exact new"
