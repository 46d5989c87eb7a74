import os
import shlex

import yaml

from stream_dedup.cli.demo import command as demo
from tests.deploy.helpers import ROOT, call

WORKFLOW = ROOT / ".github/workflows/ci.yml"


def test_actionlint_accepts_the_workflow():
    call("actionlint", WORKFLOW)


def test_the_commands_that_the_workflow_runs_exist():
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    assert os.access(ROOT / jobs["checks"]["steps"][-1]["run"], os.X_OK)
    [variables] = [step["env"] for step in jobs["wheels"]["steps"] if "env" in step]
    program, name, *flags = shlex.split(variables["CIBW_TEST_COMMAND"])
    assert (program, name) == ("stream-dedup", demo.name)
    assert demo.make_context(name, flags).params["messages"] == 2000
