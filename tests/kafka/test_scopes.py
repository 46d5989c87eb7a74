"""Scopes, and inputs that gain partitions."""

from tests.kafka.harness import POST, as_json, error_in, statuses, verdict_of


def test_under_scope_key_copies_count_within_a_key(pipeline):
    pipeline.create(inputs=2)
    for id, key in enumerate(["ann", "bob", "ann", None, "bob", None]):
        pipeline.send([as_json(id, POST)], key=key, partition=1)
    pipeline.run("--scope", "key")
    originals = [verdict_of(message)["duplicate_of"] for message in pipeline.read()]
    assert originals == [None, None, "0", None, "1", "3"]


def test_under_scope_field_copies_count_within_a_value_across_partitions(pipeline):
    values = [as_json(id, POST, tenant=tenant) for id, tenant in enumerate("aabb")]
    pipeline.create(inputs=2).send(values, partitions=2)
    pipeline.run("--scope", "field:tenant")
    assert sorted(statuses(pipeline.read())) == list("dduu")


def test_a_global_task_takes_up_a_new_partition_while_it_runs(pipeline):
    pipeline.create().send([as_json("old", POST)])
    worker = pipeline.start().wait_for("messages_total")
    pipeline.grow(pipeline.input, 2)
    pipeline.send([as_json("new", POST)], partition=1)
    worker.wait_for("messages_total", 2)
    assert statuses(pipeline.read()) == "ud"


def test_under_scope_key_a_new_partition_is_refused(pipeline):
    pipeline.create(inputs=2).run("--scope", "key")
    pipeline.grow(pipeline.input, 3)
    assert "the input has 3 partitions" in error_in(pipeline.run("--scope", "key", code=1))


def test_under_scope_key_inputs_must_have_equally_many_partitions(pipeline):
    other = pipeline.input + "-too"
    pipeline.create(inputs=2).create_topic(other, 3)
    log = pipeline.run("--scope", "key", "--input-topic", other, code=1)
    assert "equally many partitions" in error_in(log)


def test_a_group_cannot_go_from_scope_key_to_one_global_index(pipeline):
    pipeline.create(inputs=2).send([as_json(1, POST)], key="ann")
    pipeline.run("--scope", "key")
    assert "scope" in error_in(pipeline.run(state="empty", code=2))
