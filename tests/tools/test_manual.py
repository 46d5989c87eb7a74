"""The examples on the manual's pages about the tools, the methods and stories."""

import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from benchmarks.methods import ARTICLE
from stream_dedup import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.presets import PRESETS
from tests.files.helpers import PROCESS
from tests.tools.texts import EXAMPLES

TOOLS, METHODS, STORIES = (
    (EXAMPLES.parent / "docs" / name).read_text()
    for name in ("reference/commands.md", "reference/methods.md", "judging/stories.md")
)
SESSION = r"```console\n\$ stream-dedup ([^\n]*)\n(.*?)```"
SESSIONS = re.findall(SESSION, TOOLS, re.DOTALL)


@pytest.mark.parametrize("name", ["compare", "tune", "eval"])
def test_a_command_prints_what_the_page_shows(tool, monkeypatch, name):
    monkeypatch.chdir(EXAMPLES.parent)
    [(command, shown)] = [session for session in SESSIONS if session[0].startswith(name)]
    assert tool(*shlex.split(command)).out.endswith(shown.removeprefix("...\n"))


def test_the_digest_is_the_one_that_the_page_shows(tool, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    [(command, shown)] = re.findall(SESSION, STORIES, re.DOTALL)
    assert tool(*shlex.split(command)).out == shown


@pytest.mark.parametrize("preset", PRESETS)
def test_the_table_of_presets_is_true(preset):
    recipe, rule = resolve(Config(preset=preset))
    hashing = f"`{recipe.shingle}` | {recipe.k}, {recipe.s}, {recipe.m} | `{recipe.sampler}`"
    assert f"| `{preset}` | {hashing} | {rule.threshold:g} | {rule.containment:g} |" in METHODS


def test_the_features_on_the_page_are_valid():
    [settings] = re.findall(r"```toml\n(.*?)```", METHODS, re.DOTALL)
    assert Config(**tomllib.loads(settings)).feature_fields == ("title", "price", "place")


def test_the_benchmark_behind_the_page_counts_the_stored_texts():
    command = [sys.executable, "-m", "benchmarks.methods", "--count", "2"]
    output = subprocess.check_output(command, text=True, **PROCESS)
    [size] = re.findall(r"\| one-permutation (?:\|[^|]*){4}\| ([\d,]+)", output)
    assert 7 * ARTICLE < int(size.replace(",", "")) < 14 * ARTICLE  # a word has seven bytes
