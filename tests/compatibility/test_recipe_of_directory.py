"""Which recipe a state directory gets."""

import json

import pytest

from stream_dedup import Config, Deduplicator, SettingsError
from stream_dedup.settings import adopt
from stream_dedup.sketch.recipe import RECIPE_VERSION
from tests.files.helpers import STORM, jsonl, statuses, tag
from tests.monitor.commands import stream_dedup
from tests.store.helpers import contents


@pytest.fixture
def old(tmp_path):
    with Deduplicator(Config(recipe=1), tmp_path / "old") as dedup:
        dedup.check(STORM, id="a")
    return tmp_path / "old"


def test_a_new_index_gets_the_newest_recipe(tmp_path):
    for state_dir in None, tmp_path, tmp_path / "absent":
        with Deduplicator(state_dir=state_dir) as dedup:
            assert dedup.info().recipe == RECIPE_VERSION


def test_every_command_goes_on_under_the_recipe_of_the_directory(old):
    assert statuses(tag("--state-dir", old, stdin=jsonl({"text": STORM})).stdout) == ["duplicate"]
    assert "\nrecipe = 1\n" in stream_dedup("check", "--state-dir", old).stdout
    info = json.loads(stream_dedup("state", "info", "--json", "--state-dir", old).stdout)
    assert info["recipe"]["version"] == 1
    assert "forgot 1" in stream_dedup("state", "forget", "--state-dir", old, "a").stdout


def test_a_forget_marks_an_older_directory_with_this_format(old):
    manifest = old / "stream-dedup.json"
    current = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(current | {"format": 1}))
    stream_dedup("state", "forget", "--state-dir", old, "a")
    assert json.loads(manifest.read_text()) == current


def test_check_names_the_newest_recipe_where_there_is_no_index():
    assert f"\nrecipe = {RECIPE_VERSION}\n" in stream_dedup("check").stdout


@pytest.mark.parametrize("command", ["tag", "check"])
def test_another_recipe_is_refused_by_its_flag_and_nothing_changes(old, command):
    before = contents(old)
    options = "--state-dir", old, "--recipe", "2", "--seed", "5"
    [line] = stream_dedup(command, *options, input="", code=2).stderr.splitlines()
    assert f"{old} has recipe 1, and --recipe 2 cannot convert it" in line
    assert "there and" not in line
    assert contents(old) == before


def test_the_old_recipe_is_refused_on_a_new_index(tmp_path):
    Deduplicator(state_dir=tmp_path).close()
    with pytest.raises(SettingsError, match=f"has recipe {RECIPE_VERSION}, and --recipe 1"):
        Deduplicator(Config(recipe=1), tmp_path)


def test_only_the_setting_that_differs_is_named(old):
    with pytest.raises(SettingsError, match=r"other settings: seed is 1 there and 5 here\. "):
        Deduplicator(Config(seed=5), old)


def test_links_are_refused_because_of_the_recipe_of_the_directory(old):
    for command in "tag", "check":
        options = "--state-dir", old, "--link-field", "url"
        error = stream_dedup(command, *options, input="", code=2).stderr
        assert "--link-field cannot be used: the index has recipe 1" in error
    with Deduplicator(None, old) as dedup, pytest.raises(SettingsError, match="has recipe 1"):
        dedup.check(STORM, links=["https://example.org/a"])


def test_a_setting_that_the_stored_recipe_refuses_names_that_recipe(old, monkeypatch):
    def refuse(config):
        raise SettingsError(f"that needs more than recipe {config.recipe}")

    monkeypatch.setattr(adopt, "resolve", refuse)
    with pytest.raises(SettingsError, match="old has recipe 1: that needs more than recipe 1"):
        Deduplicator(None, old)
