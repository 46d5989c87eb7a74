"""Ready-made sets, such as tags or a basket of product ids, with or without weights."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np
import xxhash

from stream_dedup.errors import InputError
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.collect import collect, rows_of
from stream_dedup.sketch.features.values import as_bytes, as_number, described, unexpected
from stream_dedup.sketch.ragged import Ragged, lengths_of
from stream_dedup.sketch.recipe import HEAVIEST, MOST_REPEATS, Feature, Recipe

Weighted = list[tuple[int, float]]  # hashes, in order, with their weights


class Members:
    """Members are compared as they are, except that the number 7 and the string "7" are one."""

    def __init__(self, feature: Feature, recipe: Recipe) -> None:
        self._seed = recipe.hash_seed
        self._has_weights = feature.kind == "weights"
        self._repeats = recipe.sampler != "weighted"
        self._field_weight = feature.weight

    def read(self, value: Any, /) -> tuple[Weighted, int]:
        weights: Mapping[int, float]
        if not self._has_weights:
            weights = dict.fromkeys(map(self._hash, _listed(value, "an array")), 1.0)
        elif isinstance(value, Mapping):
            weights = {self._hash(name): self._weight(name, value[name]) for name in value}
        else:
            weights = Counter(map(self._hash, _listed(value, "an object of weights or an array")))
        kept = sorted(item for item in weights.items() if item[1])
        return kept, math.ceil(sum(weight for _, weight in kept)) if self._repeats else len(kept)

    def __call__(self, sets: Sequence[Weighted], /) -> FeatureSets:
        items = np.fromiter(chain.from_iterable(sets), [("hash", "<u8"), ("weight", "<f8")])
        each = Ragged.of_lengths(items, lengths_of(sets))
        rows = (each.row(row).tobytes() for row in range(each.rows))
        fingerprints = [xxhash.xxh3_64_intdigest(row, self._seed) for row in rows]
        weights = items["weight"] if self._has_weights else None
        return collect(rows_of(each.lengths), items["hash"], fingerprints, weights)

    def _hash(self, member: Any) -> int:
        if isinstance(member, int | np.integer) and not isinstance(member, bool):
            member = _digits(int(member))
        elif isinstance(member, float):
            member = str(int(member)) if member.is_integer() else repr(float(member))
        spelled = as_bytes(member, "members that are strings or numbers")
        return xxhash.xxh3_64_intdigest(spelled, self._seed)

    def _weight(self, name: Any, value: Any) -> float:
        weight = as_number(value)
        if not 0 <= weight <= HEAVIEST:
            raise InputError(
                f"the weight of {described(name)} must be from 0 to {HEAVIEST:g}, not {weight:g}"
            )
        if self._repeats and not (
            weight.is_integer() and weight * self._field_weight <= MOST_REPEATS
        ):
            raise InputError(
                f"the weight of {described(name)} is {weight:g}, and only the sampler `weighted` "
                f"takes fractions, or weights that come to more than {MOST_REPEATS}"
            )
        return weight


def _digits(number: int) -> str:
    try:
        return str(number)
    except ValueError:
        raise InputError("a number has too many digits") from None


def _listed(value: Any, expected: str) -> Iterable[Any]:
    if value is None:
        return ()
    if isinstance(value, str):  # as in a CSV file
        return filter(None, map(str.strip, value.split(",")))
    members = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(members, list | tuple | range | Set):
        raise unexpected(expected, value)
    return members
