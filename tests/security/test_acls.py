"""The rights come from the tables in the manual, so these tests prove those tables."""

import re
from itertools import islice
from typing import NamedTuple

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from stream_dedup.demo.feed import posts
from stream_dedup.kafka.changelog.records import CLAIM
from tests.docs.pages import rows
from tests.kafka.harness import as_json, error_in, feed, statuses, wait_until
from tests.monitor.commands import stream_dedup, topics_of
from tests.security.cluster import LIMITED, as_flags, renewed


class Right(NamedTuple):
    operation: str
    resource: str
    name: str
    pattern: str


def documented(column, flag=None):
    """The rights of every run, or the further ones of a run with this flag."""
    if flag:
        table = [row for row in rows("running/security.md", "with") if row["with"] == f"`{flag}`"]
    else:
        table = rows("running/security.md", "resource", "name")
    return [
        Right(operation, row["resource"], row["name"].strip("`"), row["pattern"])
        for row in table
        for operation in re.findall(r"\w+", row[column])
    ]


NEEDED, OPTIONAL = documented("needed"), documented("optional")
CREATE = [right for right in OPTIONAL if right.operation == "Create"]
SPREADS = {"--tasks": ["--tasks", "2", "--scope", "field:site"], "--shards": ["--shards", "2"]}


def constant(name):
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()


def grant(pipeline, rights):
    names = {"INPUT": pipeline.input, "OUTPUT": pipeline.output, "GROUP": pipeline.group}
    bindings = [
        AclBinding(
            ResourceType[constant(right.resource)],
            re.sub("[A-Z]+", lambda word: names[word[0]], right.name),
            ResourcePatternType[constant(right.pattern)],
            f"User:{LIMITED}",
            "*",
            AclOperation[constant(right.operation)],
            AclPermissionType.ALLOW,
        )
        for right in rights
    ]
    for asked in pipeline.admin.create_acls(bindings).values():
        asked.result()
    every = AclBindingFilter("ANY", None, "ANY", None, None, "ANY", "ANY")
    wait_until(lambda: set(bindings) <= set(pipeline.admin.describe_acls(every).result()))


@pytest.fixture
def login(cluster):
    return as_flags(cluster.login(LIMITED))


def revoke_all_on(pipeline, topic):
    its = AclBindingFilter("TOPIC", topic, "LITERAL", None, None, "ANY", "ANY")
    pipeline.admin.delete_acls([its])[its].result()
    wait_until(lambda: not pipeline.admin.describe_acls(its).result())


def rights_with(flag):
    return NEEDED + OPTIONAL + documented("needed", flag) + documented("optional", flag)


def posts_of_sites():
    """Twenty posts, and a copy of each."""
    some = list(islice(posts(), 20))
    return [as_json(f"{n}", post.text, site=n % 10) for n, post in enumerate(some * 2)]


def check(pipeline, login, code=0):
    """Returns the findings other than ok."""
    output = stream_dedup("check", *topics_of(pipeline), *login, code=code).stdout
    return re.findall(r"^(?:failed|warning) .*", output, re.MULTILINE)


def test_the_documented_rights_suffice_to_create_tag_trim_and_restore(pipeline, login):
    grant(pipeline, NEEDED + OPTIONAL)
    timed = [as_json(post.id, post.text, at=int(post.id)) for post in islice(posts(), 8000)]
    pipeline.send([*timed, b"{broken"])
    options = [*login, "--time-field", "at", "--time-unit", "s", "--window", "10m"]

    worker = pipeline.start(*options).wait_for("dead_letters_total")
    with pipeline.consumer("reader") as reader:
        changelog = TopicPartition(pipeline.changelog, 0)
        wait_until(lambda: reader.get_watermark_offsets(changelog)[0] > 0, "a trim")
    log = worker.stop()
    pipeline.send(timed[-1:])
    log += pipeline.run(*options, state="another")

    assert [line for line in log.splitlines() if "INFO" not in line and "dead" not in line] == []
    tagged = pipeline.read()
    assert len(tagged) == 8001
    assert ("dedup.status", b"duplicate") in tagged[-1].headers()
    assert len(pipeline.read(pipeline.dead_letters)) == 1
    assert check(pipeline, login) == [
        f"warning sample of {pipeline.input}: 1 of the newest 200 records cannot be read: 1 × "
        "not valid JSON: Expecting property name enclosed in double quotes at character 2"
    ]


def test_a_quiet_task_renews_a_changelog_whose_retention_it_may_not_read(pipeline, login):
    grant(pipeline, NEEDED + CREATE)
    pipeline.send(feed(20))
    pipeline.run(*login)
    end = pipeline.read(pipeline.changelog)[-1].offset() + 1
    worker = pipeline.start(*login)
    wait_until(lambda: renewed(pipeline, {0: end}), "a whole commit")
    worker.stop()


def test_without_create_the_error_says_what_to_create_and_that_is_enough(pipeline, login):
    grant(pipeline, NEEDED)
    pipeline.send(feed(20))
    error = pipeline.run(*login, code=1).splitlines()[-1]
    wanted = re.findall(r"(\S+) with (\d+) partition\(s\) and ([^;]+)", error)
    assert [name for name, _, _ in wanted] == [pipeline.changelog, pipeline.dead_letters]
    found = "\n".join(check(pipeline, login, code=1))
    assert all(f"Create {name} with {count}" in found for name, count, _ in wanted)

    for name, count, settings in wanted:
        pipeline.create_topic(name, int(count), dict(s.split("=") for s in settings.split(", ")))
    pipeline.run(*login)
    assert len(pipeline.read()) == 20
    missed = [re.search(r"without the right (\w+)", line)[1] for line in check(pipeline, login)]
    assert sorted(missed) == sorted(right.operation for right in OPTIONAL if right not in CREATE)


