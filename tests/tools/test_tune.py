import pytest

from stream_dedup import Config, Deduplicator
from tests.methods.pairs import second_verdicts, word_pairs
from tests.tools.texts import words


def curve(plan):
    return {point["resemblance"]: point["chance"] for point in plan["curve"]}


def shape(plan):
    return {name: plan[name] for name in "ksm"}


@pytest.mark.parametrize(
    ("preset", "chances"),
    [("altavista", [0.0258, 0.4151, 0.8786]), ("bing", [0.0946, 0.5246, 0.8663])],
)
def test_the_curves_of_the_search_engines_have_their_known_values(tool, preset, chances):
    plan = tool("tune", "--preset", preset, "--json").json["current"]
    assert [curve(plan)[p] for p in (0.8, 0.9, 0.95)] == pytest.approx(chances, abs=1e-4)
    assert plan["keys"] == 15


@pytest.mark.parametrize(
    ("threshold", "recall", "most_keys"), [(0.3, 0.9, 20), (0.8, 0.99, 40), (0.9, 0.5, 1)]
)
def test_a_recommendation_keeps_within_what_was_asked(tool, threshold, recall, most_keys):
    options = "--threshold", threshold, "--recall", recall, "--most-keys", most_keys
    plan = tool("tune", "--json", *options).json["recommended"]
    assert plan["chance_at_threshold"] >= recall
    assert plan["keys"] <= most_keys
    assert curve(plan)[0.05] < recall / 2


def test_the_engine_finds_pairs_as_often_as_the_recommendation_says(tool):
    plan = tool("tune", "--json", "--threshold", 0.8, "--recall", 0.7).json["recommended"]
    config = Config(shingle="word:1", verify="none", ignore_changes=True, **shape(plan))
    found = [each.is_duplicate for each in second_verdicts(config, word_pairs(2000, 32, 4))]
    assert sum(found) / 2000 == pytest.approx(plan["chance_at_threshold"], abs=0.04)


@pytest.mark.parametrize(
    "settings", [{}, {"store": "hashes"}, {"verify": "bits"}, {"preset": "bing"}], ids=str
)
def test_the_bytes_are_close_to_what_an_index_takes(tool, tmp_path, settings):
    flags = [f"--{name}={value}" for name, value in settings.items()]
    promised = tool("tune", "--json", *flags).json["current"]["most_bytes"]
    texts, config = [words(0, 140, f"t{n}w") for n in range(3000)], Config(**settings)
    promised += config.keeps_text * sum(map(len, texts)) / len(texts)
    with Deduplicator(config, tmp_path / "state") as dedup:
        dedup.check_many(texts)
    with Deduplicator(config, tmp_path / "state") as dedup:
        assert dedup.info().disk_bytes / len(texts) == pytest.approx(promised, rel=0.2)


def test_the_plot_marks_the_threshold_and_the_last_line_is_flags_that_work(tool):
    lines = tool("tune", "--threshold", 0.72, "--recall", 0.99).lines
    [marked] = [line for line in lines if line.startswith("> 0.720")]
    assert marked.endswith("#" * 20)
    flags = lines[-1].removeprefix("Recommended: ").split()
    assert tool("tune", *flags, "--recall", 0.99).lines[-1].startswith("Recommended, and in use")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--threshold", 0.01], "raise --most-keys, or lower --recall"),
        (["--threshold", 0], "threshold must be above 0"),
        (["--recall", 1], "--recall"),
        (["--s", 3, "--m", 4], "cannot exceed s"),
        (["--sampler", "modulo"], "no bands to tune"),
        (["--sampler", "bottom-k"], "cannot be banded"),
    ],
)
def test_what_cannot_be_tuned_is_refused_with_the_cause(tool, arguments, cause):
    assert cause in tool("tune", *arguments, code=2).err
