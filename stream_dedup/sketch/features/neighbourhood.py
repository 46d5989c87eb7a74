"""Imprecise features: a number or a point becomes the grid points within a radius of it.

Close values then share most of their features, wherever the grid's lines happen to fall.
"""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xxhash

from stream_dedup.errors import InputError
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.collect import collect
from stream_dedup.sketch.features.values import as_number, is_absent, unexpected
from stream_dedup.sketch.recipe import Feature, Recipe
from stream_dedup.sketch.reference.hashing import hash_of

_FARTHEST_STEP = 2**48  # beyond it a float no longer tells neighbouring grid points apart well
_AXES = (("lat", "lon"), ("lat", "lng"), ("latitude", "longitude"), ("x", "y"))


class Neighbourhood:
    def __init__(self, feature: Feature, recipe: Recipe) -> None:
        assert feature.radius is not None  # the settings see to both
        assert feature.step is not None
        self._seed = recipe.hash_seed
        self._step = feature.step
        self._reach = feature.radius / feature.step
        self._dimensions = 2 if feature.kind == "point" else 1
        whole = math.ceil(self._reach)
        around = np.indices((2 * whole + 2,) * self._dimensions) - whole
        self._around = around.reshape(self._dimensions, 1, -1).astype(np.float64)

    def read(self, value: Any, /) -> tuple[tuple[float, ...], int]:
        if is_absent(value):
            return (), 0
        point = tuple(map(as_number, [value] if self._dimensions == 1 else _coordinates(value)))
        if max(map(abs, point)) / self._step > _FARTHEST_STEP:
            raise InputError(f"the value is too large for a grid step of {self._step:g}")
        return point, self._around.shape[2]

    def __call__(self, points: Sequence[tuple[float, ...]], /) -> FeatureSets:
        present = np.flatnonzero([len(point) for point in points])
        centres = np.array([point for point in points if point], np.float64)
        centres = centres.reshape(-1, self._dimensions).T[:, :, None] / self._step
        grid = np.floor(centres) + self._around  # by axis, point and neighbour
        is_near = np.square(grid - centres).sum(axis=0) <= self._reach * self._reach
        rows = present[np.nonzero(is_near)[0]]
        cells = (axis[is_near].astype(np.int64).view(np.uint64) for axis in grid)
        hashes = hash_of(cells, np.full(len(rows), self._seed, np.uint64))
        packed = (struct.pack(f"<{len(point)}d", *point) for point in points)
        return collect(rows, hashes, [xxhash.xxh3_64_intdigest(p, self._seed) for p in packed])


def _coordinates(value: Any) -> Sequence[Any]:
    parts = value.split(",", 2) if isinstance(value, str) else value
    if isinstance(value, Mapping):
        parts = next(([value[a], value[b]] for a, b in _AXES if a in value and b in value), None)
    if isinstance(value, np.ndarray):
        parts = value.tolist()
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise unexpected('a point such as [52.5, 13.4] or {"lat": 52.5, "lon": 13.4}', value)
    return parts
