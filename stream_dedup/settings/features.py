"""Checks the `features` setting, and fills in each feature's defaults."""

import math
import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from stream_dedup.errors import SettingsError
from stream_dedup.sketch.recipe import HEAVIEST, Feature

KINDS = ("text", "number", "point", "set", "weights", "bytes")
LONGEST_SHINGLE = 64
_MOST_FIELDS = 32
_BYTES_A_SHINGLE = 8
# By kind, the steps in a radius: by default, which makes 10 or about 13 features, and at most.
_USUAL_REACH = {"number": 5, "point": 2}
_WIDEST_REACH = {"number": 1000, "point": 32}
_OPTIONS = {
    "shingle": ("text",),
    "radius": ("number", "point"),
    "step": ("number", "point"),
    "size": ("bytes",),
}


def read_features(given: Any) -> tuple[Feature, ...]:
    """From Features, or from mappings with the same names."""
    if not isinstance(given, list | tuple):
        raise SettingsError("features must be a list: in a file, write a [[features]] table each")
    if len(given) > _MOST_FIELDS:
        raise SettingsError(f"there are {len(given)} features; the most is {_MOST_FIELDS}")
    features = tuple(_feature(each, number) for number, each in enumerate(given, 1))
    if features and not any(feature.weight for feature in features):
        raise SettingsError("every feature has the weight 0, which leaves nothing to compare")
    return features


def check_shingle(shingle: object) -> None:
    match = re.fullmatch(r"(?:word|char):([1-9][0-9]?)", str(shingle))
    if not match or int(match[1]) > LONGEST_SHINGLE:
        raise SettingsError(
            f"shingle must be word:N or char:N with N from 1 to {LONGEST_SHINGLE}, not {shingle!r}"
        )


def _feature(given: Any, number: int) -> Feature:
    values = asdict(given) if isinstance(given, Feature) else given
    name = f" ({values['field']!r})" if isinstance(values, Mapping) and "field" in values else ""
    try:
        return _completed(msgspec.convert(values, Feature))
    except (msgspec.ValidationError, SettingsError) as error:
        raise SettingsError(f"feature {number}{name}: {error}") from None


def _completed(feature: Feature) -> Feature:
    if feature.kind not in KINDS:
        raise SettingsError(f"kind must be one of {', '.join(KINDS)}, not {feature.kind!r}")
    if not feature.field.strip():
        raise SettingsError("field must name a field")
    if not 0 <= feature.weight <= HEAVIEST:
        raise SettingsError(f"weight must be from 0 to {HEAVIEST:g}, not {feature.weight:g}")
    for option, kinds in _OPTIONS.items():
        if getattr(feature, option) is not None and feature.kind not in kinds:
            raise SettingsError(
                f"{option} is for the kind {' or '.join(kinds)}, and this is {feature.kind}"
            )
    if feature.shingle is not None:
        check_shingle(feature.shingle)
    if feature.kind == "bytes":
        size = _BYTES_A_SHINGLE if feature.size is None else feature.size
        if not 1 <= size <= LONGEST_SHINGLE:
            raise SettingsError(f"size must be from 1 to {LONGEST_SHINGLE} bytes, not {size}")
        return replace(feature, size=size)
    return _with_grid(feature) if feature.kind in _USUAL_REACH else feature


def _with_grid(feature: Feature) -> Feature:
    radius = feature.radius
    if radius is None or not 0 < radius < math.inf:
        raise SettingsError(
            f"a {feature.kind} needs a radius above 0. Values two radii apart share nothing"
        )
    step = radius / _USUAL_REACH[feature.kind] if feature.step is None else feature.step
    if not 0 < step <= radius:
        raise SettingsError(f"step must be above 0 and at most the radius, not {step:g}")
    if radius / step > _WIDEST_REACH[feature.kind]:
        raise SettingsError(
            f"a radius of {radius / step:g} steps makes too many features; "
            f"the most for a {feature.kind} is {_WIDEST_REACH[feature.kind]}"
        )
    return replace(feature, step=step)
