import json

import pytest

from stream_dedup.errors import InputError
from stream_dedup.files.rss import read_rss
from stream_dedup.formats.rss import entry_to_json
from tests.feeds.helpers import FERRY, MARKET, judged, reasons_under
from tests.files.helpers import read, tag

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


@pytest.fixture
def reasons(tmp_path):
    return reasons_under(None, tmp_path)


def item(title, link="", more=""):
    link = link and f"<link>https://news.example/{link}</link>"
    return f"<item>\n<title>{title}</title>{link}{more}\n</item>\n"


def rss(*items, title="Town News"):
    head = '<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/">\n<channel>\n'
    return f"{DECLARATION}{head}<title>{title}</title>\n{''.join(items)}</channel>\n</rss>\n"


ATOM = f"""{DECLARATION}<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://news.example/">
<title type="html">Harbour &amp;amp; Co</title>
<entry><id>tag:harbour,2031:1</id><title>{MARKET}</title><link href="market?utm_source=atom"/>
<updated>2031-03-01T12:00:00+01:00</updated><author><name>Ada</name></author>
<summary type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Stalls open at six.</p></div>
</summary></entry></feed>"""
SUMMARY = "<description>&lt;b&gt;Stalls&lt;/b&gt; open at six.</description>"
TOWN = rss(
    item(FERRY, "ferry", "<guid isPermaLink='false'>7</guid>"),
    item(MARKET, "market", f"{SUMMARY}<pubDate>Sat, Mar 01 2031 10:00:00 +0000</pubDate>"),
)


@pytest.mark.parametrize("is_piped", [False, True])
def test_two_feeds_with_an_item_in_common_give_one_duplicate_with_no_flag(tmp_path, is_piped):
    (tmp_path / "a.xml").write_text(TOWN)
    (tmp_path / "b").write_text(ATOM)
    done = (
        tag(stdin=(TOWN + ATOM).encode()) if is_piped else tag(tmp_path / "a.xml", tmp_path / "b")
    )
    ferry, market, copy = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, b"")
    assert (ferry["id"], market["source"]) == ("news.example/7", "Town News")
    assert [row["dedup"]["status"] for row in (ferry, market)] == ["unique"] * 2
    assert copy.pop("dedup")["duplicate_of"] == "https://news.example/market"
    assert copy == {
        "id": "tag:harbour,2031:1",
        "title": MARKET,
        "summary": "<p>Stalls open at six.</p>",
        "link": "https://news.example/market?utm_source=atom",
        "time": "2031-03-01T12:00:00+01:00",
        "source": "Harbour & Co",
        "author": "Ada",
    }


def test_the_feed_or_the_entrys_source_is_the_author_and_the_time_is_read(tmp_path):
    source = '<source url="https://wire.example/">Wire</source><dc:date>2031-03-01</dc:date>'
    rows = judged(tmp_path, rss(item(FERRY), item(MARKET, more=source)))
    assert [(row.line, row.author, row.time_ms) for row in rows] == [
        (5, "Town News", None),
        (8, "Wire", 1930089600000),
    ]


def test_another_link_or_enclosure_is_another_entry_unless_a_flag_says_otherwise(reasons):
    episodes = [item(FERRY, more=f'<enclosure url="https://a.example/{n}.mp3"/>') for n in (1, 2)]
    feed = rss(item(MARKET, "a"), item(MARKET, "b"), *episodes)
    assert reasons(feed) == "new changed new changed"
    assert reasons(feed, link_field=("guid?",)) == "new exact new exact"


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("<title>Tom & Jerry&nbsp;return</title>", "Tom & Jerry return"),
        ("<title>List&lt;T&gt; explained</title>", "List<T> explained"),
        ("<title><![CDATA[a </item> b]]></title><!-- </item> -->", "a </item> b"),
        ("<description>Only a summary</description>", "Only a summary"),
        ("<title>a</title><content:encoded>&lt;p&gt;b</content:encoded>", "a\nb"),
        (
            "<media:description>c</media:description><title>a</title><description>b</description>",
            "a\nb",
        ),
        ("<title>a</title><description>b</description><image><title>c</title></image>", "a\nb"),
        (
            "<title>a</title><media:group><media:description>b</media:description></media:group>",
            "a\nb",
        ),
        ("<link>https://news.example/1</link><description/>", ""),
        ("<title>a</title><media:item><media:title>b</media:title></media:item>", "a"),
    ],
)
def test_an_entrys_text_is_what_a_reader_sees(tmp_path, written, text):
    [(_, found)] = read(tmp_path / "a", rss(f"<item>{written}</item>"))
    assert found == text


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("ISO-8859-1", "latin-1"), ("gb2312", "gb18030"), ("UTF-8", "utf-16"), ("utf-16", "utf-8")],
)
def test_an_encoding_is_taken_from_the_bytes_or_else_the_declaration(tmp_path, declared, encoding):
    written = rss(item("Café à Liège")).replace("UTF-8", declared).encode(encoding)
    assert read(tmp_path / "a", written)[0][1] == "Café à Liège"


