from typing import get_args

import pytest

from stream_dedup.cli.main import cli
from stream_dedup.settings.load import SECTIONS, Sources
from stream_dedup.settings.section import choices_of, key_of, settings_of
from tests.docs.pages import code_in, examples, rows
from tests.monitor.commands import stream_dedup

ROWS = {row["key"].strip("`"): row for row in rows("settings.md", "flag", "variable", "key")}
SECTION_OF = {name: section for section in SECTIONS for name in settings_of(section)}
NAME_OF = {key_of(name): name for name in SECTION_OF}
OPTIONS = {
    option.name: option for name in ("run", "tag") for option in cli.get_command(None, name).params
}


def test_the_reference_lists_every_setting_and_no_other():
    assert ROWS.keys() == NAME_OF.keys()


@pytest.mark.parametrize("key", ROWS)
def test_a_row_has_the_settings_flags_default_and_choices(key):
    name = NAME_OF[key]
    row, section = ROWS[key], SECTION_OF[name]
    assert code_in(row["flag"]) == (OPTIONS[name].opts if name in OPTIONS else [])
    assert code_in(row["variable"]) == ([f"STREAM_DEDUP_{key.upper()}"] if name in OPTIONS else [])

    default = getattr(section(), name)
    if isinstance(default, bool):
        assert row["default"] == ("on" if default else "off")
    elif default in (None, ()):
        assert not row["default"].endswith("`")  # words, not a value
    else:
        documented = {row["variable"].strip("`"): row["default"].strip("`")}
        assert row["default"].startswith("`")
        assert Sources({}, documented).section(section) == section()

    choices = choices_of(get_args(settings_of(section)[name])[0])
    assert set(choices) <= set(code_in(row["default"] + row["meaning"]))


def test_the_example_file_passes_the_check(tmp_path):
    [example] = examples("settings.md", "toml")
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
