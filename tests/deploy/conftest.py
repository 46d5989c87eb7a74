from tests.kafka.conftest import pipeline  # noqa: F401
