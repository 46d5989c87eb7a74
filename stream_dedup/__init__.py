"""A near-duplicate filter for streams. The names here are the whole public API."""

import importlib
from typing import TYPE_CHECKING, Any

from stream_dedup.errors import DedupError, InputError, SettingsError, StateError
from stream_dedup.version import VERSION as __version__

if TYPE_CHECKING:
    from stream_dedup.api.deduplicator import Deduplicator
    from stream_dedup.engine.review.messages import Message, Post
    from stream_dedup.engine.verdict import Verdict
    from stream_dedup.settings.config import Config
    from stream_dedup.sketch.recipe import Feature
    from stream_dedup.store.inspect import StateInfo

__all__ = [
    "Config",
    "DedupError",
    "Deduplicator",
    "Feature",
    "InputError",
    "Message",
    "Post",
    "SettingsError",
    "StateError",
    "StateInfo",
    "Verdict",
    "__version__",
]

# Imported on first use, so that the command line can set NumPy up before it loads.
_HOMES = {
    "Config": "settings.config",
    "Deduplicator": "api.deduplicator",
    "Feature": "sketch.recipe",
    "Message": "engine.review.messages",
    "Post": "engine.review.messages",
    "StateInfo": "store.inspect",
    "Verdict": "engine.verdict",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
