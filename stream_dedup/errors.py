"""Failures that users can act on. Each message is one line that names the cause."""


class DedupError(Exception):
    """Base of the errors that stream-dedup raises on purpose."""

    exit_code = 1


class SettingsError(DedupError, ValueError):
    """A setting is unknown, out of range, or at odds with another or with the stored state."""

    exit_code = 2


class InputError(DedupError, ValueError):
    """A message or a file cannot be read."""


class StateError(DedupError):
    """The state directory cannot be used."""


class DamagedStateError(StateError):
    """The state directory's files are corrupt or missing."""


class IncompleteStateError(DamagedStateError):
    """An index is sound, but was restored without its oldest live originals."""


class FullDiskError(StateError):
    """The disk of the state directory has no room."""


class BrokerError(DedupError):
    """Kafka is out of reach, or refuses what the processor needs."""
