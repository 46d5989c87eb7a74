from contextlib import closing

import pytest

from tests.broker.jars import missing_tool
from tests.kafka.harness import Pipeline
from tests.security.cluster import secured_cluster


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    if reason := missing_tool():
        pytest.skip(reason)
    with secured_cluster(tmp_path_factory.mktemp("certificates")) as started:
        yield started


@pytest.fixture
def pipeline(cluster, tmp_path):
    with closing(Pipeline(cluster.broker.address, tmp_path)) as made:
        yield made.create()
