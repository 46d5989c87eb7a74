from datetime import timedelta

import pytest

from stream_dedup import Config
from stream_dedup.errors import SettingsError
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import Sources
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.units import duration_ms, size_bytes


@pytest.fixture
def load(tmp_path):
    def load(file="", variables=None, section=Config, **flags):
        (tmp_path / "settings.toml").write_text(file, "utf-8")
        environment = {f"STREAM_DEDUP_{name}": value for name, value in (variables or {}).items()}
        return Sources({"config": tmp_path / "settings.toml", **flags}, environment).section(
            section
        )

    return load


def test_flags_override_variables_which_override_the_file(load):
    file = 'threshold = 0.7\nwindow = "1h"\nseed = 3'
    config = load(file, {"THRESHOLD": "0.8", "WINDOW": "2h"}, threshold="0.9", window=None)
    assert (config.threshold, config.window, config.seed) == (0.9, "2h", 3)


def test_a_false_or_zero_flag_overrides_too(load):
    config = load("distinct_numbers = true\nseed = 5", distinct_numbers=False, seed=0)
    assert (config.distinct_numbers, config.seed) == (False, 0)


def test_nothing_given_is_the_defaults(load):
    assert load(variables={"THRESHOLD": ""}) == Config()


def test_a_variable_may_name_the_file(tmp_path):
    (tmp_path / "a.toml").write_text("\ufeffmax-state-size = 5_000_000", "utf-8")
    sources = Sources({}, {"STREAM_DEDUP_CONFIG": str(tmp_path / "a.toml")})
    assert sources.section(Config).max_state_bytes == 5_000_000


def test_variables_are_read_as_people_write_them(load):
    config = load(variables={"THRESHOLD": ".8", "DISTINCT_NUMBERS": "Yes", "MEMORY": "1GiB"})
    assert (config.threshold, config.distinct_numbers, config.memory_bytes) == (0.8, True, 2**30)


def test_a_list_in_a_variable_has_commas(load):
    variables = {"BROKERS": "a:1,b:2", "INPUT_TOPIC": "x,y", "OUTPUT_TOPIC": "z"}
    kafka = load(variables=variables, section=KafkaSettings)
    assert (kafka.brokers, kafka.input_topic) == ("a:1,b:2", ("x", "y"))


def test_the_variables_that_kubernetes_adds_are_no_error(load):
    names = ["SERVICE_HOST", "PORT", "PORT_9464_TCP_ADDR", "METRICS_SERVICE_PORT_HTTP"]
    assert load(variables=dict.fromkeys(names, "1")) == Config()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"file": "treshold = 0.5"}, "unknown setting 'treshold' in .*did you mean threshold"),
        ({"file": "[matching]\nthreshold = 0.5"}, "unknown setting 'matching'"),
        ({"variables": {"WINDOWS": "1h"}}, "unknown variable STREAM_DEDUP_WINDOWS.*mean window"),
        ({"file": "window = 1h"}, "settings.toml is not valid TOML"),
        ({"config": "absent.toml"}, "cannot read absent.toml"),
        ({"file": "window = 60"}, "window must be a duration"),
        ({"file": "threshold = [1]"}, "threshold: Expected"),
        ({"threshold": "high"}, "threshold: Expected"),
        ({"variables": {"DISTINCT_NUMBERS": "maybe"}}, "distinct_numbers: Expected"),
    ],
)
def test_a_mistake_in_a_source_is_named(load, given, message):
    with pytest.raises(SettingsError, match=message):
        load(**given)


BAD_VALUES = {
    "preset": ["tweets", None],
    "threshold": [0, -1, 1.01, 80, float("nan"), "0.5"],
    "containment": [-0.1, 2, float("nan")],
    "shingle": ["word", "word:0", "byte:3", "char:-1", 3],
    "window": ["0s", "-1h", "24", "1y", "", timedelta(0), "9" * 18 + "w"],
    "scope": ["local", "field:", None],
    "memory": ["100MB", "lots", 0],
    "max_state_size": ["10kB", 0, "-1GB"],
    "distinct_numbers": ["no", 2],
    "seed": [-1, 2**63, 1.5],
    "k": [0, 1000],
    "m": [7],
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name, values in BAD_VALUES.items() for value in values]
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(SettingsError, match=rf"\b{name}\b"):
        Config(**{name: value})


def test_bands_with_too_many_keys_are_refused():
    with pytest.raises(SettingsError, match="too many keys"):
        Config(s=40, m=20)


def test_given_bands_override_those_that_the_threshold_picks():
    recipe, rule = resolve(Config(threshold=0.8, k=3, s=16, m=1))
    assert (recipe.k, recipe.s, recipe.m, rule.threshold) == (3, 16, 1, 0.8)


@pytest.mark.parametrize(("threshold", "share"), [(0.4, 0.9), (0.6, 0.9), (0.8, 0.95), (1, 0)])
def test_a_stricter_threshold_tightens_containment(threshold, share):
    assert resolve(Config(threshold=threshold, ignore_changes=True))[1].containment == share


def test_a_copy_needs_to_share_less_while_its_words_are_checked():
    rules = (resolve(Config(ignore_changes=ignores))[1] for ignores in (False, True))
    assert [(rule.containment, rule.wrapping) for rule in rules] == [(0.85, 0.9), (0.9, 0)]


def test_durations_and_sizes_have_units():
    durations = ["250ms", "90s", "1.5 H", "7d", timedelta(minutes=2)]
    assert [duration_ms("", d) for d in durations] == [250, 90_000, 5_400_000, 604_800_000, 120_000]
    assert [size_bytes("", s) for s in (7, "2kB", "1.5GB", "2Mi")] == [7, 2000, 15 * 10**8, 2**21]
