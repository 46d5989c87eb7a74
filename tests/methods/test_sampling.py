"""Every method through the engine, its index and a restart."""

import numpy as np
import pytest

from stream_dedup import Config, Deduplicator, Feature, SettingsError
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.features import combined
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.reference.hashing import mix
from stream_dedup.sketch.samplers.modulo import MOST_KEYS, modulo
from stream_dedup.sketch.sketcher import Sketcher
from tests.engine.streams import Driver, Message
from tests.methods.cases import FIELDS, METHODS, message, stored
from tests.methods.pairs import verdict, word_pairs


@pytest.mark.parametrize("name", METHODS)
def test_copies_are_found_after_a_restart(name, tmp_path):
    config, pairs = (
        Config(**METHODS[name]),
        [(a, f"Update: {a}") for a, _ in word_pairs(30, 600, 1)],
    )
    with Deduplicator(config, tmp_path) as dedup:
        assert dedup.check_many([]) == []
        assert dedup.check("").reason == "empty"
        assert {v.reason for v in dedup.check_many([a for a, _ in pairs], ids=range(30))} == {"new"}
        assert [dedup.check("hi").reason for _ in range(2)] == ["new", "exact"]
    with Deduplicator(config, tmp_path) as dedup:
        verdicts = dedup.check_many([b for _, b in pairs])
    assert [(v.reason, v.duplicate_of) for v in verdicts] == [("near", str(n)) for n in range(30)]


@pytest.mark.parametrize("name", METHODS)
def test_a_sketch_does_not_depend_on_its_batch(name):
    sketch = Sketcher(resolve(Config(**METHODS[name]))[0])
    texts = [" ".join(f"w{n}" for n in range(size)) for size in (0, 1, 900, 0, 5, 70, 70, 0)]
    assert stored(sketch(texts)) == [stored(sketch([text]))[0] for text in texts]


@pytest.mark.parametrize("sampler", ["minhash", "weighted", "modulo"])
def test_a_batch_of_fields_gives_the_same_sketches_in_any_parts(sampler, monkeypatch):
    sketch = Sketcher(resolve(Config(features=FIELDS, sampler=sampler))[0])
    messages = [{}, *map(message, range(40)), {"price": 1}, ""]
    whole = stored(sketch(messages))
    monkeypatch.setattr(combined, "_FEATURES_A_PART", 300)
    assert stored(sketch(messages)) == whole
    assert stored(sketch([])) == []


@pytest.mark.parametrize(
    "change", [{"bits": 4}, {"sampler": "lazy-bytes"}, {"features": [Feature("text")]}]
)
def test_originals_without_text_refuse_another_method(change, tmp_path):
    with Deduplicator(Config(verify="bits", store="hashes"), tmp_path) as dedup:
        dedup.check("an original")
    with pytest.raises(SettingsError, match=f"{next(iter(change))} is"):
        Deduplicator(Config(verify="bits", **change), tmp_path)


@pytest.mark.parametrize("modulus", [1, 7, 8])
def test_modulo_keys_are_the_hashes_that_m_divides(modulus):
    hashes = np.unique(np.random.PCG64(1).random_raw(400).astype(np.uint32))
    sample = modulo(Ragged.of_rows([hashes]), modulus, fewest_stored=1)
    divided = hashes[hashes % modulus == 0] // modulus
    assert sample.ranked.row(0)[: sample.lengths[0]].tolist() == divided.tolist()
    assert sample.keys[0].tolist() == mix(divided + np.uint64(1)).tolist()
    assert sample.ranked.lengths.tolist() == [len(hashes)]


@pytest.mark.parametrize(("length", "excerpt"), [(3000, 250), (30_000, 600)])
def test_modulo_finds_excerpts_of_a_long_document_that_bands_miss(tmp_path, length, excerpt):
    words = [f"w{n}" for n in range(length)]
    starts = range(100, length - excerpt, length // 10)
    texts = [" ".join(words), *(" ".join(words[at : at + excerpt]) for at in starts)]

    def contained(version, **settings):
        config, messages = (
            Config(preset="article", **settings),
            map(Message, texts, map(str, range(len(texts)))),
        )
        with Driver(tmp_path / str(version), config, version=version) as driver:
            return [each.reason for each in driver.check(list(messages))].count("contained")

    assert contained(2, sampler="modulo") == len(starts)
    assert contained(1) < len(starts) / 2  # which has no keys for passages


def test_modulo_bounds_the_keys_of_a_huge_set():
    sample = modulo(Ragged.of_rows([np.arange(200_000)]), 2, fewest_stored=1)
    assert (sample.keys.shape, sample.lengths.tolist()) == ((1, MOST_KEYS), [16384])


def test_modulo_judges_short_texts_by_all_their_shingles():
    config = Config(sampler="modulo", modulus=64, shingle="word:1", ignore_changes=True)
    assert verdict(config, *next(word_pairs(1, 8, 1))).similarity == 0.8
    assert not verdict(config, *next(word_pairs(1, 2, 4))).is_duplicate
