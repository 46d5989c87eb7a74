"""Looks for what would stop a run. It writes nothing, joins no group and fences no worker."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property, partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AclOperation

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.peek import last_commits
from stream_dedup.kafka.check.findings import Finding
from stream_dedup.kafka.check.sample import judge_sample, newest_records
from stream_dedup.kafka.check.warm_start import (
    check_fencing,
    check_old_changelog,
    check_old_group,
    check_preload,
)
from stream_dedup.kafka.cluster import groups, own_topics
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.own_topics import OwnTopic
from stream_dedup.kafka.cluster.patterns import UNREADABLE, Matches
from stream_dedup.kafka.cluster.setup import fitted
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.kafka.failures import is_denied
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.layouts import layout_of
from stream_dedup.kafka.processing.capacity import budgets_for
from stream_dedup.settings.kafka import CHANGELOG, KafkaSettings

_PATIENCE_S = 10
_MOST_SAMPLED_MATCHES = 20
_READ, _WRITE = AclOperation.READ, AclOperation.WRITE
_TO_WRITE = [_WRITE, AclOperation.DESCRIBE_CONFIGS]
# Rights that a run can do without, and at what cost.
_OPTIONAL = {
    AclOperation.DESCRIBE_CONFIGS: "its settings go unchecked",
    AclOperation.DELETE: "it is never trimmed, and keeps growing",
}
# A broker checks the right to a transactional id first, then refuses this, and stores nothing.
_IMPOSSIBLE_TIMEOUT_MS = 2**31 - 1


class Preflight:
    """Raises BrokerError if Kafka is out of reach or refuses the login."""

    def __init__(self, settings: KafkaSettings, properties: dict[str, str]) -> None:
        self._settings = settings
        self._properties = properties
        self._clients = Clients(settings, properties)
        self._cluster = Cluster(self._clients, settings)
        self._admin = self._clients.admin(lambda error: None)
        self._inputs: list[Topic] = []
        self._readable: list[Topic] = []
        self.connection = Finding("ok", "brokers", f"reached the cluster {self._cluster.id}")

    def last_commits(self) -> list[Commit]:
        """Empty if there is no changelog yet, or it has no commit."""
        changelog = self._cluster.find(self._settings.changelog_topic)
        return last_commits(self._cluster, self._clients, changelog) if changelog else []

    def findings(self, decoder: ValueDecoder, job: Job, *, is_new: bool) -> Iterator[Finding]:
        """One check's failure does not stop the others."""
        settings, division = self._settings, job.division
        checks: dict[str, Callable[[str], Iterator[Finding]]] = {}
        checks |= {f"input {name}": partial(self._input, name) for name in settings.input_names}
        checks |= {f"input {p}": partial(self._pattern, p) for p in settings.input_patterns}
        checks |= {f"output {n}": partial(self._output, n) for n in settings.verdict_topics}
        if not self._cluster.is_embedded:  # which has no rights, and makes topics on mention
            checks[f"changelog {settings.changelog_topic}"] = partial(self._changelog, job)
            for own in layout_of(division).between(job).values():
                checks[f"internal topic {own.name}"] = partial(self._internal, own)
            letters = own_topics.dead_letters(settings.dead_letter_topic)
            checks[f"dead letters {letters.name}"] = partial(self._own, letters, _TO_WRITE)
            if name := settings.counts_topic:
                checks[f"counts {name}"] = partial(self._own, own_topics.counts(name, 1), _TO_WRITE)
            checks[f"group {settings.group_id}"] = self._group
            if settings.transactional:
                checks[f"transactional ids {settings.group_id}-*"] = self._transactions
        if settings.preload and is_new:
            checks["preload"] = partial(check_preload, job)
        if (old := settings.take_over_from) and is_new:
            checks[f"old group {old}"] = partial(check_old_group, self._clients, old, self._inputs)
            changelog = partial(check_old_changelog, self._cluster, self._clients, old)
            checks[f"old changelog {old}{CHANGELOG}"] = changelog
            if settings.transactional:  # else the broker may have no transactions to ask about
                fencing = partial(check_fencing, partial(self._may_transact, old))
                checks[f"old transactional ids {old}-*"] = fencing
        if division.by != "nothing":
            checks["tasks"] = partial(self._capacity, job)
        yield from self._attempt(checks)
        sample = partial(self._sample, decoder)
        sampled = self._readable[: len(settings.input_names) + _MOST_SAMPLED_MATCHES]
        yield from self._attempt({f"sample of {t.name}": partial(sample, t) for t in sampled})
        if more := len(self._readable) - len(sampled):
            yield Finding("warning", "samples", f"the records of {more} more topic(s) go unchecked")

    def _attempt(self, checks: dict[str, Callable[[str], Iterator[Finding]]]) -> Iterator[Finding]:
        for subject, check in checks.items():
            try:
                yield from check(subject)
            except (BrokerError, SettingsError) as error:
                yield Finding("failed", subject, str(error))
            except KafkaException as error:
                yield Finding("failed", subject, self._clients.describe(error.args[0]))

    def _input(self, name: str, subject: str) -> Iterator[Finding]:
        topic = self._cluster.require(name)
        self._inputs.append(topic)
        yield from _judge_rights(subject, self._rights_to(topic), [_READ], topic)
        self._readable.append(topic)

    @cached_property
    def _matches(self) -> Matches:
        return self._cluster.matches()

    def _pattern(self, pattern: str, subject: str) -> Iterator[Finding]:
        (topics, left_out), named = self._matches, self._settings.input_names
        matched = partial(self._cluster.patterns.matched_by, pattern)
        if names := matched([*topics, *named]):
            yield Finding("ok", subject, f"matches {len(names)} topic(s): {', '.join(names)}")
        elif self._settings.exit_at_end and not topics and not named:
            raise BrokerError("matches no topic that we may read, and --exit-at-end waits for none")
        else:
            yield Finding("warning", subject, "matches no topic that we may read yet")
        for name in matched(left_out):
            why = left_out[name]
            yield Finding(
                "warning" if why == UNREADABLE else "ok", subject, f"leaves out {name}: {why}"
            )
        for name in matched(topics.keys() - {topic.name for topic in self._inputs}):
            self._inputs.append(topics[name])
            self._readable.append(topics[name])

    def _output(self, name: str, subject: str) -> Iterator[Finding]:
        topic = self._cluster.require(name)
        yield from _judge_rights(subject, self._rights_to(topic), _TO_WRITE, topic)

    def _changelog(self, job: Job, subject: str) -> Iterator[Finding]:
        if job.division.by == "key" and not self._inputs and self._settings.input_names:
            raise BrokerError("under --scope key it cannot be checked without the input")
        topic = self._cluster.find(name := self._settings.changelog_topic)
        division = fitted(job.division, self._inputs, topic)
        own = own_topics.changelog(name, division, job.config.window_ms)
        yield from self._internal(own, subject)

    def _internal(self, own: OwnTopic, subject: str) -> Iterator[Finding]:
        optional = list(_OPTIONAL) if own.is_trimmed else [AclOperation.DESCRIBE_CONFIGS]
        yield from self._own(own, [_READ, _WRITE, *optional], subject)

    def _own(self, own: OwnTopic, wanted: list[AclOperation], subject: str) -> Iterator[Finding]:
        if (topic := self._cluster.find(own.name)) is None:
            doubts = self._cluster.create([own], validate_only=True)
            yield Finding("ok", subject, "`run` will create it; rights to use it show only then")
        else:
            rights = self._rights_to(topic)
            if rights is None or AclOperation.DESCRIBE_CONFIGS in rights:
                topic = self._cluster.with_settings(topic)
            doubts = list(filter(None, [own.check(topic)]))
            yield from _judge_rights(subject, rights, wanted, topic)
        yield from (Finding("warning", subject, doubt) for doubt in doubts)

    def _capacity(self, job: Job, subject: str) -> Iterator[Finding]:
        if self._inputs or job.division.has_lead:
            division = fitted(job.division, self._inputs, None)
            budgets_for(job, division, self._cluster.brokers)
            detail = f"all {division.tasks} fit this process's files, threads and memory"
            yield Finding("ok", subject, detail)

    def _group(self, subject: str) -> Iterator[Finding]:
        try:
            group = groups.describe(self._admin, self._settings.group_id)
        except KafkaException as error:
            if is_denied(error.args[0]):
                raise BrokerError("lacks the right Read") from None
            raise
        yield from _judge_rights(subject, group.authorized_operations, [_READ])

    def _transactions(self, subject: str) -> Iterator[Finding]:
        if not self._may_transact(group := self._settings.group_id):
            raise BrokerError(f"lacks the right Write on the prefix {group}-")
        yield Finding("ok", subject, "may Write")

    def _may_transact(self, group: str) -> bool:
        """Under an id that no task has: starting under a task's own would fence its worker."""
        probe = {"transaction.timeout.ms": str(_IMPOSSIBLE_TIMEOUT_MS)}
        producer = Clients(self._settings, self._properties | probe).fencer(f"{group}-check")
        try:
            producer.init_transactions(_PATIENCE_S)
        except KafkaException as error:
            if is_denied(error.args[0]):
                return False
            if error.args[0].code() != KafkaError.INVALID_TRANSACTION_TIMEOUT:
                raise
        return True

    def _sample(self, decoder: ValueDecoder, topic: Topic, subject: str) -> Iterator[Finding]:
        with closing(self._clients.reader()) as reader:
            records = newest_records(reader, topic)
        yield from judge_sample(subject, records, decoder, self._settings.max_invalid_share)

    def _rights_to(self, topic: Topic) -> list[AclOperation] | None:
        """None where the broker does not say."""
        if self._cluster.is_embedded:
            return None
        asked = self._admin.describe_topics(
            TopicCollection([topic.name]),
            include_authorized_operations=True,
            request_timeout=_PATIENCE_S,
        )
        rights: list[AclOperation] | None = asked[topic.name].result().authorized_operations
        return rights


def _judge_rights(
    subject: str, rights: Any, wanted: list[AclOperation], topic: Topic | None = None
) -> Iterator[Finding]:
    size = f"{topic.partitions} partition(s); " if topic else ""
    if rights is None:
        yield Finding("warning", subject, f"{size}the broker does not report rights")
        return
    lacking = [right for right in wanted if right not in rights]
    if needed := [right for right in lacking if right not in _OPTIONAL]:
        raise BrokerError(f"lacks the right {_named(needed)}")
    for right in lacking:
        yield Finding("warning", subject, f"without the right {_named([right])} {_OPTIONAL[right]}")
    if not lacking:
        yield Finding("ok", subject, f"{size}may {_named(wanted)}")


def _named(rights: list[AclOperation]) -> str:
    """As Kafka's own tools write them."""
    return ", ".join(right.name.title().replace("_", "") for right in rights)
