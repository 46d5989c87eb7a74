"""Which recipe an existing index goes on under, given the settings."""

from datetime import UTC, datetime

from msgspec.structs import replace

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.expiry.clock import grace_ms
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.errors import SettingsError
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe

_NOT_IN_TEXT = {"scope", "features"}  # no stored text says what these would make of its message
_LAST_DATE_MS = 253_402_300_799_000


def differences(config: Config, stored: Recipe) -> list[str]:
    """In words. Empty if these settings give that very recipe."""
    try:
        return list(resolve(config, stored.version)[0].differences(stored).values())
    except SettingsError as error:
        return [str(error)]


def require_convertible(config: Config, stored: Recipe, place: str, remedy: str) -> None:
    """Raises SettingsError for what no index can change. `remedy` names what gives a new one."""
    if stored.version > RECIPE_VERSION:
        raise SettingsError(
            f"{place} has recipe {stored.version}, and this release knows up to {RECIPE_VERSION}: "
            "upgrade stream-dedup"
        )
    every = resolve(config)[0].differences(stored)
    if fixed := [words for name, words in every.items() if name in _NOT_IN_TEXT]:
        raise SettingsError(
            f"{place} was written with other settings: {'; '.join(fixed)}. An index cannot "
            f"change its scope or its features. Use the same as before, or {remedy}"
        )


def version_for(config: Config, stored: Recipe, ledger: Ledger, place: str, remedy: str) -> int:
    """The newest, unless live originals lack their text. Then any change raises SettingsError."""
    require_convertible(config, stored, place, remedy)
    if not ledger.lacks_text:
        return RECIPE_VERSION
    if changed := differences(config, stored):
        raise SettingsError(
            f"{place} was written with other settings: {'; '.join(changed)}. It has originals "
            f"without their text, which cannot be hashed again. {_advice(config, stored, ledger)}, "
            f"or use {remedy}"
        )
    return stored.version


def advice_on_bands(config: Config, stored: Recipe) -> str | None:
    """None unless the stored bands are all that it takes to keep the index."""
    try:
        if differences(replace(config, k=stored.k, s=stored.s, m=stored.m), stored):
            return None
    except SettingsError:  # the other settings cannot go with those bands
        return None
    return (
        "A threshold picks k, s and m unless they are given. To keep this index with another "
        f"threshold, add --k {stored.k} --s {stored.s} --m {stored.m}"
    )


def _advice(config: Config, stored: Recipe, ledger: Ledger) -> str:
    if advice := advice_on_bands(config, stored):
        return advice
    if stored.features:
        return "Features keep no text, so use the same settings as before"
    when = _expiry(config, ledger)
    return f"They expire {when}. Until then, go on with the earlier settings and --store text"


def _expiry(config: Config, ledger: Ledger) -> str:
    if (latest_ms := ledger.textless_latest_ms) == NO_TIME:
        return "a window after their own times, or never if the messages have no times"
    retention_ms = resolve(config)[1].retention_ms
    end_ms = min(max(latest_ms + retention_ms + grace_ms(retention_ms), 0), _LAST_DATE_MS)
    end = datetime.fromtimestamp(end_ms // 1000, UTC)
    renewal = ", unless copies renew them" if config.window_from == "last" else ""
    return f"soon after the messages' times pass {end:%Y-%m-%d %H:%M:%S} UTC{renewal}"
