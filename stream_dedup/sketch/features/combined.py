"""Several fields as one set, each with its own kind of feature and its own weight."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup.errors import InputError
from stream_dedup.sketch.features.base import FeatureSets, FieldFeatures
from stream_dedup.sketch.features.binary import ByteShingles
from stream_dedup.sketch.features.collect import collect, rows_of
from stream_dedup.sketch.features.members import Members
from stream_dedup.sketch.features.neighbourhood import Neighbourhood
from stream_dedup.sketch.features.weights import repeated
from stream_dedup.sketch.features.words import Words
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Feature, Recipe
from stream_dedup.sketch.reference.hashing import GOLDEN, MASK, hash_of, mix
from stream_dedup.sketch.wording import MOST_ITEMS, PRINT_BITS, ROLE_SHIFT, Role

KINDS: dict[str, Callable[[Feature, Recipe], FieldFeatures]] = {
    "text": Words,
    "number": Neighbourhood,
    "point": Neighbourhood,
    "set": Members,
    "weights": Members,
    "bytes": ByteShingles,
}

_MOST_FEATURES = 10**7  # of one message, repeats included: room for 8 MiB at a weight of 1
_FEATURES_A_PART = 2**19


class Combined:
    """A content maps each feature's field to its value. One that is no mapping is empty."""

    def __init__(self, recipe: Recipe) -> None:
        self._seed, self._version = recipe.hash_seed, recipe.version
        self._repeats = recipe.sampler != "weighted"
        self._fields = [
            (feature, KINDS[feature.kind](feature, recipe))
            for feature in recipe.features
            if feature.weight
        ]
        # A short title is no short post: one new word in it must not outvote every other field.
        self._keeps_facts = recipe.distinct_numbers or len(self._fields) == 1

    def read(self, content: Any) -> tuple[list[Any], int]:
        """Each field's value in its kind's form, and their features. Raises InputError."""
        given = content if isinstance(content, Mapping) else {}
        values, total = [], 0
        for feature, kind in self._fields:
            try:
                value, count = kind.read(given.get(feature.field))
            except InputError as error:
                raise InputError(f"field {feature.field!r}: {error}") from None
            values.append(value)
            total += count * int(feature.weight) if self._repeats else count
        if total > _MOST_FEATURES:
            raise InputError(
                f"the fields could make {total:,} features; the most is {_MOST_FEATURES:,}"
            )
        return values, total

    def __call__(self, contents: Sequence[Any], /) -> FeatureSets:
        return self._sets([self.read(content)[0] for content in contents])

    def in_parts(self, contents: Sequence[Any]) -> Iterator[FeatureSets]:
        """Weights and grids make many features of few bytes, so a batch is taken piecemeal."""
        rows: list[list[Any]] = []
        total = 0
        for values, count in map(self.read, contents):
            if rows and total + count > _FEATURES_A_PART:
                yield self._sets(rows)
                rows, total = [], 0
            rows.append(values)
            total += count
        yield self._sets(rows)

    def _sets(self, rows: list[list[Any]]) -> FeatureSets:
        fields = [kind([row[n] for row in rows]) for n, (_, kind) in enumerate(self._fields)]
        seeds = np.full(len(rows), self._seed, np.uint64)
        fingerprints = hash_of((field.fingerprints for field in fields), seeds)
        owners, hashes, weights = zip(*map(self._weighed, range(len(fields)), fields), strict=True)
        sets = collect(
            _joined(owners),
            _joined(hashes),
            fingerprints,
            None if self._repeats else _joined(weights),
        )
        if self._keeps_facts and any(len(field.facts.data) for field in fields):
            sets.facts = Ragged.of_rows([self._facts(fields, row) for row in range(len(rows))])
        return sets

    def _facts(self, fields: list[FeatureSets], row: int) -> NDArray[np.uint32]:
        """The last stands for all that have no room, which are figures."""
        facts = np.concatenate([field.facts.row(row) for field in fields])
        if len(facts) > MOST_ITEMS:
            rest = xxhash.xxh32_intdigest(facts[MOST_ITEMS - 1 :].tobytes())
            as_figure = Role.FIGURE << ROLE_SHIFT | rest % 2**PRINT_BITS
            facts[MOST_ITEMS - 1] = rest if self._version == 1 else as_figure
        return facts[:MOST_ITEMS]

    def _weighed(self, number: int, sets: FeatureSets) -> tuple[Any, Any, Any]:
        """Rows, hashes and weights. The salt keeps a word in a title apart from one in a body."""
        salt = np.uint64(self._seed + (number + 1) * GOLDEN & MASK)
        rows, hashes = rows_of(sets.hashes.lengths), mix(sets.hashes.data ^ salt)
        weight = self._fields[number][0].weight
        if self._repeats and weight == 1 and sets.weights is None:
            return rows, hashes, None
        weights = np.full(len(rows), weight) if sets.weights is None else weight * sets.weights
        return (
            (*repeated(rows, hashes, weights), None) if self._repeats else (rows, hashes, weights)
        )


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
