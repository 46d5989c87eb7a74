"""An existing index goes on under its own recipe."""

from msgspec.structs import replace

from stream_dedup.errors import SettingsError
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe


def adopt(config: Config, stored: Recipe, place: str, remedy: str) -> Config:
    """The config with the recipe of the index at `place`. Raises SettingsError if it cannot fit.

    `remedy` names what gives a new index, such as "another state directory".
    """
    version = stored.version
    if version > RECIPE_VERSION:
        raise SettingsError(
            f"{place} has recipe {version}, and this release knows up to {RECIPE_VERSION}: "
            "upgrade stream-dedup"
        )
    if config.recipe not in (None, version):
        raise SettingsError(
            f"{place} has recipe {version}, and --recipe {config.recipe} cannot convert it, "
            f"as no text is stored. Leave that setting out, or use {remedy}"
        )
    try:
        config = replace(config, recipe=version)
        recipe, _ = resolve(config)
    except SettingsError as error:
        raise SettingsError(
            f"{place} has recipe {version}: {error}. For a new index, use {remedy}"
        ) from None
    recipe.require_same(stored, place, remedy)
    return config
