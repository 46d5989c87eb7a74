"""All the settings of a run."""

from dataclasses import dataclass, replace
from typing import Self

from stream_dedup.errors import SettingsError
from stream_dedup.formats.paths import KEY
from stream_dedup.settings.adopt import adopt
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.output import Output
from stream_dedup.sketch.recipe import Recipe

NEW_INDEX = "another state directory and --group"


@dataclass(frozen=True)
class Job:
    """Raises SettingsError if the sections do not fit together."""

    config: Config
    fields: Fields
    output: Output
    kafka: KafkaSettings

    def __post_init__(self) -> None:
        self.kafka.require_topics()
        if self.output.drop_duplicates and self.kafka.duplicates_topic:
            raise SettingsError("choose one of --drop-duplicates and --duplicates-topic")
        if self.kafka.forget_tombstones and self.fields.id_field != KEY:
            raise SettingsError(
                "--forget-tombstones needs --id-field @key: a tombstone has no more"
            )

    def adopting(self, stored: Recipe, place: str) -> Self:
        """This job under the recipe of the index at `place`. Raises SettingsError."""
        return replace(self, config=adopt(self.config, stored, place, NEW_INDEX))
