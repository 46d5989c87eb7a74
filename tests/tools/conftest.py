import json
import os
import sys
from typing import NamedTuple

import pytest

from stream_dedup.cli.main import main


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def documents(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        [document] = self.documents
        return document

    @property
    def lines(self):
        """With each run of spaces as one, so that tests do not depend on the widths of columns."""
        return [" ".join(line.split()) for line in self.out.splitlines()]


@pytest.fixture
def tool(monkeypatch, capsys, tmp_path):
    """Runs a command line in this process, in an empty folder, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("STREAM_DEDUP_")]:
        monkeypatch.delenv(name)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["stream-dedup", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        done = Done(stopped.value.code, *capsys.readouterr())
        assert done.code == code, done.err
        return done

    return run


@pytest.fixture
def rows(tmp_path):
    """Writes JSON Lines, and returns the file's name. A string is written as it is."""

    def write(*rows, name="rows.jsonl"):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / name).write_text("".join(line + "\n" for line in lines))
        return name

    return write
