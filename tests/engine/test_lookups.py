from stream_dedup import Config
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, busy_feed


def test_sealing_and_expiry_between_a_lookup_and_its_use_change_no_verdict(tmp_path):
    feed, config = busy_feed(8000, 1), Config(window="2000s")
    wanted = model.verdicts_of(feed, config)
    for lead in 1, 5:
        with Driver(tmp_path / str(lead), config, ChosenBudget(table_bytes=2**14)) as driver:
            assert driver.check_with_early_lookups(feed, 60, lead) == wanted
            assert any(segment.merges for segment in driver.index.sealed.layout.segments)
            assert driver.engine.ledger.floor > 0
