import gc
import os
import sys
from contextlib import ExitStack, closing

import pytest

from tests.broker.choice import ADDRESS_VARIABLE, any_broker, why_no_broker
from tests.kafka.harness import Pipeline

# Fixtures that take seconds to set up. The tests of a folder or a file that use one go together.
_SHARED_IN_A_FOLDER = {"cluster"}
_SHARED_IN_A_FILE = {"browser", "prometheus", "large"}
_WITH_A_LATER_CLIENT = """
import confluent_kafka
confluent_kafka.__version__ = "9.0.0"
import stream_dedup.__main__
"""


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """The processes of `pytest -n` share one broker."""
    if session.config.getoption("numprocesses", None) and not why_no_broker():
        resources = ExitStack()
        session.config.add_cleanup(resources.close)
        os.environ[ADDRESS_VARIABLE] = resources.enter_context(any_broker())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `pytest -n` the long tests go first, or the run would end with one core waiting."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        if _SHARED_IN_A_FOLDER.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
        elif _SHARED_IN_A_FILE.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))

    def rank(item):
        return not item.get_closest_marker("xdist_group"), "brokers" not in item.fixturenames

    items.sort(key=rank)


def pytest_collection_finish():
    """The models make many small objects in no cycle, which each collection would walk in vain."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def brokers():
    """The address of a real Apache Kafka."""
    if reason := why_no_broker():
        pytest.skip(reason)
    with any_broker() as address:
        yield address


@pytest.fixture
def pipeline(brokers, tmp_path):
    with closing(Pipeline(brokers, tmp_path)) as made:
        yield made


@pytest.fixture(params=["in bulk", "one by one"], ids=["bulk", "python_loop"])
def both_loops(request, pipeline):
    """Records pass the C core's way, and the way that they do with an unknown client."""
    if request.param == "one by one":
        pipeline.command = [sys.executable, "-c", _WITH_A_LATER_CLIENT]
    yield
    logs = "".join(log.read_text() for log in pipeline.folder.glob("*.log"))
    assert ("one by one" in logs) == (request.param == "one by one")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[-1]}"
    return report
