import re
import shlex

import pytest

from tests.docs.pages import DOCS, examples
from tests.kafka.harness import POST, as_json, statuses
from tests.monitor.commands import stream_dedup

ROOT, README = DOCS.parent, "../README.md"
PAGES = [*ROOT.glob("*.md"), *DOCS.rglob("*.md"), ROOT / "benchmarks" / "README.md"]


def test_the_file_example_prints_what_is_shown():
    [session] = examples(README, "console")
    command, _, shown = session.removeprefix("$ stream-dedup ").partition("\n")
    assert stream_dedup(*shlex.split(command), cwd=ROOT).stdout == shown


def test_the_kafka_example_tags_a_topic(pipeline):
    [command] = [each for each in examples(README, "sh") if each.startswith("stream-dedup run")]
    own = {"localhost:9092": pipeline.brokers, "posts": pipeline.input, "tagged": pipeline.output}
    own |= {"state": pipeline.folder / "state", "9464": "0"}
    pipeline.create().send([as_json(1, POST), as_json(2, POST)])
    stream_dedup(*(own.get(word, word) for word in shlex.split(command)[1:]), "--exit-at-end")
    assert statuses(pipeline.read()) == "ud"


def test_the_readme_lists_every_page():
    linked = re.findall(r"\((docs/.*?)\)", (DOCS / README).read_text().partition("## Manual")[2])
    assert {ROOT / path for path in linked} == set(DOCS.rglob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
