import json
import random
import subprocess

import pytest

from stream_dedup import Config
from stream_dedup.analysis.compare import compare
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher
from tests.engine.streams import new_text
from tests.files.helpers import PROCESS
from tests.kafka.harness import COMMAND
from tests.methods.pairs import verdict
from tests.tools.texts import AD_SETTINGS, ADS, MARKED_UP, words

DAM = "Dam bursts near the old mill and floods town"
UNREAD = {"preset": "article", "ignore_changes": True}
RETWEET = "RT @news: dam bursts near the old mill and floods village"
LINK = "https://example.org"


@pytest.mark.parametrize(("shingle", "jaccard"), [("char:2", 1 / 2), ("char:3", 1 / 3)])
def test_json_has_the_known_jaccard(tool, shingle, jaccard):
    assert (
        tool("compare", "baca", "vaca", "--shingle", shingle, "--json").json["jaccard"] == jaccard
    )


def test_hamlet_has_seven_shingles_of_four_words(tool):
    hamlet = "to be or not to be, that is the question"
    found = tool("compare", hamlet, hamlet, "--shingle", "word:4", "--json").json
    assert (found["sizes"]["shared"], found["jaccard"]) == (7, 1)


def test_jaccard_stays_exact_when_the_hashes_of_two_shingles_collide():

    config, names = Config(shingle="word:1"), [f"w{n}" for n in range(300_000)]
    seen = {}
    hashes = Sketcher(resolve(config)[0]).features(names).hashes.data.tolist()
    a, b = next(
        (seen[key], name)
        for key, name in zip(hashes, names, strict=True)
        if seen.setdefault(key, name) != name
    )
    assert compare(a, b, config).overlap == (1, 1, 0)
    assert compare(f"{a} {b}", b, config).overlap == (2, 1, 1)


def test_json_has_every_part_of_the_story(tool):
    found = tool("compare", "--json", "--ignore-changes", DAM, RETWEET).json
    assert found.keys() == {
        *("verdict", "explanation", "jaccard", "containment", "sizes", "estimates"),
        *("supershingles", "megashingles", "chance_found", "keys_shared", "random_bits"),
        *("normalised", "shingles", "fields", "changes", "decoration"),
    }
    assert found["normalised"] == [DAM.lower(), RETWEET.removeprefix("RT @news: ")]
    assert found["shingles"]["shared"][:2] == ["dam bursts", "bursts near"]
    assert found["shingles"]["only_first"] == ["floods town"]
    assert found["shingles"]["only_second"] == ["floods village"]
    assert found["jaccard"] == found["estimates"]["stored"] == 7 / 9
    agreeing = sum(found["supershingles"])
    assert found["megashingles"] == agreeing * (agreeing - 1) // 2 <= found["keys_shared"]
    assert found["verdict"] == {
        "status": "duplicate",
        "reason": "near",
        "duplicate_of": "first",
        "similarity": 0.7778,
    }


def test_json_names_the_words_that_made_a_pair_changed(tool):
    found = tool("compare", "--json", DAM, RETWEET).json
    assert found["change"] == {"kind": "replaced", "first": "town", "second": "village"}
    assert (found["verdict"]["reason"], found["verdict"]["similar_to"]) == ("changed", "first")


def test_the_words_that_changed_in_a_long_text_are_named():
    story = " ".join(f"Lorry {n} {new_text(random.Random(n))}." for n in range(20))
    result = compare(story, story.replace("Lorry 7", "Lorry 70"), Config(preset="article"))
    assert result.changes == [("7", "70")]


def test_the_decoration_that_was_set_aside_is_named(tool):
    pair = f"{DAM} - Bay News", f"UPDATE 2-{DAM.replace('town', 'city')} #flood"
    found = tool("compare", "--json", *pair).json
    assert found["changes"] == [
        {"kind": "replaced", "first": "town Bay News", "second": "city flood"}
    ]
    assert found["decoration"] == [{"first": "", "second": "UPDATE 2"}]
    assert 'set aside "UPDATE 2" in the second' in tool("compare", DAM, f"UPDATE 2-{DAM}").lines


def test_the_links_of_stripped_html_are_compared(tool):
    first, second = (f'<p><a href="{LINK}/{page}">{DAM}</a>' for page in "ab")
    found = tool("compare", "--json", "--strip-html", first, second).json
    assert found["change"]["second"] == f"{LINK}/b"


def test_containment_is_given_both_ways(tool):
    found = tool("compare", "--json", words(0, 41), words(0, 11)).json
    assert found["containment"] == {"first_in_second": 0.25, "second_in_first": 1}


def test_people_get_the_same_story_without_trailing_spaces(tool):
    done = tool("compare", "--ignore-changes", DAM, RETWEET)
    assert {
        f"first {DAM.lower()}",
        "only first (1) floods town",
        "resemblance 0.778 exactly",
        "containment 0.875 of the second is in the first",
        "verdict duplicate (near, 0.7778)",
    } <= set(done.lines)
    assert any(line.startswith("supershingles [") for line in done.lines)
    assert " \n" not in done.out


