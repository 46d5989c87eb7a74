import pytest

from stream_dedup import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.curve import chance_found, fit_bands
from stream_dedup.sketch.markup import page_text
from stream_dedup.sketch.sketcher import Sketcher
from tests.methods.pairs import second_verdicts, verdict, word_pairs

PAIRS = 1000
PROSE = "The dam above the old mill gave way at dawn and the river took the lower bridge with it"


@pytest.mark.parametrize(
    ("settings", "shared", "own", "chance"),
    [
        ({"preset": "altavista"}, 32, 4, 0.0258),
        ({"preset": "altavista"}, 36, 2, 0.4151),
        ({"preset": "altavista"}, 38, 1, 0.8786),
        ({"preset": "bing"}, 32, 4, 0.0946),
        ({"preset": "bing"}, 36, 2, 0.5246),
        ({"preset": "bing"}, 38, 1, 0.8663),
        ({"preset": "bing", "k": 5, "s": 20, "m": 1}, 24, 8, 0.8019),
        ({"preset": "bing", "k": 2, "s": 6, "m": 2}, 12, 14, 0.0952),
        ({"preset": "altavista", "sampler": "lazy-biased"}, 36, 2, 0.4151),
    ],
)
def test_hit_rates_follow_the_formula(settings, shared, own, chance):
    config = Config(**settings)
    recipe, _ = resolve(config)
    formula = chance_found(shared / (shared + 2 * own), recipe.k, recipe.s, recipe.m)
    assert formula == pytest.approx(chance, abs=1e-4)
    verdicts = second_verdicts(config, word_pairs(PAIRS, shared, own, shingle=6))
    rate = sum(each.is_duplicate for each in verdicts) / PAIRS
    assert abs(rate - chance) < 4 * (chance * (1 - chance) / PAIRS) ** 0.5


@pytest.mark.parametrize("preset", ["altavista", "bing"])
def test_the_search_engines_look_up_15_megashingles_and_no_anchors(preset):
    assert Sketcher(resolve(Config(preset=preset))[0])([PROSE]).keys.shape == (1, 15)


def test_fitted_bands_never_change():
    assert [fit_bands(t) for t in (0.01, 0.3, 0.5, 0.6, 0.8, 0.9, 1)] == [
        (1, 64, 1),
        (1, 7, 1),
        (3, 18, 1),
        (4, 17, 1),
        (8, 13, 1),
        (14, 9, 1),
        (32, 1, 1),
    ]


def test_html_ignores_case_markup_scripts_and_styles():
    dressed = (
        "<!DOCTYPE html><html><head><style>p { color: red }</style></head><!-- <p>old</p> -->"
        f"<body><script>let a = '<p>';</script><p title='a > b'>{PROSE.upper()[:6]}<b>M</b>"
        f"{PROSE[7:].replace(' at ', '<br>at&nbsp;')}</p></body>"
    )
    assert verdict(Config(preset="html"), PROSE, dressed).reason == "exact"


def test_html_keeps_the_urls_of_links_and_images_as_words():
    page = (
        '<a href="//a.org/X?b=1&amp;c=2">see</a><img src="pics/a b.png"><a href="#top">up</a>'
        '<img src="data:image/png;base64,AAAA"><a href>no</a>'
    )
    words = ["http://a.org/X?b=1&c=2", "see", "http://pics/a%20b.png", "up", "no"]
    assert page_text(page).split() == words


def test_pages_that_differ_only_in_their_images_are_not_copies():
    def gallery(name):
        return "<h1>Photos from the weekend</h1>" + "".join(
            f'<img src="/{name}/{n}.jpg">' for n in range(20)
        )

    config = Config(preset="html")
    assert not verdict(config, gallery("lake"), gallery("town")).is_duplicate
    assert verdict(config, gallery("lake"), gallery("lake") + "<p>new").reason == "near"


def test_a_long_page_reads_the_same_across_the_cuts_between_its_pieces():
    page = "".join(f"<tr><td>w<i>{n}</i></td><script>x<y</script></tr>" for n in range(2000))
    assert page_text(f"<table>{page}</table>").split() == [f"w{n}" for n in range(2000)]


@pytest.mark.parametrize("unit", ["<div>", "<b a=1><p>", "<", "<a b ", "<!--", "<a b='", "\ud800<"])
def test_text_before_broken_or_endlessly_nested_markup_is_kept(unit):
    assert page_text("kept " + unit * 20_000).split()[0] == "kept"
