"""Fits a sampler and a way to verify to each other, and refuses pairs that cannot work."""

from msgspec.structs import replace

from stream_dedup.errors import SettingsError
from stream_dedup.settings.criteria import Criteria
from stream_dedup.sketch.recipe import MOST_REPEATS, Feature, Recipe

_MODULUS = 8  # an excerpt of about 130 words has the 16 samples that containment needs
_LARGEST_MODULUS = 4096
_BITS = 2
_WEIGHTED_BITS = 8  # there signatures are the only way to verify, so accuracy comes before size
_SLOT_WIDTHS = (1, 2, 4, 8, 16, 32)


def with_sampling(recipe: Recipe, config: Criteria) -> Recipe:
    """`recipe` has the preset's values under the user's."""
    if recipe.sampler == "bottom-k":
        raise SettingsError(
            "bottom-k cannot be banded: one new shingle shifts every place in its sample. "
            "It checks candidates instead, as verify=sample, with sample_size for its k"
        )
    recipe = _with_weights(recipe, config)
    if recipe.sampler == "modulo":
        recipe = _with_modulus(recipe, config)
    elif config.modulus is not None:
        raise SettingsError(f"modulus is for sampler=modulo, and the sampler is {recipe.sampler}")
    if recipe.verify == "bits":
        recipe = _with_bits(recipe, config)
    elif config.bits is not None:
        raise SettingsError(f"bits is for verify=bits, and verify is {recipe.verify}")
    if recipe.verify != "sample" and config.containment:
        raise SettingsError(
            f"containment needs verify=sample: with verify={recipe.verify} "
            "only resemblance can be estimated"
        )
    return recipe


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= most:
        raise SettingsError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def _with_weights(recipe: Recipe, config: Criteria) -> Recipe:
    unrepeatable = [feature for feature in recipe.features if not _can_repeat(feature)]
    if config.sampler is None and (
        unrepeatable or any(f.kind == "weights" for f in recipe.features)
    ):
        recipe = replace(recipe, sampler="weighted")
    if recipe.sampler != "weighted":
        for feature in unrepeatable:
            raise SettingsError(
                f"the weight of {feature.field!r} is {feature.weight:g}, and sampler="
                f"{recipe.sampler} takes whole weights up to {MOST_REPEATS}: use sampler=weighted"
            )
        return recipe
    if config.verify == "sample":
        raise SettingsError(
            "verify=sample ignores the weights that sampler=weighted goes by: use verify=bits"
        )
    return replace(recipe, verify="bits") if recipe.verify == "sample" else recipe


def _can_repeat(feature: Feature) -> bool:
    return feature.weight.is_integer() and feature.weight <= MOST_REPEATS


def _with_modulus(recipe: Recipe, config: Criteria) -> Recipe:
    if (config.k, config.s, config.m) != (None, None, None):
        raise SettingsError(
            "sampler=modulo cannot be banded, as its samples vary in number: drop k, s and m"
        )
    if config.verify not in (None, "sample"):
        raise SettingsError("sampler=modulo is scored by containment, which needs verify=sample")
    modulus = _MODULUS if config.modulus is None else config.modulus
    check_whole("modulus", modulus, 1, _LARGEST_MODULUS)
    return replace(recipe, modulus=modulus, verify="sample", k=1, s=1, m=1, passages=0)


def _with_bits(recipe: Recipe, config: Criteria) -> Recipe:
    usual = _WEIGHTED_BITS if recipe.sampler == "weighted" else _BITS
    bits = usual if config.bits is None else config.bits
    if type(bits) is not int or bits not in _SLOT_WIDTHS:
        raise SettingsError(f"bits must be 1, 2, 4, 8, 16 or 32, not {bits!r}")
    return replace(recipe, bits=bits)
