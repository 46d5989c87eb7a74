"""Turns a preset and the user's overrides into a recipe and a rule."""

import dataclasses
from math import comb

from msgspec import UNSET
from msgspec.structs import replace

from stream_dedup.engine.rule import Checks, Rule
from stream_dedup.errors import SettingsError
from stream_dedup.settings.criteria import Criteria
from stream_dedup.settings.features import check_shingle, read_features
from stream_dedup.settings.presets import PRESETS, RECIPE_1_PRESETS, Preset
from stream_dedup.settings.sampling import check_whole, with_sampling
from stream_dedup.sketch.curve import fit_bands
from stream_dedup.sketch.masks.mask import masks_of
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe

MOST_KEYS = 256  # each costs 10 bytes an original, and a probe a message
MOST_SAMPLES = 1024
_EXCERPT_CONTAINMENT = 0.8  # for the sampler modulo, where a preset has none
# In a window. Fewer would keep every original for longer, and more would crowd a key's 8 places.
_RENEWALS = 4
# Spam is padded to this many times its size. A pitch has about six words, in runs of three letters.
_PADDING, _PITCH = 8.0, 30
_FRAME = 15.0  # a page with its menus may be this many times its story


def resolve(config: Criteria, version: int = RECIPE_VERSION) -> tuple[Recipe, Rule]:
    """Raises SettingsError, also if an older `version` of the recipe lacks a setting."""
    preset = _preset(config, version)
    threshold = preset.threshold if config.threshold is None else config.threshold
    if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
        raise SettingsError(f"threshold must be above 0 and at most 1, not {threshold!r}")
    recipe = _recipe(config, preset, threshold)
    if recipe.log_masks and recipe.distinct_numbers:
        raise SettingsError(
            f"the preset {config.preset} masks numbers, so distinct_numbers would miss them. "
            "To show each change of a field, use --watch"
        )
    return recipe, _rule(config, _suited(preset, recipe), threshold)


def _preset(config: Criteria, version: int) -> Preset:
    preset = (RECIPE_1_PRESETS if version == 1 else PRESETS).get(config.preset)
    if preset is None or (config.preset == "alerts" and version < 3):
        raise SettingsError(f"its recipe has no preset {config.preset}")
    preset = dataclasses.replace(preset, recipe=replace(preset.recipe, version=version))
    if version == 2 and preset.recipe.disguises:  # it had no keys that find a padded copy
        preset = dataclasses.replace(preset, recipe=replace(preset.recipe, passages=0), wrapping=0)
    for name, since in ("match_links", 2), ("mask", 2), ("stories", 3):
        if getattr(config, name) and version < since:
            raise SettingsError(f"its recipe has no {name}")
    if preset.checked_shares and not config.ignore_changes:
        containment, wrapping = preset.checked_shares
        preset = dataclasses.replace(preset, containment=containment, wrapping=wrapping)
    return preset


def _suited(preset: Preset, recipe: Recipe) -> Preset:
    preset = dataclasses.replace(preset, recipe=recipe)
    if recipe.sampler == "modulo":
        return dataclasses.replace(preset, containment=preset.containment or _EXCERPT_CONTAINMENT)
    # A signature cannot tell containment, and a message that lacks fields would be contained.
    if recipe.verify != "sample" or recipe.features:
        return dataclasses.replace(preset, containment=0.0, wrapping=0.0)
    return preset


def _checks(config: Criteria, preset: Preset) -> Checks:
    if preset.checks == Checks.RECIPE1_FACTS:
        return preset.checks
    reads_words = preset.recipe.wording and not config.ignore_changes
    checks = preset.checks if reads_words else preset.checks & ~(Checks.WORDS | Checks.PAGES)
    checks |= Checks.STORIES * config.stories
    return checks | Checks.NUMBERS * config.distinct_numbers | Checks.LINKS * config.match_links


def _rule(config: Criteria, preset: Preset, threshold: float) -> Rule:
    containment = config.containment
    if containment is None:
        containment = _tightened(preset.containment, preset.threshold, threshold)
    elif not isinstance(containment, int | float) or not 0 <= containment <= 1:
        raise SettingsError(f"containment must be from 0 to 1, not {containment!r}")
    if not isinstance(alike := config.story_threshold, int | float) or not 0 <= alike <= 1:
        raise SettingsError(f"story_threshold must be from 0 to 1, not {alike!r}")
    rule = Rule(
        threshold=threshold,
        containment=containment,
        wrapping=_tightened(preset.wrapping, preset.threshold, threshold),
        window_ms=config.window_ms,
        checks=_checks(config, preset),
        renewal_ms=-(-config.window_ms // _RENEWALS) if config.window_from == "last" else 0,
        against_latest=config.against == "latest",
        story_threshold=alike,
    )
    if preset.recipe.disguises:
        return rule._replace(least_wrapped=_PITCH, most_growth=_PADDING)
    if Checks.WORDS not in rule.checks:
        return rule
    if Checks.PAGES in rule.checks:
        rule = rule._replace(most_growth=_FRAME)
    is_usual = threshold <= preset.threshold and rule.containment > 0 and rule.wrapping > 0
    return rule._replace(least_shingles=5, least_wrapped=5, least_evidence=8, slack=4 * is_usual)


def _tightened(share: float, usual_threshold: float, threshold: float) -> float:
    """A stricter threshold shrinks the other rules' slack in step, and 1 turns them off."""
    if share == 0 or threshold == 1:
        return 0.0
    if threshold <= usual_threshold:
        return share
    return round(1 - (1 - share) * (1 - threshold) / (1 - usual_threshold), 6)


def _recipe(config: Criteria, preset: Preset, threshold: float) -> Recipe:
    recipe = preset.recipe
    # The presets' bands lean on keys from a text's passages, which features lack.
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
        match_links=config.match_links,
        seed=config.seed,
        scope=" and ".join(config.scopes),
        masks=config.mask,
        stories=config.stories or UNSET,
        distinct_numbers=config.distinct_numbers,
        features=read_features(config.features),
        **overrides,
    )
    if recipe.features:
        recipe = _with_features(recipe)
    recipe = with_sampling(recipe, config)
    if recipe.verify == "none":  # the bands alone decide, so no other key may propose
        recipe = replace(recipe, passages=0)
    _check(recipe)
    return recipe


def _with_features(recipe: Recipe) -> Recipe:
    """One new word in a title must not outvote every other field, so only a lone text is read."""
    if recipe.match_links:
        raise SettingsError(
            "match_links reads the links of one text, so it cannot go with features"
        )
    kinds = [feature.kind for feature in recipe.features if feature.weight]
    if recipe.masks and "text" not in kinds:
        raise SettingsError("mask applies to text, and no feature is of that kind")
    return replace(recipe, wording=recipe.wording and kinds == ["text"], passages=0)


def _check(recipe: Recipe) -> None:
    check_shingle(recipe.shingle)
    masks_of(recipe)  # refuses a bad pattern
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
