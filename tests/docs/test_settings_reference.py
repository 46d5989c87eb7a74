import re
import runpy

import pytest

from stream_dedup.cli.main import cli
from stream_dedup.settings.load import SECTIONS
from stream_dedup.settings.section import Purpose, key_of, settings_of
from tests.docs.pages import DOCS, code_in, examples, rows
from tests.monitor.commands import stream_dedup

PAGE = "reference/settings.md"


def flags_of(*commands):
    options = (each for name in commands for each in cli.get_command(None, name).params)
    return {flag for each in options for flag in each.opts if flag.startswith("-")}


def test_the_page_is_what_the_declarations_give():
    generated = runpy.run_path(str(DOCS.parent / "tools/make_settings_page.py"))["page"]()
    assert (DOCS / PAGE).read_text() == generated, "run tools/make_settings_page.py"


def test_the_page_has_every_flag_and_every_key_without_one():
    shown = {name.split()[0] for row in rows(PAGE, "setting") for name in code_in(row["setting"])}
    flags = flags_of("run", "tag") - {"--config"}
    keys = {key_of(name) for section in SECTIONS for name in settings_of(section)}
    assert shown == flags | {key for key in keys if f"--{key.replace('_', '-')}" not in flags}


def test_the_help_of_run_has_each_flag_once_and_the_usual_ones_first():
    _, *parts = re.split(r"^(\w.*):\n", stream_dedup("run", "--help").stdout, flags=re.M)
    listed = (re.findall(r"^  (?:-\w, )?(--[\w-]+)", part, re.M) for part in parts[1::2])
    groups = dict(zip(parts[::2], listed, strict=True))
    assert list(groups) == ["Options", *(each for each in Purpose if each != Purpose.EVENTS)]
    assert groups[Purpose.USUAL][:3] == ["--brokers", "--input-topic", "--output-topic"]
    long = [flag for flag in flags_of("run") if flag.startswith("--")]
    assert sorted(flag for each in groups.values() for flag in each) == sorted([*long, "--help"])


def test_the_example_file_passes_the_check(tmp_path):
    [example] = examples(PAGE, "toml")
    local = [line for line in example.splitlines() if not line.startswith(("brokers", "state_dir"))]
    (tmp_path / "dedup.toml").write_text("\n".join(local))
    assert 'window = "7d"' in stream_dedup("check", "--config", tmp_path / "dedup.toml").stdout


@pytest.mark.parametrize("name", ["run", "check", "demo"])
def test_the_examples_in_help_parse(name):
    command = cli.get_command(None, name)
    lines = command.help.partition("Examples:")[2].replace("\\\n", "").strip().splitlines()
    assert len(lines) >= 2
    for line in lines:
        assert line.split()[:2] == ["stream-dedup", name]
        command.make_context(name, line.split()[2:])
