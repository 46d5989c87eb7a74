"""The classified ads in examples/."""

import json
import shlex
from contextlib import closing

from tests.files.helpers import tag, verdicts
from tests.kafka.harness import Pipeline, verdict_of
from tests.tools.texts import AD_SETTINGS, ADS

ORIGINALS = {
    "bike": None,
    "sofa": None,  # another item from the same door
    "bike-in-another-town": None,
    "bike-again": "bike",
    "sofa-again": "sofa",
    "bike-next-season": None,  # past the window
}


def test_the_command_in_the_settings_file_catches_the_ads_posted_again():
    [command] = [line for line in AD_SETTINGS.read_text().splitlines() if "stream-dedup" in line]
    done = tag(*shlex.split(command.partition("stream-dedup tag")[2]))
    assert done.returncode == 0
    tagged = map(json.loads, done.stdout.splitlines())
    assert {ad["id"]: ad["dedup"]["duplicate_of"] for ad in tagged} == ORIGINALS


def test_a_bad_price_spoils_only_its_own_ad():
    bad = json.dumps({"id": "bad", "title": "Lamp", "price": "offers"}).encode()
    done = tag("--config", AD_SETTINGS, stdin=bad + b"\n" + ADS.read_bytes())
    invalid, *rest = verdicts(done.stdout)
    assert done.returncode == 1
    assert invalid["cause"] == "field 'price': expected a finite number, found 'offers'"
    assert [each["duplicate_of"] for each in rest] == list(ORIGINALS.values())


def test_the_same_settings_serve_a_kafka_topic(brokers, tmp_path):
    with closing(Pipeline(brokers, tmp_path)) as pipeline:
        pipeline.create().send(ADS.read_bytes().splitlines())
        pipeline.run("--config", AD_SETTINGS)
        found = [verdict_of(message)["duplicate_of"] for message in pipeline.read()]
    assert found == list(ORIGINALS.values())
