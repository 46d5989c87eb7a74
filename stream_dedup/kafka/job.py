"""All the settings of a run."""

from dataclasses import dataclass, field

from stream_dedup.errors import SettingsError
from stream_dedup.formats.fields.paths import KEY
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.patterns import TopicPatterns
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output


@dataclass(frozen=True)
class Job:
    """Raises SettingsError if the sections do not fit together."""

    config: Config
    fields: Fields
    output: Output
    kafka: KafkaSettings
    monitoring: Monitoring = field(default_factory=Monitoring)

    def __post_init__(self) -> None:
        self.kafka.require_topics()
        TopicPatterns(self.kafka)  # refuses a bad one
        Division.of(self.config, self.kafka)  # likewise
        if self.output.drop_duplicates and self.kafka.duplicates_topic:
            raise SettingsError("choose one of --drop-duplicates and --duplicates-topic")
        if self.kafka.forget_tombstones and self.fields.id_field != KEY:
            raise SettingsError(
                "--forget-tombstones needs --id-field @key: a tombstone has no more"
            )
        self.fields.require_authors(self.config.prefer)
        if self.monitoring.metric_label and not self.monitoring.address:
            raise SettingsError("--metric-label needs --http, which serves the metrics")
        if self.monitoring.api_token and not self.monitoring.address:
            raise SettingsError("--api-token needs --http, which serves the routes")
        if self.kafka.take_over_from in ("", self.kafka.group_id):
            raise SettingsError("--take-over-from needs the old group, and --group a new one")
        if self.kafka.preload and self.config.is_keyed:
            raise SettingsError(
                "--preload cannot serve --scope key: a file does not say which partition has a "
                "key. Produce its rows to the input, or use --take-over-from"
            )

    @property
    def division(self) -> Division:
        return Division.of(self.config, self.kafka)

    @property
    def summarises(self) -> bool:
        """For the counts topic, or for the page."""
        is_shown = self.monitoring.address and (self.fields.author_field or self.config.stories)
        return bool(self.kafka.counts_topic or is_shown)

    def decoder(self) -> ValueDecoder:
        """Raises SettingsError if a field cannot be read."""
        return ValueDecoder(self.fields, self.config, self.monitoring.metric_label)
