"""How the settings divide a group's originals among its tasks."""

from typing import Literal, NamedTuple, Self

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.settings.config import Config
from stream_dedup.settings.kafka import KafkaSettings

HOW_TO_CHANGE = (
    "To change that, start a new --group on empty state directories, with --take-over-from this one"
)


class Division(NamedTuple):
    by: Literal["nothing", "key", "tasks", "shards"] = "nothing"
    parts: int = 1  # of the index; under `key` only the input can say

    @classmethod
    def of(cls, config: Config, kafka: KafkaSettings) -> Self:
        """Raises SettingsError for a combination that cannot work."""
        if config.is_keyed and (kafka.tasks > 1 or kafka.shards):
            raise SettingsError(
                "--scope key has a task for each input partition, so leave out --tasks and --shards"
            )
        if kafka.tasks > 1 and not config.scope_fields:
            raise SettingsError(
                "--tasks spreads the scopes of --scope field:NAME. For the global one, use --shards"
            )
        if kafka.shards and config.scope_fields:
            raise SettingsError(
                "--shards spreads the global scope. For --scope field:NAME, use --tasks"
            )
        if kafka.shards and not kafka.transactional:
            raise SettingsError(
                "--shards needs --guarantee exactly-once: only a transaction keeps the shards in "
                "step with the head"
            )
        if kafka.shards:
            return cls("shards", kafka.shards)
        return (
            cls("tasks", kafka.tasks)
            if kafka.tasks > 1
            else cls("key" if config.is_keyed else "nothing")
        )

    @property
    def has_lead(self) -> bool:
        """A further task, that reads the input for all the others."""
        return self.by in ("tasks", "shards")

    @property
    def spares_stand_by(self) -> bool:
        """For the last task, if that gives all the verdicts."""
        return self.by in ("nothing", "shards")

    @property
    def tasks(self) -> int:
        return self.parts + self.has_lead

    @property
    def flag(self) -> str:
        """Persisted, in commits and in the manifest."""
        return f"--{self.by} {self.parts}" if self.has_lead else ""

    def require_same(self, stored_flag: str, place: str) -> None:
        if stored_flag != self.flag:
            neither = "neither --tasks nor --shards"
            raise SettingsError(
                f"{place} was made with {stored_flag or neither}, and this worker has "
                f"{self.flag or neither}. {HOW_TO_CHANGE}"
            )

    def fitted(self, inputs: dict[str, int], changelog: int | None) -> Self:
        """Takes the topics' numbers of partitions. Raises BrokerError."""
        if self.by != "key":
            return self
        examples = {count: name for name, count in inputs.items()}
        if len(examples) > 1:
            listed = ", ".join(f"{name} has {count}" for count, name in examples.items())
            raise BrokerError(
                f"--scope key needs inputs with equally many partitions, but {listed}. "
                "Make them equal, or leave the odd ones out of --input-topic"
            )
        if not (parts := next(iter(examples), changelog)):
            raise BrokerError(
                "--scope key needs an input to start, whose partitions give its tasks"
            )
        return self._replace(parts=parts)
