from prometheus_client.parser import text_string_to_metric_families

from tests.monitor.commands import get
from tests.monitor.reports import monitor, port_of, report


def served_after(*batches):
    """A batch is a label for each message, and each second message is a duplicate."""
    with monitor(http="0") as watching:
        for labels in batches:
            messages = [(str(n), "a", *["0"] * (n % 2)) for n in range(len(labels))]
            watching.batch_done(report(*messages, labels=labels))
        families = text_string_to_metric_families(get(port_of(watching), "/metrics").text)
    [family] = [each for each in families if each.name == "stream_dedup_labelled_messages"]
    return {(each.labels["label"], each.labels["status"]): each.value for each in family.samples}


def test_the_first_hundred_values_are_kept_and_the_rest_are_other():
    found = served_after(["other", *map(str, range(5000))], ["99", "99", "100"])
    assert {label for label, _ in found} == {*map(str, range(100)), "other"}
    assert (found["99", "unique"], found["99", "duplicate"]) == (2, 1)
    assert found["0", "unique"] == 0
    assert sum(found.values()) == 5004


def test_any_value_stays_one_short_label():
    found = served_after(['a"}\n\\\ud800', "x" * 10**6, ""])
    assert {label for label, _ in found} == {'a"}\\n\\\\ud800', "x" * 100, ""}
