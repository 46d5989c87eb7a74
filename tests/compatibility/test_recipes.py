"""A recipe is frozen: it hashes as its release did. Never replace an archive."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.engine.index.records import KEY_MASK
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.reference.hashing import mix
from stream_dedup.store import open as store_open
from stream_dedup.store.disk.directory import MANIFEST
from stream_dedup.store.inspect import Existing
from tests.compatibility import make_recipe_1, make_recipe_2, make_recipe_3

CASES = {1: make_recipe_1.CASES, 2: make_recipe_2.CASES, 3: make_recipe_3.CASES}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for recipe in CASES:
        archive = Path(__file__).with_name(f"recipe-{recipe}.tar.xz")
        shutil.unpack_archive(archive, folder / str(recipe))
    return folder


@pytest.fixture(params=[f"{recipe}/{name}" for recipe, names in CASES.items() for name in names])
def case(request, released, tmp_path):
    """Its directory is copied to `old`."""
    shutil.copytree(released / request.param, tmp_path / "old")
    stored = json.loads((released / f"{request.param}.json").read_text())
    return stored | {"recipe": int(request.param[0])}


def verdicts_of(dedup, case):
    found = (dedup.query(**probe) for probe in case["probes"])
    return [{member: getattr(each, member) for member in case["verdicts"][0]} for each in found]


def assert_as_released(found, case):
    """The rule that reads the words is no part of a recipe, so a few near copies may differ."""
    others = [(new, old) for new, old in zip(found, case["verdicts"], strict=True) if new != old]
    assert len(others) <= (0 if case["recipe"] == 1 else len(found) // 8)
    for new, old in others:  # what was found is still found, and an exact copy is still hidden
        assert new["duplicate_of"] or (new["reason"] == "changed" and old["reason"] != "exact")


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


def test_a_released_directory_opens_with_no_flag_and_finds_its_originals(case, tmp_path):
    with Deduplicator(Config(**case["settings"]), tmp_path / "old") as dedup:
        dedup.check_state()
        assert dedup.info().recipe == case["recipe"]
        assert_as_released(verdicts_of(dedup, case), case)


def test_a_recipe_has_no_field_that_workers_of_format_2_would_refuse(released):
    manifest = json.loads((released / "2" / "logs" / MANIFEST).read_text())
    written = msgspec.to_builtins(resolve(Config(preset="alerts", keep_copies=True))[0])
    assert manifest["recipe"].keys() == written.keys()
    # An index has stories only once none of its originals is from an earlier release.
    assert set(Recipe.__struct_fields__) - written.keys() == {"stories"}


@pytest.mark.parametrize("store", ["hashes", "text"])
def test_new_originals_get_the_same_hashes_and_are_found(case, tmp_path, monkeypatch, store):
    monkeypatch.setattr(store_open, "RECIPE_VERSION", case["recipe"])
    stored = case["settings"].get("store", "hashes")
    store = "text" if stored == "text" else store  # stories need it
    with Deduplicator(Config(**case["settings"] | {"store": store}), tmp_path / "new") as dedup:
        for row in case["rows"]:
            # Before format 3, an empty message left nothing, even under `against="latest"`.
            if case["recipe"] > 2 or dedup.query(**row).reason != "empty":
                dedup.check(**row)
        # Recipe 3's probes have question marks and smileys, which only a stored text shows.
        if store == stored or case["recipe"] < 3:
            assert_as_released(verdicts_of(dedup, case), case)
    added = [name_postings] if case["recipe"] == 1 else []
    recipe, records, postings = stored_in(tmp_path / "old", *added)
    assert records
    new_recipe, new_records, new_postings = stored_in(tmp_path / "new")
    assert (new_recipe, new_postings) == (recipe, postings)
    assert (new_records == records) == (store == stored or bool(recipe.features))


@pytest.mark.parametrize("recipe", CASES)
def test_the_probes_reach_every_reason_that_comes_from_the_text(released, recipe):
    more = {"changed", "link", "exempt"} if recipe > 1 else set()
    reasons = {
        file.stem: {verdict["reason"] for verdict in json.loads(file.read_text())["verdicts"]}
        for file in released.glob(f"{recipe}/*.json")
    }
    assert reasons.keys() == CASES[recipe].keys()
    usual = {"new", "empty", "exact", "near", "contained", "wrapped"}
    assert usual <= reasons["article"]
    assert set().union(*reasons.values()) == usual | more
    assert all({"new", "exact"} < each for each in reasons.values())
    assert all(each & {"near", "contained"} for name, each in reasons.items() if name in CASES[1])
