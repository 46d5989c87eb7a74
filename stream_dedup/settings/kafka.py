"""The brokers, topics and delivery guarantee of `run`."""

import re
from typing import Annotated, Literal

from stream_dedup.errors import SettingsError
from stream_dedup.settings.sampling import check_whole
from stream_dedup.settings.section import Purpose, Section, about

_TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_MOST_TASKS = 1024

GROUP_PREFIX = "stream-dedup-"
CHANGELOG, DEAD_LETTERS = "-changelog", "-dead-letters"
REPARTITION, PROBES, ANSWERS = "-repartition", "-shard-probes", "-shard-answers"
# The ending of every topic that is named after a group. No pattern reads one, whoever's it is.
GROUP_TOPICS = CHANGELOG, DEAD_LETTERS, REPARTITION, PROBES, ANSWERS


class KafkaSettings(Section, frozen=True, kw_only=True):
    brokers: Annotated[
        str | None,
        about(Purpose.USUAL, "Bootstrap brokers, with commas between.", "HOST:PORT", short="-b"),
    ] = None
    input_topic: Annotated[
        tuple[str, ...],
        about(
            Purpose.USUAL,
            "A topic to read, or ^REGEX for all that match. Required, and repeatable.",
            "TOPIC",
            separator=r",(?!\d*\})",  # not the comma of a pattern's {1,3}
        ),
    ] = ()
    output_topic: Annotated[
        str | None, about(Purpose.USUAL, "The topic for tagged records. Required.", "TOPIC")
    ] = None
    duplicates_topic: Annotated[
        str | None,
        about(Purpose.OUTPUT, "Send duplicates here instead of to the output topic.", "TOPIC"),
    ] = None
    counts_topic: Annotated[
        str | None,
        about(
            Purpose.OUTPUT,
            "Keep a summary of each original's copies, or of each story, in this topic.",
            "TOPIC",
        ),
    ] = None
    group: Annotated[
        str | None,
        about(
            Purpose.KAFKA,
            "The consumer group. The default is stream-dedup- and the output topic.",
            "NAME",
        ),
    ] = None
    emit: Annotated[
        Literal["headers", "json"],
        about(Purpose.OUTPUT, "With json, the verdict is also written into the value."),
    ] = "headers"
    guarantee: Annotated[
        Literal["exactly-once", "at-least-once"],
        about(Purpose.KAFKA, "Use at-least-once for brokers without transactions."),
    ] = "exactly-once"
    forget_tombstones: Annotated[
        bool,
        about(
            Purpose.KAFKA,
            "A tombstone forgets the original whose id is its key. Needs --id-field @key.",
        ),
    ] = False
    max_invalid_share: Annotated[
        float,
        about(
            Purpose.INPUT,
            "Stop when more than this share of the recent records cannot be read. 1 never stops.",
            "0..1",
        ),
    ] = 0.95
    preload: Annotated[
        tuple[str, ...],
        about(
            Purpose.INDEX, "Fill a new index from this file, with no output. Repeatable.", "FILE"
        ),
    ] = ()
    take_over_from: Annotated[
        str | None,
        about(
            Purpose.INDEX,
            "Start a new group from where this stopped one ended, with the posts that it showed.",
            "GROUP",
        ),
    ] = None
    tasks: Annotated[
        int,
        about(
            Purpose.SCALING,
            "Spread the values of --scope field:NAME over this many tasks, up to 1,024.",
            "N",
        ),
    ] = 1
    shards: Annotated[
        int,
        about(
            Purpose.SCALING,
            "Spread the global index over this many tasks, up to 1,024. Needs exactly-once.",
            "N",
        ),
    ] = 0
    replicas: Annotated[
        int,
        about(
            Purpose.SCALING,
            "Keep each task's index warm on this many workers, where there are enough.",
            "N",
        ),
    ] = 1
    exit_at_end: Annotated[
        bool,
        about(Purpose.KAFKA, "Exit once the group has processed what the input held at start."),
    ] = False
    client: Annotated[
        tuple[str, ...],
        about(Purpose.KAFKA, "A librdkafka property. Repeatable.", "KEY=VALUE", short="-X"),
    ] = ()
    client_file: Annotated[
        str | None,
        about(Purpose.KAFKA, "A file of librdkafka properties, one a line.", "FILE", short="-F"),
    ] = None

    def __post_init__(self) -> None:
        self._check_choices()
        check_whole("tasks", self.tasks, 1, _MOST_TASKS)
        check_whole("shards", self.shards, 0, _MOST_TASKS)
        check_whole("replicas", self.replicas, 1, _MOST_TASKS)
        if not 0 <= self.max_invalid_share <= 1:
            raise SettingsError(
                f"max_invalid_share must be from 0 to 1, not {self.max_invalid_share}"
            )

    def require_topics(self) -> None:
        if not self.input_topic or not self.output_topic:
            raise SettingsError("both --input-topic and --output-topic are needed")
        topics = [*self.input_names, *self.own_topics]
        for topic in topics:
            if not _TOPIC_NAME.fullmatch(topic):
                hint = ". A pattern starts with ^" if topic in self.input_names else ""
                raise SettingsError(
                    f"{topic!r} cannot name a topic: "
                    f"use up to 249 letters, digits, '.', '_' or '-'{hint}"
                )
            if topics.count(topic) > 1:
                raise SettingsError(f"the topic {topic} is named twice; each needs its own")

    @property
    def input_names(self) -> list[str]:
        return [topic for topic in self.input_topic if not topic.startswith("^")]

    @property
    def input_patterns(self) -> list[str]:
        return [topic for topic in dict.fromkeys(self.input_topic) if topic.startswith("^")]

    @property
    def own_topics(self) -> list[str]:
        """All that a run writes to."""
        counts = [] if self.counts_topic is None else [self.counts_topic]
        ends = [CHANGELOG, DEAD_LETTERS, *self.internal_endings]
        return [*self.verdict_topics, *(self.group_id + end for end in ends), *counts]

    @property
    def internal_endings(self) -> list[str]:
        """Of the topics between the tasks."""
        return [REPARTITION] * (self.tasks > 1) + [PROBES, ANSWERS] * (self.shards > 0)

    @property
    def verdict_topics(self) -> list[str]:
        return [topic for topic in (self.output_topic, self.duplicates_topic) if topic]

    @property
    def group_id(self) -> str:
        return self.group or f"{GROUP_PREFIX}{self.output_topic}"

    @property
    def changelog_topic(self) -> str:
        return self.group_id + CHANGELOG

    @property
    def dead_letter_topic(self) -> str:
        return self.group_id + DEAD_LETTERS

    @property
    def transactional(self) -> bool:
        return self.guarantee == "exactly-once"
