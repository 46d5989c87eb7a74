import pytest

from stream_dedup.formats.fields.anchors import html_links

A, B = "https://example.org/a", "http://example.org/b"


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        (f"<p>See <a href=\"{A}\">this</a> and <A\nHREF = '{B}'>that</A></p>", [A, B]),
        (f"<a href={A}>one<a href={B}>two", [A, B]),
        (f'<a href=" {A} "><img src="{B}"></a> #tag', [B, A]),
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
    assert list(html_links(markup)) == links


@pytest.mark.parametrize(
    "unit", ["<a ", '<a href="', "<a x= ", "<a href=x></a>", "<b> ", "&#", " "]
)
def test_a_megabyte_of_broken_markup_ends(unit):
    start = f'<a href="{A}">'
    assert html_links(start + unit * (10**6 // len(unit))) == (A,)