@pytest.mark.parametrize(
    ("first", "second", "settings", "reason", "explanation"),
    [
        (DAM, "!!!", {}, "empty", "Nothing is left of the second"),
        ("", DAM, {}, "new", "Nothing is left of the first"),
        (DAM, DAM.upper(), {}, "exact", "equal after normalising"),
        (DAM, DAM + " wow", {}, "near", "reaches the threshold, 0.6"),
        (DAM, RETWEET, {}, "changed", 'the second has "village" in place of "town".'),
        (DAM, DAM.replace("and", "and never"), {}, "changed", 'the second adds "never".'),
        (DAM.replace("and", "and never"), DAM, {}, "changed", 'the second leaves out "never".'),
        (f"{DAM} {LINK}/1", f"{DAM} {LINK}/2", {}, "changed", f'has "{LINK}/2" in place'),
        (f"{DAM} {LINK}", f"So sad {LINK}", {"match_links": True}, "link", "every full link"),
        (
            DAM,
            DAM.replace("o", "0"),
            {"preset": "spam"},
            "exact",
            "equal",
        ),
        (words(0, 90), words(0, 200), {"preset": "article"}, "changed", 'adds "w90 w91'),
        (words(0, 41), words(0, 11) + "…", {}, "contained", "0.85 of the second is in the first"),
        (words(0, 200), words(0, 500), UNREAD, "wrapped", "0.8 of the first"),
        (words(0, 20), words(0, 200), UNREAD, "new", "too much longer"),
        (words(0, 5), words(0, 11), UNREAD, "new", "first is too short"),
        (
            "Fed cuts rates again",
            "FLASH: Fed cuts rates again - Ouest Sud",
            {},
            "wrapped",
            "but decoration",
        ),
        (words(0, 41), words(20, 24), {}, "new", "too short for containment"),
        (DAM, "ship 7 is late", {"distinct_numbers": True}, "new", "below the threshold, 0.6."),
        (DAM + " 1", DAM + " 2", {"distinct_numbers": True}, "changed", '"2" in place of "1"'),
        (
            {"a": words(0, 30)},
            {"a": words(1, 31)},
            {"k": 200, "s": 1, "m": 1, "features": [{"field": "a"}]},
            "new",
            "share no index key",
        ),
        (words(0, 900), words(0, 901), {"preset": "bing"}, "near", "verify nothing"),
        (words(0, 20), words(9, 29), {"preset": "bing"}, "new", "Too few supershingles"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_the_explanation_names_the_rule_that_decided(first, second, settings, reason, explanation):
    result = compare(first, second, Config(**settings))
    assert result.verdict.reason == reason
    assert explanation in result.explanation


@pytest.mark.parametrize("preset", ["social", "article"])
def test_where_nothing_is_estimated_the_explanation_never_blames_the_sample(preset):
    """It would, if the engine had a rule that the explanation does not know."""
    rng, config = random.Random(1), Config(preset=preset, k=1, s=24, m=1)
    for _ in range(25):
        start, end = rng.randrange(6), rng.randrange(7, 40)
        first, second = words(0, rng.randrange(3, 40)), words(start, end) + rng.choice(["", "…"])
        assert "what is stored" not in compare(first, second, config).explanation, (first, second)


@pytest.mark.parametrize(
    "settings",
    [
        {"sample_size": 32},
        {"verify": "bits"},
        {"sampler": "weighted"},
        {"sampler": "modulo", "sample_size": 1},
        {"sampler": "one-permutation"},
    ],
    ids=str,
)
def test_the_stored_estimate_is_the_similarity_that_the_engine_gives(settings):
    config, pair = Config(**settings, ignore_changes=True), (words(0, 600), words(20, 620))
    result = compare(*pair, config)
    assert result.verdict.similarity == verdict(config, *pair).similarity
    assert result.stored_estimate == pytest.approx(result.verdict.similarity, abs=1e-4)


def test_a_lazy_sampler_reports_its_random_bits(tool):
    done = tool("compare", "--json", "--sampler", "lazy-bytes", words(0, 300), words(9, 309))
    assert 8 <= done.json["random_bits"] < 8.2


def test_pages_are_read_from_files(tool, tmp_path):
    (tmp_path / "old.html").write_text(f"<script>x()</script><p>{DAM}")
    (tmp_path / "new.html").write_bytes(b"\xef\xbb\xbf<h1>" + DAM.encode())
    found = tool("compare", "--preset", "html", "--files", "--json", "old.html", "new.html").json
    assert (found["verdict"]["reason"], found["normalised"][0]) == ("exact", DAM.lower())


def test_fields_are_compared_one_by_one(tool):
    ads = {json.loads(line)["id"]: line for line in ADS.read_text().splitlines()}
    arguments = "compare", "--config", AD_SETTINGS, ads["bike"], ads["bike-in-another-town"]
    found = tool(*arguments, "--json").json
    shares = {each["field"]: each["jaccard"] for each in found["fields"]}
    assert (shares["title"], shares["body"], shares["place"]) == (1, 1, 0)
    assert found["sizes"]["shared"] == sum(each["shared"] for each in found["fields"])
    assert any(line.startswith("place 0.000 (0 shared") for line in tool(*arguments).lines)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["one"], 2, "takes 2 values"),
        (["--files", "no.txt", "b"], 1, "the first text: cannot read no.txt"),
        (["--shingle", "line:2", "a", "b"], 2, "shingle must be"),
        (["--config", AD_SETTINGS, "{}", "bike"], 1, "features compare JSON objects"),
        (["--config", AD_SETTINGS, "{}", '{"price": "low"}'], 1, "second text: field 'price'"),
    ],
)
def test_bad_input_is_refused_with_the_cause(tool, arguments, code, cause):
    assert cause in tool("compare", *arguments, code=code).err


def test_texts_may_start_with_a_dash_or_hold_bytes_that_are_not_utf8(tool):
    found = tool("compare", "--json", "--", "-cold \udcfe day", "cold \udcff day").json
    assert found["verdict"]["reason"] == "exact"


def test_control_codes_never_reach_the_terminal(tool):
    assert "\x1b" not in tool("compare", MARKED_UP, MARKED_UP + " more").out


def test_a_terminal_without_unicode_gets_escapes():
    process = PROCESS | {"env": PROCESS["env"] | {"PYTHONIOENCODING": "latin-1"}}
    assert rb"\u6c34" in subprocess.check_output([*COMMAND, "compare", "水", "火"], **process)