def test_each_feed_in_a_pipe_has_its_own_encoding(tmp_path):
    feed = rss(item("Café à Liège"))
    written = (feed.replace("UTF-8", "cp1252").encode("cp1252") + feed.encode()) * 2
    assert [text for _, text in read(tmp_path / "a", written)] == ["Café à Liège"] * 4


def test_an_anchor_tells_entries_apart_unless_it_tracks(reasons):
    links = "log#v1", "log#v2", "log?utm_source=a#v2", "log#xtor=RSS-1"
    entries = (item(MARKET, link, f"<guid>a{n}</guid>") for n, link in enumerate(links))
    assert [each == "changed" for each in reasons(rss(*entries)).split()] == [
        False,
        True,
        False,
        False,
    ]


def test_without_a_link_the_content_tells_entries_apart(reasons):
    more = "<description>Read more</description><content:encoded>%s</content:encoded>"
    entries = (item("Status", more=more % text) for text in (MARKET, FERRY, MARKET))
    assert reasons(rss(*entries)) in ("new new exact", "new changed exact")


def test_episodes_with_one_link_and_no_guid_are_no_edits_of_each_other(reasons):
    first, second = (
        item(text, "show", f'<enclosure url="https://a.example/{len(text)}"/>')
        for text in (MARKET, FERRY)
    )
    assert reasons(rss(first, second, first)) == "new new exact"


def test_an_empty_feed_has_no_rows_and_another_sources_flag_is_refused(tmp_path):
    assert judged(tmp_path, rss(title="")) == []
    with pytest.raises(InputError, match="--feed mastodon reads no XML"):
        judged(tmp_path, TOWN, feed="mastodon")


def test_a_time_that_cannot_be_read_says_how_to_do_without(reasons):
    feed = rss(item(MARKET, more="<pubDate>1 Mar 2031 10:00 IST</pubDate>"))
    assert "--time-field ''" in reasons(feed)
    assert reasons(feed, time_field="") == "new"


def test_blocks_may_end_anywhere():
    def rows(blocks):
        return [
            row for each in read_rss(blocks) for row in zip(each.documents, each.lines, strict=True)
        ]

    data = (rss(item("<![CDATA[</item>]]>"), "<!-- <item> -->") + ATOM).encode()
    assert rows(data[at : at + 1] for at in range(len(data))) == rows([data])
    assert len(rows([data])) == 2


def test_a_bad_entry_takes_no_other_with_it(tmp_path):
    bad = [item("\udce9"), item("a", more="<category/>" * 10_000), "<item><guid>1</guid></item>"]
    written = rss(*bad, item(MARKET)).encode(errors="surrogateescape")
    found = [text for _, text in read(tmp_path / "a", written)]
    assert all(map(str.startswith, found, ["not valid UTF-8", "an entry may", "no text", MARKET]))
    assert len(found) == 4


def test_a_feed_that_is_cut_short_is_an_error_after_its_whole_entries():
    done = tag(stdin=TOWN[: TOWN.index("Stalls")].encode())
    assert (done.returncode, done.stdout.count(b"\n")) == (1, 1)
    assert b"cut short" in done.stderr


@pytest.mark.parametrize(
    ("name", "written", "cause"),
    [
        ("a", f"{DECLARATION}<opml><item>a</item></opml>", "the root 'opml'"),
        ("a", "<catalog>\n  <book>a</book>\n</catalog>", "the root 'catalog'"),
        ("a", "<!DOCTYPE html>\n<html>\n<p>a</p>", "the root 'html'"),
        ("a.xml", "<feed><product>a</product></feed>", "the root 'feed'"),
        ("a.xml", "Not found", "cut short or damaged"),
        ("a", TOWN.replace("<rss", '<!DOCTYPE rss [<!ENTITY a "b">]><rss'), "declares entities"),
        ("a", TOWN.replace("UTF-8", "rot13"), "encoding 'rot13' is not known"),
    ],
    ids=lambda value: value[:20],
)
def test_other_xml_is_refused_by_name(tmp_path, name, written, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name, written)


@pytest.mark.parametrize(
    "line", ["<p>One</p>", "<ada> hello", "<34>Oct 11 su: failed", "<br/>", "<ada>"]
)
def test_lines_that_start_with_a_tag_are_still_lines(tmp_path, line):
    assert [text for _, text in read(tmp_path / "a", f"{line}\n{line}\n")] == [line] * 2


def test_a_value_is_one_entry_bare_or_in_its_feed():
    bare, within = (json.loads(entry_to_json(each.encode())) for each in (item("a", "b"), ATOM))
    assert (bare["source"], within["source"]) == ("news.example", "Harbour & Co")
    for value in TOWN, rss():
        with pytest.raises(InputError, match="must be one entry"):
            entry_to_json(value.encode())


@pytest.mark.parametrize("encoding", [b"iso-2022-jp", b"idna", b"rot13"])
def test_a_value_that_is_not_in_its_encoding_is_invalid(encoding):
    value = b'<?xml version="1.0" encoding="%s"?><item><title>\x1b$B-!\xff</title></item>'
    with pytest.raises(InputError, match=encoding.decode()):
        entry_to_json(value % encoding)
