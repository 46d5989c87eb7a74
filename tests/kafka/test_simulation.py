"""A fault at every step of the commit, against a plain model of the output."""

import json
import os
from collections import Counter, defaultdict
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from stream_dedup.engine.batch import Batch
from stream_dedup.kafka.cluster import groups
from stream_dedup.kafka.takeover.old_changelog import Extent
from tests.kafka.harness import as_json, verdict_of
from tests.kafka.simulation import (
    AUTHORS,
    RECORDS,
    STEPS,
    Crash,
    Simulation,
    error,
    text_of,
)


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    return partial(Simulation, tmp_path, monkeypatch)


def check_against_the_model(simulation):
    """Each family has one original, which all the others name. Returns how often each came out."""
    verdicts, counts = {}, Counter()
    for message in simulation.kafka.visible("out"):
        id = json.loads(message.value())["id"]
        again = {"copy": None}  # what is sent twice has the count as it then stands
        assert verdicts.setdefault(id, verdict_of(message)) | again == verdict_of(message) | again
        counts[id] += 1
    assert verdicts.keys() == simulation.family_of.keys()

    families = defaultdict(list)
    for id, family in simulation.family_of.items():
        families[family].append(id)
    summaries = {
        each.key(): json.loads(each.value()) for each in simulation.kafka.visible("counts")
    }
    for ids in families.values():
        [original] = [id for id in ids if verdicts[id]["reason"] == "new"]
        copies = [verdicts[id] for id in ids if id != original]
        allowed = [each for each in copies if each["status"] == "unique"]
        assert {each["duplicate_of"] or each["similar_to"] for each in copies} <= {original}
        assert len(allowed) == min(len(copies), simulation.job.config.allow - 1)
        if copies and simulation.job.config.count:
            summary = summaries.pop(original.encode())
            authors = {int(id) % AUTHORS for id in ids}
            assert (summary["copies"], summary["authors"]) == (len(copies), len(authors))
            numbers = sorted(each["copy"] for each in copies if each not in allowed)
            assert numbers == list(range(2, len(ids))) or not simulation.settings.transactional
    assert not summaries

    letters = Counter(message.value() for message in simulation.kafka.visible("letters"))
    assert letters.keys() == set(simulation.bad_values)
    return [*counts.values(), *letters.values()]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIMULATION_SEEDS", 3))))
@pytest.mark.parametrize("guarantee", STEPS)
def test_a_crash_at_any_step_hides_and_miscounts_nothing(simulate, guarantee, seed):
    simulation = simulate(seed, guarantee, counts=seed > 0)
    steps = 3 * [*STEPS[guarantee], *["before a record to counts"] * (seed > 0)]
    for step in simulation.rng.sample(steps, len(steps)):
        simulation.suffer(step, Crash())
    simulation.finish()
    is_once = set(check_against_the_model(simulation)) == {1}
    assert is_once == (guarantee == "exactly-once")


@pytest.mark.parametrize("seed", range(3))
def test_retriable_abortable_and_fatal_errors_leave_every_record_once(simulate, seed):
    simulation = simulate(seed, "exactly-once", counts=seed > 0)
    calls = ["before offsets", "before commit"]
    faults = [
        *((step, {"retriable": True}) for step in [*calls, "before init", "after commit"]),
        *((step, {"txn_requires_abort": True}) for step in [*calls, *RECORDS]),
        *((step, {"fatal": True}) for step in [*calls, *RECORDS, "before init", "after commit"]),
    ]
    for step, kind in simulation.rng.sample(2 * faults, 2 * len(faults)):
        simulation.suffer(step, error(**kind))
    simulation.finish()
    assert set(check_against_the_model(simulation)) == {1}


def test_records_that_the_broker_rejects_without_naming_them_are_singled_out(simulate):
    simulation = simulate(1, "exactly-once")
    for number in range(6):
        simulation.send_more()
        poison = as_json(f"poison {number}", "a text that only the broker minds")
        simulation.kafka.append("in", number % 2, poison)
        simulation.kafka.poison.add(poison)
        simulation.bad_values.append(poison)
    simulation.finish()
    assert set(check_against_the_model(simulation)) == {1}


def old_group_that_showed_everything():
    legacy = Mock(is_read=True, extent=Extent("old-changelog"), names=lambda *_: iter(()))
    legacy.unshown = lambda batch: np.zeros(len(batch.values), np.bool_)
    legacy.may_have_erased_since.return_value = False
    return Mock(legacy=lambda *_: legacy)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("guarantee", STEPS)
def test_crashes_in_a_warm_start_leave_no_output_no_gap_and_no_double_count(
    simulate, monkeypatch, guarantee, seed
):
    simulation = simulate(seed, guarantee, counts=True)
    preloaded = {f"p{n}": n % 9 for n in range(18)}  # the families that come first
    batches = [Batch([text_of(id, preloaded[id])], [id], np.ones(1, np.int64)) for id in preloaded]
    for _ in range(15):
        simulation.send_more()
    handover = {("in", n): len(simulation.kafka.logs["in", n]) for n in range(2)}
    for question in ("stopped_at", "offsets_of"):
        monkeypatch.setattr(groups, question, lambda *_: handover)
    monkeypatch.setattr(groups, "repartition_of", lambda *_: None)
    simulation.context = {"preload": lambda: iter(batches), "old_group": "old"}
    simulation.context["predecessor"] = old_group_that_showed_everything()
    silent, letters = preloaded | simulation.family_of, list(simulation.bad_values)
    for _ in range(3):
        simulation.send_more()

    steps = [step for step in STEPS[guarantee] if step not in RECORDS[1:]]
    for step in simulation.rng.sample(4 * steps, 4 * len(steps)):
        simulation.suffer(step, Crash(), latest=4 if step == steps[0] else 14)
    simulation.finish()

    family_of = preloaded | simulation.family_of
    outputs = [
        (json.loads(m.value())["id"], verdict_of(m)) for m in simulation.kafka.visible("out")
    ]
    assert set(dict(outputs)) == family_of.keys() - silent.keys()
    assert len(dict(outputs)) == len(outputs) or guarantee == "at-least-once"
    assert not {each.value() for each in simulation.kafka.visible("letters")} & set(letters)
    for id, verdict in outputs:
        if family_of[id] in silent.values():
            assert (verdict["duplicate_of"] or verdict["similar_to"]) in silent
    sizes = Counter(family_of.values())
    summaries = {
        m.key().decode(): json.loads(m.value()) for m in simulation.kafka.visible("counts")
    }
    assert summaries.keys() & silent.keys()
    for id, summary in summaries.items():
        assert summary["copies"] == sizes[family_of[id]] - 1
