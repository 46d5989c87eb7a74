import subprocess
import sys

import pytest

from stream_dedup import Config, Feature, SettingsError
from stream_dedup.formats.fields.extract import Extractor
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.matching import resolve


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"s": 3, "m": 4}, "m .4. cannot exceed s .3."),
        ({"s": 20, "m": 10}, "too many keys"),
        ({"k": 100, "s": 100}, "10000 samples"),
        ({"sampler": "bottom-k"}, "cannot be banded.*verify=sample"),
        ({"sampler": "modulo", "k": 2}, "cannot be banded"),
        ({"sampler": "modulo", "verify": "bits"}, "scored by containment"),
        ({"sampler": "modulo", "modulus": 0}, "modulus must be a whole number"),
        ({"modulus": 8}, "modulus is for sampler=modulo"),
        ({"bits": 2}, "bits is for verify=bits"),
        ({"verify": "bits", "bits": 3}, "bits must be 1, 2, 4"),
        ({"verify": "bits", "containment": 0.9}, "containment needs verify=sample"),
        ({"sampler": "weighted", "verify": "sample"}, "ignores the weights"),
        ({"sampler": "minhash", "features": [Feature("a", weight=1.5)]}, "use sampler=weighted"),
        ({"features": "text"}, "features must be a list"),
        ({"features": [Feature("a")] * 33}, "the most is 32"),
    ],
)
def test_methods_that_cannot_work_are_refused_with_the_cause(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Config(**settings)


@pytest.mark.parametrize(
    ("feature", "cause"),
    [
        (Feature("a", weight=-1), r"feature 1 \('a'\): weight must be from 0"),
        (Feature("a", weight=float("nan")), "weight must be from 0"),
        (Feature("a", weight="heavy"), "Expected `float`, got `str`"),
        (Feature("a", weight=0), "nothing to compare"),
        (Feature(" "), "must name a field"),
        (Feature("a", "colour"), "kind must be one of text, number"),
        (Feature("a", shingle="word:0"), "shingle must be"),
        (Feature("a", radius=1), "radius is for the kind number or point"),
        (Feature("a", "number"), "needs a radius"),
        (Feature("a", "number", radius=1, step=2), "at most the radius"),
        (Feature("a", "point", radius=1, step=0.001), "too many features"),
        (Feature("a", "bytes", size=0), "size must be from 1"),
        ({"field": "a", "wieght": 2}, "unknown field `wieght`"),
        ({"kind": "set"}, "missing required field `field`"),
        ("a", "Expected `object`"),
    ],
)
def test_bad_features_are_refused_with_the_cause(feature, cause):
    with pytest.raises(SettingsError, match=cause):
        Config(features=[feature])


@pytest.mark.parametrize(
    ("feature", "method"),
    [
        (Feature("a", weight=3), ("minhash", "sample", 0)),
        (Feature("a", weight=0.5), ("weighted", "bits", 8)),
        (Feature("a", "weights"), ("weighted", "bits", 8)),
    ],
)
def test_the_weights_pick_the_sampler(feature, method):
    recipe, _ = resolve(Config(features=[feature]))
    assert (recipe.sampler, recipe.verify, recipe.bits) == method


def test_a_file_and_python_give_the_same_settings(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text('[[features]]\nfield = "price"\nkind = "number"\nradius = 50\n')
    loaded = Sources({"config": str(path), "threshold": ".8"}, {}).section(Config)
    written = Config(threshold=0.8, features=[Feature("price", "number", radius=50.0, step=10)])
    assert {loaded} == {written}


def test_features_and_a_text_field_are_refused_together():
    with pytest.raises(SettingsError, match="drop --text-field"):
        Extractor(Fields(text_field=("body",)), Config(features=[Feature("title")]))


def test_the_default_path_loads_no_rare_method():
    script = "import sys, stream_dedup; stream_dedup.Deduplicator().check('a'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    rare = {"lazy", "weighted", "modulo", "b_bit", "combined", "lexbor", "analysis"}
    assert not rare & {name.rpartition(".")[2] for name in loaded}
