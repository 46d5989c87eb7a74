"""Stored state depends on these hashes. A change to one needs a new recipe version."""

import numpy as np
import pytest
import xxhash

from stream_dedup import Config, Feature
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.features.collect import collect, rows_of
from stream_dedup.sketch.markup import page_text
from stream_dedup.sketch.reference.hashing import mix
from stream_dedup.sketch.samplers import b_bit
from stream_dedup.sketch.samplers.base import sampler_named
from stream_dedup.sketch.sketcher import Sketcher
from tests.methods.cases import FIELDS, METHODS, message, stored
from tests.methods.pairs import word_pairs

SAMPLERS = {
    "minhash": "b4abcbc5",
    "one-permutation": "7cf0bed7",
    "weighted": "91aa6228",
    "lazy-bytes": "024abff7",
    "lazy-geometric": "024abff7",
    "lazy-biased": "8586bae7",
}
SLOTS = {1: "d40d2974", 2: "eeb3858b", 4: "66f49b3b", 8: "89fd7d8b", 16: "dfddfd5d", 32: "9c240f5d"}
KINDS = {
    "number": "6b01c9c9",
    "point": "a9cb80b4",
    "set": "bc119955",
    "weights": "b4fa43ee",
    "bytes": "b51096fd",
}
ON_TEXT = {
    "one-permutation": "2f8a96f4",
    "weighted": "ea81a7ba",
    "modulo": "b0a0e0c4",
    "lazy-bytes": "ad05e7dc",
    "lazy-geometric": "ad05e7dc",
    "lazy-biased": "53706600",
    "2-bit": "d54c851f",
    "html": "07e318fc",
    "altavista": "8ae666e8",
    "bing": "10b4b16a",
}
ON_FIELDS = {"minhash": "a4aa57b7", "weighted": "2ac4036b", "modulo": "f95dca48"}


def digest(value):
    return xxhash.xxh32_hexdigest(repr(value).encode())


def sketched(contents, **settings):
    return digest(stored(Sketcher(resolve(Config(**settings), 1)[0])(contents)))


def signatures(name):
    """Of sets that no tokeniser made. Only the sampler `weighted` looks at the weights."""
    rows = rows_of(np.array([1, 3, 40, 700]))
    numbers = np.arange(1, len(rows) + 1, dtype=np.uint64)
    return sampler_named(name)(collect(rows, mix(numbers), [0] * 4, numbers / 64), 100, 7)


def test_samplers():
    """Bytes and single bits read the same random stream, so those two pick the same winners."""
    assert {name: digest(signatures(name).tolist()) for name in SAMPLERS} == SAMPLERS


def test_b_bit_slots():
    samples = signatures("minhash")
    assert {bits: digest(b_bit.packed(samples, bits).tolist()) for bits in SLOTS} == SLOTS


def test_kinds_of_feature():
    messages = [message(n) for n in range(9)]
    found = {each.kind: sketched(messages, features=[each]) for each in FIELDS[1:]}
    assert found == KINDS


def test_what_each_method_stores_of_a_text():
    texts = next(word_pairs(1, 200, 9))
    assert {name: sketched(texts, **settings) for name, settings in METHODS.items()} == ON_TEXT


def test_what_is_stored_of_several_fields():
    messages = [message(n) for n in range(9)]
    found = {name: sketched(messages, features=FIELDS, sampler=name) for name in ON_FIELDS}
    assert found == ON_FIELDS


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("<title>a</title><p>b<b>c</b><li>d&amp;e", "a bc d&e"),
        ("<table>a<tr><td>b</table><textarea><p>c</textarea>", "a b <p>c"),
        ("<noscript><img src=a.png></noscript><svg><text>b</text></svg>", "http://a.png b"),
        ("<select><option>a<option>b</select><iframe src=c>d</iframe>", "a b d"),
    ],
)
def test_the_text_of_a_page(page, words):
    """A new release of the parser must not change it."""
    assert " ".join(page_text(page).split()) == words


def test_the_defaults_that_a_recipe_records():
    features = [
        Feature("a", "number", radius=10),
        Feature("b", "point", radius=10),
        Feature("c", "bytes"),
    ]
    filled = Config(features=features).features
    assert [(each.step, each.size) for each in filled] == [(2, None), (5, None), (None, 8)]
    assert resolve(Config(sampler="modulo"))[0].modulus == 8
    assert resolve(Config(verify="bits"))[0].bits == 2
