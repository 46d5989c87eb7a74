"""Reads the deployment files with the programs that will read them for real."""

import json
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
import yaml

from stream_dedup.cli.run import command
from stream_dedup.kafka.cluster.properties import user_properties
from stream_dedup.kafka.job import Job
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import Sources
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm/stream-dedup"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
GUIDE = (ROOT / "docs/running/deployment.md").read_text()
PROMETHEUS = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/stream-dedup.json").read_text())
ALERTS = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    for rule in group["rules"]
}


def require(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def call(program, *arguments, code=0, **options):
    """Returns its output, or its errors if it is meant to fail."""
    line = [require(program), *arguments]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stderr if code else done.stdout


@cache
def compose_services():
    printed = call("docker-compose", "-f", "docker-compose.yml", "config", "--format", "json")
    return json.loads(printed)["services"]


def render(values, release="news"):
    """The chart's resources, by kind."""
    printed = call("helm", "template", release, CHART, "-f", "-", input=json.dumps(values))
    return {resource["kind"]: resource for resource in yaml.safe_load_all(printed) if resource}


def guide_block(language):
    [block] = re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)
    return block


def parse_run(arguments, environment):
    """Goes as far as `run` does before it connects. Returns job, monitoring and properties."""
    name, *flags = arguments
    assert name == command.name
    sources = Sources(command.make_context(name, flags).params, environment)
    job = Job(*map(sources.section, (Config, Fields, Output, KafkaSettings)))
    return job, sources.section(Monitoring), user_properties(job.kafka, environment)