def test_a_take_over_needs_the_old_groups_offsets_and_changelog_and_can_do_without_fencing(
    pipeline, login
):
    old, pipeline.group = pipeline.group, f"next-{pipeline.group}"
    grant(pipeline, NEEDED + OPTIONAL)
    pipeline.send(feed(20))
    pipeline.create_topic(changelog := f"{old}-changelog")
    pipeline.send([CLAIM], changelog)
    with pipeline.consumer(old) as consumer:
        consumer.commit(offsets=[TopicPartition(pipeline.input, 0, 15)], asynchronous=False)
    options = *login, "--group", pipeline.group, "--take-over-from", old
    assert f"not allowed to describe the group {old}" in pipeline.run(*options, code=1)
    grant(pipeline, [Right("Describe", "Group", old, "literal")])
    grant(pipeline, [Right("Describe", "Topic", changelog, "literal")])
    report = "\n".join(check(pipeline, options, code=1))
    assert f"not allowed to read {changelog}" in report
    assert "without the right Write the take-over waits" in report
    assert f"not allowed to read {changelog}" in error_in(pipeline.run(*options, code=1))
    grant(pipeline, [Right("Read", "Topic", changelog, "literal")])
    assert f"cannot fence the ids {old}-* (not allowed)" in pipeline.run(*options)
    assert len(pipeline.read()) == 5


def test_at_least_once_needs_no_transactional_id(pipeline, login):
    grant(pipeline, [right for right in NEEDED + CREATE if right.resource != "TransactionalId"])
    pipeline.send(feed(20))
    pipeline.run(*login, "--guarantee", "at-least-once")
    assert len(pipeline.read()) == 20


@pytest.mark.parametrize("lacking", NEEDED, ids=lambda right: f"{right.operation} {right.name}")
def test_without_a_needed_right_the_run_stops_and_check_names_it(pipeline, login, lacking):
    visible = lacking._replace(operation="Describe")
    grant(pipeline, [visible, *(right for right in NEEDED + OPTIONAL if right != lacking)])
    pipeline.send([*feed(20), b"{broken"])

    log = pipeline.run(*login, code=1)
    assert log.splitlines()[-1].startswith("error: not allowed to")
    assert pipeline.read() == []
    [failure] = [line for line in check(pipeline, login, code=1) if line.startswith("failed")]
    assert f"lacks the right {lacking.operation}" in failure


def run_and_check_spread(pipeline, login, flag):
    grant(pipeline, rights_with(flag))
    pipeline.send(posts_of_sites())
    assert "not allowed" not in pipeline.run(*login, *SPREADS[flag], state="spread")
    assert statuses(pipeline.read()).count("d") >= 20
    assert check(pipeline, [*login, *SPREADS[flag]]) == []


def test_the_documented_rights_suffice_for_shards(pipeline, login):
    run_and_check_spread(pipeline, login, "--shards")


def test_the_documented_rights_suffice_for_tasks_and_a_take_over_from_them(pipeline, login):
    run_and_check_spread(pipeline, login, "--tasks")
    old, pipeline.group = pipeline.group, f"next-{pipeline.group}"
    grant(pipeline, NEEDED + OPTIONAL)
    read = Right("Read", "Topic", f"{old}-repartition", "literal")
    revoke_all_on(pipeline, read.name)
    options = *login, "--group", pipeline.group, "--take-over-from", old
    assert f"not allowed to read {read.name}" in error_in(pipeline.run(*options, code=1))
    grant(pipeline, [read])
    pipeline.run(*options)
    assert len(pipeline.read()) == 40


@pytest.mark.parametrize(
    ("flag", "lacking"),
    [
        pytest.param(flag, right, id=f"{right.operation} {right.name}")
        for flag in SPREADS
        for right in documented("needed", flag)
        if "probes" not in right.name  # they take the same path as the answers, and time is short
    ],
)
def test_without_a_right_to_an_internal_topic_both_commands_name_it(pipeline, login, flag, lacking):
    grant(pipeline, [right for right in rights_with(flag) if right != lacking])
    pipeline.send(posts_of_sites())
    options, topic = [*login, *SPREADS[flag]], lacking.name.replace("GROUP", pipeline.group)

    log = pipeline.run(*options, code=1)
    [failure] = check(pipeline, options, code=1)
    assert f"{topic}: lacks the right {lacking.operation}" in failure
    error = error_in(log)
    assert error.startswith("error: not allowed to")
    assert topic in error


def test_with_no_rights_at_all_check_lists_every_resource(pipeline, login):
    subjects = [line.split()[1] for line in check(pipeline, login, code=1)]
    assert subjects == ["recipe:", "input", "output", "changelog", "dead", "group", "transactional"]


def test_the_check_of_transactions_leaves_no_transactional_id_behind(pipeline, login):
    grant(pipeline, NEEDED + OPTIONAL)
    check(pipeline, login)
    pipeline.run(*login)
    keys = b"".join(record.key() for record in pipeline.read("__transaction_state"))
    assert f"{pipeline.group}-0".encode() in keys
    assert f"{pipeline.group}-check".encode() not in keys
