"""Turns a preset and the user's overrides into a recipe and a rule."""

from math import comb

from msgspec.structs import replace

from stream_dedup.engine.rule import Rule
from stream_dedup.errors import SettingsError
from stream_dedup.settings.criteria import Criteria
from stream_dedup.settings.features import check_shingle, read_features
from stream_dedup.settings.presets import PRESETS, Preset
from stream_dedup.settings.sampling import check_whole, with_sampling
from stream_dedup.sketch.curve import fit_bands
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe

MOST_KEYS = 256  # each costs 10 bytes an original, and a probe a message
MOST_SAMPLES = 1024
_EXCERPT_CONTAINMENT = 0.8  # for the sampler modulo, where a preset has none


def resolve(config: Criteria) -> tuple[Recipe, Rule]:
    preset = PRESETS[config.preset]
    threshold = preset.threshold if config.threshold is None else config.threshold
    if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
        raise SettingsError(f"threshold must be above 0 and at most 1, not {threshold!r}")
    recipe = _recipe(config, preset, threshold)
    return recipe, _rule(config, _suited(preset, recipe), threshold)


def _suited(preset: Preset, recipe: Recipe) -> Preset:
    if recipe.sampler == "modulo":
        containment = preset.containment or _EXCERPT_CONTAINMENT
        return Preset(recipe, preset.threshold, containment, preset.wrapping)
    # A signature cannot tell containment, and a message that lacks fields would be contained.
    if recipe.verify != "sample" or recipe.features:
        return Preset(recipe, preset.threshold)
    return Preset(recipe, preset.threshold, preset.containment, preset.wrapping)


def _rule(config: Criteria, preset: Preset, threshold: float) -> Rule:
    containment = config.containment
    if containment is None:
        containment = _tightened(preset.containment, preset.threshold, threshold)
    elif not isinstance(containment, int | float) or not 0 <= containment <= 1:
        raise SettingsError(f"containment must be from 0 to 1, not {containment!r}")
    return Rule(
        threshold=threshold,
        containment=containment,
        wrapping=_tightened(preset.wrapping, preset.threshold, threshold),
        window_ms=config.window_ms,
        changes=int(preset.recipe.version > 1),
    )


def _tightened(share: float, usual_threshold: float, threshold: float) -> float:
    """A stricter threshold shrinks the other rules' slack in step, and 1 turns them off."""
    if share == 0 or threshold == 1:
        return 0.0
    if threshold <= usual_threshold:
        return share
    return round(1 - (1 - share) * (1 - threshold) / (1 - usual_threshold), 6)


def _recipe(config: Criteria, preset: Preset, threshold: float) -> Recipe:
    recipe = preset.recipe
    # The presets' bands lean on keys from a text's first and last words, which features lack.
    if threshold != preset.threshold or (config.features and recipe.verify != "none"):
        k, s, m = fit_bands(threshold)
        recipe = replace(recipe, k=k, s=s, m=m)
    overrides = {
        name: getattr(config, name)
        for name in ("shingle", "k", "s", "m", "sampler", "verify", "sample_size")
        if getattr(config, name) is not None
    }
    recipe = replace(
        recipe,
        version=RECIPE_VERSION if config.recipe is None else config.recipe,
        seed=config.seed,
        scope=config.scope,
        distinct_numbers=config.distinct_numbers,
        features=read_features(config.features),
        **overrides,
    )
    recipe = with_sampling(recipe, config)
    _check(recipe)
    return recipe


def _check(recipe: Recipe) -> None:
    check_whole("recipe", recipe.version, 1, RECIPE_VERSION)
    check_shingle(recipe.shingle)
    for name in ("k", "s", "m", "sample_size"):
        check_whole(name, getattr(recipe, name), 1, MOST_SAMPLES)
    check_whole("seed", recipe.seed, 0, 2**63 - 1)
    if recipe.m > recipe.s:
        raise SettingsError(
            f"m ({recipe.m}) cannot exceed s ({recipe.s}): m of the s supershingles must agree"
        )
    if recipe.k * recipe.s > MOST_SAMPLES:
        raise SettingsError(f"k × s is {recipe.k * recipe.s} samples; the most is {MOST_SAMPLES}")
    if comb(recipe.s, recipe.m) > MOST_KEYS:
        raise SettingsError(
            f"choosing m={recipe.m} of s={recipe.s} makes too many keys a message; "
            f"the most is {MOST_KEYS}"
        )
