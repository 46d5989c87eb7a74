import numpy as np
import pytest

from stream_dedup import Config, Deduplicator, Feature, InputError
from stream_dedup.analysis.overlap import overlap
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher
from tests.formats.helpers import decode
from tests.methods.pairs import verdict

PRICE = Feature("v", "number", radius=50, step=10)
PLACE = Feature("v", "point", radius=1, step=1 / 30)
SET, WEIGHTS, BYTES = Feature("v", "set"), Feature("v", "weights"), Feature("v", "bytes", size=2)


def shares(config, first, second):
    return overlap(Sketcher(resolve(config)[0]).features([first, second]))


def of_values(feature, first, second, **settings):
    return shares(Config(features=[feature], **settings), {"v": first}, {"v": second})


def test_known_values():
    assert shares(Config(shingle="char:2"), "baca", "vaca").resemblance == 1 / 2
    assert shares(Config(shingle="char:3"), "baca", "vaca").resemblance == 1 / 3
    hamlet = "to be or not to be, that is the question"
    assert shares(Config(shingle="word:4"), hamlet, "").first == 7


@pytest.mark.parametrize("start", [1, 999.9, -1003, 1e9 + 5])
@pytest.mark.parametrize(("apart", "shared"), [(0, 10), (20, 8), (50, 5), (100, 0)])
def test_numbers_share_by_their_distance_wherever_they_are(start, apart, shared):
    assert of_values(PRICE, start, start + apart) == (10, 10, shared)


@pytest.mark.parametrize("step", [(0.5, 0), (0, -0.5), (0.3, 0.4)])
def test_points_share_the_overlap_of_two_discs_in_any_direction(step):
    lens = 2 * np.arccos(0.25) - 0.25 * 3.75**0.5
    found = of_values(PLACE, [-0.11, 7.02], np.add([-0.11, 7.02], step))
    assert found.resemblance == pytest.approx(lens / (2 * np.pi - lens), abs=0.01)


@pytest.mark.parametrize(
    ("feature", "first", "second"),
    [
        (PRICE, 0, " -0.0"),
        (PRICE, np.float32(2.5), b"2.5"),
        (PLACE, [52.5, 13], "52.5, 13"),
        (PLACE, {"lat": 52.5, "lng": 13}, {"x": "52.5", "y": 13.0}),
        (SET, [7, "b", "b", 2.5], "b, 7,2.5"),
        (SET, {7.0, b"b"}, ("7", "b")),
        (SET, np.arange(3), range(3)),
        (WEIGHTS, {"a": 2, "b": "1", "c": 0}, ["a", "b", "a"]),
        (BYTES, "é", b"\xc3\xa9"),
    ],
)
def test_spellings_of_one_value_are_exact_copies(feature, first, second):
    assert verdict(Config(features=[feature]), {"v": first}, {"v": second}).reason == "exact"


def test_close_numbers_with_the_same_neighbours_are_near_but_not_exact():
    found = verdict(Config(features=[PRICE]), {"v": 101}, {"v": 102})
    assert (found.reason, found.similarity) == ("near", 1)


def test_sets_and_bytes_are_compared_as_they_are():
    assert of_values(SET, ["a", "b", "c"], ["A", "b", "c", "d"]) == (3, 4, 2)
    assert of_values(BYTES, b"\x00\xff\x01\x02", b"\x09\xff\x01\x02") == (3, 3, 2)
    assert of_values(BYTES, b"\x00", b"\x00\x00") == (1, 1, 0)


def test_real_weights_are_the_sums_of_minima_and_maxima():
    found = of_values(Feature("v", "weights", 2), {"a": 0.5, "b": 2}, {"a": 1.5, "c": 0.25})
    assert found == (5, 3.5, 1)


@pytest.mark.parametrize(("weight", "expected"), [(0, 0), (1, 0.2), (8, 2 / 3), (2.5, 5 / 13)])
def test_a_title_can_count_for_more_than_a_body(weight, expected):
    config = Config(shingle="word:1", features=[Feature("title", weight=weight), Feature("body")])
    first, second = ({"title": "Dam bursts", "body": body} for body in ("a b c d", "e f g h"))
    assert shares(config, first, second).resemblance == pytest.approx(expected)


