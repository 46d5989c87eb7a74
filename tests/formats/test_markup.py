import pytest

from stream_dedup.formats.fields.links import bounded
from stream_dedup.formats.fields.markup import read_html

CASES = [
    ("<p>one</p><p>two<br>three</p>", "one two three"),
    (
        '<a href="/t">#<span>tag</span></a> <span>https://</span><span>a.io</span>',
        "#tag https://a.io",
    ),
    ("a &amp; b &lt;i&gt; &#x1F600;", "a & b <i> 😀"),
    ("a<script>if (1<2) x</script><style>p{}</style><!-- <p>no -->b", "ab"),
    ('<img alt="1 > 0">1 < 2', "1 < 2"),
    ('a <svg><title/><style id="s" /><title>icon</title></svg>b', "a b"),
    ("<td>a</td> <td>b</td>", "a b"),
    ("<b>cut \ud83d", "cut ?"),
]


@pytest.mark.parametrize(("markup", "text"), CASES, ids=range(len(CASES)))
@pytest.mark.parametrize("padding", ["", "<i></i>" * 5000], ids=["small", "large"])
def test_the_visible_text_is_the_same_for_small_and_large_markup(markup, text, padding):
    assert read_html(padding + markup).text == text


@pytest.mark.parametrize(
    "unit", ["<ul><li>", "<div>", "<script ", "<!--", '<a b="', "<a b= ", "<p><b a=1>"]
)
def test_endlessly_nested_or_unclosed_markup_ends(unit):
    assert read_html("seen " + unit * 100_000).text == "seen"


def test_a_reference_with_endless_digits_is_a_replacement_character():
    assert read_html("&#" + "9" * 50_000 + ";").text == "\ufffd"


def test_cdata_is_read_as_the_html_that_it_wraps():
    assert (
        read_html("<![CDATA[<p>One &amp; two</p>]]> three <![CDATA[four").text
        == "One & two three four"
    )


A, B = "https://example.org/a", "http://example.org/b"


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        (f"<p>See <a href=\"{A}\">this</a> and <A\nHREF = '{B}'>that</A></p>", [A, B]),
        (f"<a href={A}>one<a href={B}>two", [A, B]),
        (f'<a href=" {A} "><img src="{B}"></a> #tag', [A, B]),
        (f'<img src="{A}" width=1 height="1"><img class="emojione" src="{B}">', []),
        (f'<![CDATA[<IMG alt="x" src="{A}" width="100"/>]]>', [A]),
        (f'<a title="a > b href={B}" data-href="{B}" href="{A}" href="{B}">x</a>', [A]),
        (f'<a href="{A}">x</a><a href="{A}">y</a>', [A]),
        (f'<a href="{A}">', [A]),
        (f'<a class="mentions tag" rel="nofollow" href="{A}">mail @ann</a>', [A]),
        (f'<a href="{A}?x=1&amp;y=&#50;&copy=3&region;">x</a>', [f"{A}?x=1&y=2&copy=3&region;"]),
        ('<a href="/a">x</a><a href="mailto:a@example.org">y</a><a href="#top">z</a><a>w</a>', []),
        (f'<link href="{A}"><area href="{A}"><abbr href="{A}">x</abbr> {B}', []),
        (f'<!-- <a href="{A}">x</a> --><script>"<a href=\'{B}\'>y</a>"</script>', []),
        (f'<a href="{A}" class="u-url mention">ann</a><a class="hashtag" href="{B}">x</a>', []),
        (f'<a href="{A}" rel="nofollow tag">storm</a>', []),
        (f'<a href="{A}"> <span>@<b>ann</b></span></a><a href="{B}">&#35;storm', []),
    ],
)
def test_anchors_give_their_absolute_addresses_less_mentions_and_hashtags(markup, links):
    assert list(bounded(read_html(markup).links)) == links


@pytest.mark.parametrize(
    "unit", ["<a ", '<a href="', "<a x= ", "<a href=x></a>", "<b> ", "&#", " "]
)
def test_a_megabyte_of_broken_markup_ends(unit):
    start = f'<a href="{A}">'
    assert set(read_html(start + unit * (10**6 // len(unit))).links) == {A}


def test_a_long_address_or_a_long_list_of_sizes_loses_no_link():
    long, sizes = f"{A}?q={'x' * 5000}", ", ".join(f"{A}/{n}.jpg {n}w" for n in range(200))
    assert read_html(f'<a href="{long}">a</a><img srcset="{sizes}" src="{B}">').links == [long, B]


@pytest.mark.parametrize("between", ["<i>", "<!-- -->"])
def test_what_is_left_out_does_not_make_a_tag_of_the_text_around_it(between):
    assert read_html(f"1 <{between}b and c> d").text == "1 <b and c> d"
