"""Recipe 1 is frozen: it hashes and judges as its release did. Never replace the archive."""

import json
import shutil
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.engine.records import KEY_MASK
from stream_dedup.sketch.reference.hashing import mix
from stream_dedup.store.inspect import Existing
from tests.compatibility.make_recipe_1 import CASES, MEMBERS


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("recipe-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(params=CASES)
def case(request, released, tmp_path):
    """Its directory is copied to `old`."""
    shutil.copytree(released / request.param, tmp_path / "old")
    return json.loads((released / f"{request.param}.json").read_text())


def verdicts_of(dedup, probes):
    found = (dedup.query(**probe) for probe in probes)
    return [{member: getattr(verdict, member) for member in MEMBERS} for verdict in found]


def name_postings(table):
    """Format 2 adds one for each original with a scope. No message probes them."""
    headers = table.headers()
    keys = (mix(~headers["id_hash"]) & KEY_MASK) + np.arange(table.rows, dtype=np.uint64)
    return keys[headers["scope"] != 0].tolist()


def stored_in(directory, added=lambda table: []):
    with closing(Existing(directory, 10**9)) as state, state.index(0) as index:
        tables = list(index.all_records())
        records = b"".join(table.records(0, table.rows) for table in tables)
        postings = [sorted(table.postings().tolist() + added(table)) for table in tables]
        return state.manifest.recipe, records, postings


def test_a_released_directory_opens_with_no_flag_and_gives_the_same_verdicts(case, tmp_path):
    with Deduplicator(Config(**case["settings"]), tmp_path / "old") as dedup:
        dedup.check_state()
        assert dedup.info().recipe == 1
        assert verdicts_of(dedup, case["probes"]) == case["verdicts"]


def test_a_new_index_of_recipe_1_stores_the_same_bytes_and_gives_the_same_verdicts(case, tmp_path):
    with Deduplicator(Config(recipe=1, **case["settings"]), tmp_path / "new") as dedup:
        for row in case["rows"]:
            dedup.check(**row)
        assert verdicts_of(dedup, case["probes"]) == case["verdicts"]
    recipe, records, postings = stored_in(tmp_path / "old", name_postings)
    assert records
    assert stored_in(tmp_path / "new") == (recipe, records, postings)


def test_the_probes_reach_every_reason_but_edit(released):
    reasons = {
        file.stem: {verdict["reason"] for verdict in json.loads(file.read_text())["verdicts"]}
        for file in released.glob("*.json")
    }
    assert reasons.keys() == CASES.keys()
    assert reasons["article"] == {"new", "empty", "exact", "near", "contained", "wrapped"}
    assert all(
        {"new", "exact"} < each and each & {"near", "contained"} for each in reasons.values()
    )
