import json

import pytest

from tests.feeds.helpers import FERRY, LONG, MARKET, OTHER_LONG, reasons_under


@pytest.fixture
def reasons(tmp_path):
    return reasons_under("twitter", tmp_path)


def tweet(id, text, **more):
    time = "Sat Mar 01 10:00:00 +0000 2031"
    return {"created_at": time, "id": id, "id_str": str(id), "text": text, **more}


def post(id, text, first=None, **more):
    ids = [str(each) for each in dict.fromkeys([first or id, id])]
    return {"id": str(id), "edit_history_tweet_ids": ids, "text": text, **more}


def streamed(id, text):
    own_page = {"urls": [{"expanded_url": f"https://twitter.com/i/web/status/{id}"}]}
    whole = {"full_text": text, "entities": {"urls": []}}
    return tweet(id, text[:115] + "…", entities=own_page, extended_tweet=whole)


def test_a_streams_long_posts_and_retweets_are_read_whole(reasons):
    retweet = tweet(3, f"RT @port: {LONG[:129]}…", retweeted_status=streamed(2, OTHER_LONG))
    assert reasons(streamed(1, LONG), retweet, streamed(4, LONG)) == "new new exact"
    notes = [
        {"data": post(id, text[:140], note_tweet={"text": text})}
        for id, text in enumerate([LONG, OTHER_LONG, LONG], 1)
    ]
    assert reasons(*notes) == "new new exact"


def test_a_v2_retweet_is_read_from_what_its_event_includes(reasons):
    def retweet(id, text):
        source = [{"type": "retweeted", "id": f"9{id}"}]
        own = post(id, f"RT @port: {text[:129]}…", referenced_tweets=source)
        return {"data": own, "includes": {"tweets": [own, post(f"9{id}", text)]}}

    reply = post(4, FERRY, referenced_tweets=[{"type": "replied_to", "id": "91"}])
    answer = {"data": reply, "includes": {"tweets": [post(91, LONG)]}}
    rows = retweet(1, LONG), retweet(2, OTHER_LONG), retweet(3, LONG), answer
    assert reasons(*rows) == "new new exact new"


def test_a_retweet_has_its_own_id_and_author(reasons):
    original = tweet(1, MARKET, user={"id_str": "7"})
    retweet = tweet(2, "RT @town: Market…", user={"id_str": "8"}, retweeted_status=original)
    deletion = {"delete": {"status": {"id": 1, "id_str": "1"}, "timestamp_ms": "1930000000000"}}
    assert reasons(retweet, deletion, tweet(3, MARKET)) == "new empty exact"
    assert reasons(original, retweet, scope=("field:user.id_str",)) == "new new"


@pytest.mark.parametrize(
    "member",
    [
        lambda n: {"entities": {"urls": [{"expanded_url": f"https://example.org/{n}"}]}},
        lambda n: {"extended_entities": {"media": [{"id_str": "5"}, {"id_str": f"6{n}"}]}},
        lambda n: {"entities": {"media": [{"id_str": f"6{n}"}]}},
        lambda n: {"entities": {"polls": [{"options": [{"text": "tea"}, {"text": f"t{n}"}]}]}},
        lambda n: {"attachments": {"media_keys": [f"3_{n}"]}},
        lambda n: {"attachments": {"poll_ids": [f"9{n}"]}},
        lambda n: {"quoted_status_id_str": f"9{n}"},
        lambda n: {"referenced_tweets": [{"type": "quoted", "id": f"9{n}"}]},
    ],
)
def test_what_a_post_shares_tells_it_apart(reasons, member):
    rows = [tweet(id, MARKET, **member(n)) for id, n in enumerate([1, 2, 1], 1)]
    assert reasons(*rows) == "new changed exact"


def test_an_edit_has_a_new_id_and_is_an_edit(reasons):
    assert reasons({"data": post(1, MARKET)}, {"data": post(2, MARKET + "!", 1)}) == "new edit"
    edited = tweet(2, MARKET + "!", edit_info={"edit": {"initialTweetId": "1"}})
    assert reasons({"tweet": tweet(1, MARKET)}, {"tweet": edited}) == "new edit"


@pytest.mark.parametrize(
    "deletion",
    [
        {"delete": {"status": {"id": 1, "id_str": "1", "user_id": 7}}},
        {"data": {"delete": {"tweet": {"id": "1", "author_id": "7"}, "event_at": "2031-03-01"}}},
        {"for_user_id": "7", "tweet_delete_events": [{"status": {"id": "1", "user_id": "7"}}]},
        {"id": "1", "action": "delete", "created_at": "2031-03-01T10:00:00Z", "reason": "deleted"},
    ],
)
def test_a_deletion_forgets(reasons, deletion):
    rows = tweet(1, MARKET), tweet(2, FERRY), deletion, tweet(3, MARKET), tweet(4, FERRY)
    assert reasons(*rows) == "new new empty new exact"


def test_notices_are_empty(reasons):
    notices = [
        {"limit": {"track": 12}},
        {"scrub_geo": {"user_id": 7, "up_to_status_id": 1}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"meta": {"result_count": 0}},
        {"data": {"user_protect": {"user": {"id": "7"}}}},
    ]
    assert reasons(*notices, tweet(1, MARKET)) == "empty " * len(notices) + "new"


@pytest.mark.parametrize("indent", [None, 2])
def test_replies_give_their_posts_and_not_what_they_include(reasons, indent):
    posts, other = [post(1, MARKET), post(2, f"RT @town: {MARKET}")], [post(9, FERRY)]
    replies = [
        {"includes": {"tweets": other}, "data": posts, "errors": [{"title": "Not Found"}]},
        {"statuses": [tweet(1, MARKET), tweet(2, MARKET)], "search_metadata": {"count": 2}},
        [tweet(1, MARKET), tweet(2, MARKET)],
    ]
    for reply in replies:
        assert reasons(json.dumps(reply, indent=indent)) == "new exact"


def test_the_archives_of_each_age(reasons):
    rows = [tweet(1, MARKET), tweet(2, FERRY), tweet(3, MARKET)]
    whole = [{"full_text": row["text"], **row, "text": None} for row in rows]
    wrapped = json.dumps([{"tweet": row} for row in whole], indent=2)
    likes = [{"like": {"tweetId": row["id_str"], "fullText": row["text"]}} for row in rows]
    table = "".join(f'{row["id"]},2031-03-01 10:00:00 +0000,"{row["text"]}",\n' for row in rows)
    archives = {
        "tweets.js": f"window.YTD.tweets.part0 = {wrapped}",
        "tweet.js": f"window.YTD.tweet.part0 = {json.dumps(whole, indent=2)}",
        "like.js": f"window.YTD.like.part0 = {json.dumps(likes, indent=2)}",
        "2031_03.js": f"Grailbird.data.tweets_2031_03 = \n {json.dumps(rows, indent=2)}",
        "tweets.csv": f"tweet_id,timestamp,text,expanded_urls\n{table}",
    }
    for name, content in archives.items():
        assert reasons(content, name=name) == "new new exact"