def test_a_new_word_in_a_short_title_counts_only_for_its_weight():
    config, body = Config(features=[Feature("title"), Feature("body")]), " ".join("abcdefghijklm")
    first, second = ({"title": title, "body": body} for title in ("Grey sofa", "Gray sofa"))
    assert verdict(config, first, second).similarity == pytest.approx(12 / 14, abs=1e-4)


def test_a_word_in_one_field_is_not_that_word_in_another():
    config = Config(features=[Feature("a"), Feature("b")])
    assert verdict(config, {"a": "same words"}, {"b": "same words"}).reason == "new"


def test_a_message_that_lacks_fields_is_not_contained_in_a_whole_one():
    config = Config(features=[PRICE, Feature("text")])
    whole = {"v": 100, "text": " ".join(f"w{n}" for n in range(12))}
    assert verdict(config, whole, {"v": 100}).reason == "new"


@pytest.mark.parametrize("content", [None, {}, {"v": None}, {"v": ""}])
@pytest.mark.parametrize("feature", [PRICE, PLACE, SET, WEIGHTS, BYTES, Feature("v")])
def test_absent_values_never_match(feature, content):
    assert verdict(Config(features=[feature]), content, content).reason == "empty"


def test_distinct_numbers_applies_to_any_number_of_text_fields():
    config = Config(features=[Feature(name) for name in "abcde"], distinct_numbers=True)
    first = dict.fromkeys("abcde", " ".join(map(str, range(70))))
    assert verdict(config, first, first | {"e": first["e"] + " more"}).reason == "near"
    assert verdict(config, first, first | {"e": first["e"] + "9"}).reason == "changed"


def test_the_api_follows_field_paths():
    config = Config(features=[{"field": "ad.tags|tags", "kind": "set"}])
    assert verdict(config, {"ad": {"tags": [1, 2]}}, {"tags": [2, 1]}).reason == "exact"


@pytest.mark.parametrize(
    ("feature", "good", "bad", "cause"),
    [
        (PRICE, 1, "cheap", "expected a finite number, found 'cheap'"),
        (PRICE, 1, "nan", "finite"),
        (PRICE, 1, 10**400, "finite"),
        (PRICE, 1, True, "found a boolean"),
        (PRICE, 1, 1e300, "too large for a grid step of 10"),
        (PLACE, [1, 2], [1], "expected a point"),
        (PLACE, [1, 2], {"lat": 1, "lon": None}, "found null"),
        (SET, [1], [[1]], "strings or numbers, found an array"),
        (SET, [1], {"a": 1}, "expected an array, found an object"),
        (WEIGHTS, {"a": 1}, {"a\x1b": -1}, r"weight of 'a\\x1b' must be from 0"),
        (BYTES, "ab", 7, "expected bytes or a string"),
        (Feature("v"), "ab", 7, "expected a string"),
        (Feature("v", weight=1000), "ab", "a " * 20_000, "the most is 10,000,000"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_value_makes_only_its_own_message_invalid(feature, good, bad, cause):
    config = Config(features=[feature])
    decoded = decode({"v": good}, {"v": bad}, {"v": good}, config=config)
    assert list(decoded.errors) == [1]
    with Deduplicator(config) as dedup:
        with pytest.raises(InputError, match=cause):
            dedup.check_many([{"v": good}, {"v": bad}])
        assert dedup.check({"v": good}).reason == "new"


def test_repeating_refuses_a_fraction_in_a_message():
    config = Config(features=[WEIGHTS], sampler="minhash")
    with pytest.raises(InputError, match="only the sampler `weighted` takes fractions"):
        verdict(config, {"v": {"a": 1}}, {"v": {"a": 1.5}})


def test_the_api_wants_mappings():
    with Deduplicator(Config(features=[SET])) as dedup:
        with pytest.raises(InputError, match="mapping of fields, not str"):
            dedup.check("a, b")
        with pytest.raises(InputError, match="use check for one"):
            dedup.check_many({"v": [1]})


def test_binary_kafka_values_are_compared_by_their_bytes():
    config = Config(features=[Feature("@value", "bytes")])
    value = np.random.PCG64(1).random_raw(100).tobytes()
    decoded = decode(b"\xff" + value, b"\xfe\x00" + value[:-9], config=config)
    assert verdict(config, *decoded.contents).reason == "near"
