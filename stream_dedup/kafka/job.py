"""All the settings of a run."""

from dataclasses import dataclass

from stream_dedup.errors import SettingsError
from stream_dedup.formats.paths import KEY
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.output import Output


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
