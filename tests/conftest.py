import os

import pytest

from tests.broker.choice import any_broker, why_no_broker


@pytest.fixture(scope="session")
def brokers():
    """The address of a real Apache Kafka."""
    if reason := why_no_broker():
        pytest.skip(reason)
    with any_broker() as address:
        yield address


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[-1]}"
    return report
