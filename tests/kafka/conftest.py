from contextlib import closing

import pytest

from tests.kafka.harness import Pipeline


@pytest.fixture
def pipeline(brokers, tmp_path):
    with closing(Pipeline(brokers, tmp_path)) as made:
        yield made
