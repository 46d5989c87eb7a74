import json
import os
import subprocess
from pathlib import Path

from stream_dedup.files.rows import RowReader
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.tagging import Tagging
from tests import forking

COMMAND = [*forking.COMMAND, "tag"]
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("STREAM_DEDUP_")}
PROCESS = {"cwd": Path(__file__).parents[2], "env": ENVIRONMENT}
PATIENCE = 60  # seconds; only so that a hang fails instead of blocking the suite

STORM = "Storm closes the harbour bridge, and ferries stay in port until Monday morning"
BREAD = "Our café now bakes rye bread with caraway seeds every single weekend"


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read(path, content, *, notes=None, input_format="auto", encoding=None, **fields):
    """Each row of a file as (id, text), or as (line, cause) if it is invalid."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    tagging = Tagging(input_format=input_format, encoding=encoding)
    notify = ([] if notes is None else notes).append
    found = []
    for rows in RowReader(Config(), Fields(**fields), tagging, notify=notify).read([str(path)]):
        valid, errors = zip(rows.batch.ids, rows.batch.contents, strict=True), rows.chunk.errors
        for row, line in enumerate(rows.chunk.lines):
            found.append((line, errors[row]) if row in errors else next(valid))
    return found


def tag(*arguments, stdin=b"", **options):
    return forking.run("tag", *arguments, input=stdin, timeout=PATIENCE, **PROCESS | options)


def start(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return forking.start("tag", *arguments, **pipes, **PROCESS)


def verdicts(output):
    return [json.loads(line)["dedup"] for line in output.splitlines()]


def statuses(output):
    return [verdict["status"] for verdict in verdicts(output)]
