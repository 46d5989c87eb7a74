import pytest

from stream_dedup import Config
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, busy_feed


@pytest.mark.parametrize("lead", [1, 5])
def test_sealing_and_expiry_between_a_lookup_and_its_use_change_no_verdict(tmp_path, lead):
    feed, config = busy_feed(8000, lead), Config(window="2000s")
    with Driver(tmp_path / "index", config, ChosenBudget(table_bytes=2**14)) as driver:
        verdicts = driver.check_with_early_lookups(feed, 60, lead)
        assert any(segment.merges for segment in driver.index.sealed.layout.segments)
        assert driver.engine.ledger.floor > 0
    assert verdicts == model.verdicts_of(feed, config)
