import pytest

from stream_dedup.formats.fields.markup import html_to_text

CASES = [
    ("<p>one</p><p>two<br>three</p>", "one two three"),
    (
        '<a href="/t">#<span>tag</span></a> <span>https://</span><span>a.io</span>',
        "#tag https://a.io",
    ),
    ("a &amp; b &lt;i&gt; &#x1F600;", "a & b <i> 😀"),
    ("a<script>if (1<2) x</script><style>p{}</style><!-- <p>no -->b", "ab"),
    ('<img alt="1 > 0">1 < 2', "1 < 2"),
    ("<td>a</td> <td>b</td>", "a b"),
    ("<b>cut \ud83d", "cut ?"),
]


@pytest.mark.parametrize(("markup", "text"), CASES, ids=range(len(CASES)))
@pytest.mark.parametrize("padding", ["", "<i></i>" * 5000], ids=["parsed", "stripped"])
def test_the_visible_text_is_the_same_for_small_and_large_markup(markup, text, padding):
    assert html_to_text(padding + markup) == text


@pytest.mark.parametrize(
    "unit", ["<ul><li>", "<div>", "<script ", "<!--", '<a b="', "<a b= ", "<p><b a=1>"]
)
def test_endlessly_nested_or_unclosed_markup_ends(unit):
    assert html_to_text("seen " + unit * 100_000) == "seen"


def test_a_reference_with_endless_digits_is_a_replacement_character():
    assert html_to_text("&#" + "9" * 50_000 + ";") == "\ufffd"


def test_cdata_is_read_as_the_html_that_it_wraps():
    assert (
        html_to_text("<![CDATA[<p>One &amp; two</p>]]> three <![CDATA[four")
        == "One & two three four"
    )
