"""Quix Streams around gaoya, exactly once. It is spared a durable index: gaoya's is in RAM.

`python -m benchmarks.peers.quix BROKERS INPUT OUTPUT STATE_DIR COUNT`
"""

import sys
from typing import Any

from quixstreams import Application

from benchmarks.peers.in_memory import SHAPES, gaoya

_HEADERS = [[("dedup.status", status)] for status in (b"unique", b"duplicate")]


def main(brokers: str, source: str, target: str, state_dir: str, count: str) -> None:
    judge = gaoya(SHAPES["social"])

    def headers(post: dict[str, Any], *_: object) -> list[tuple[str, bytes]]:
        [is_duplicate] = judge([post["text"]])
        return _HEADERS[is_duplicate]

    app = Application(
        brokers,
        consumer_group=f"{target}-quix",
        auto_offset_reset="earliest",
        state_dir=state_dir,
        processing_guarantee="exactly-once",
        loglevel="ERROR",
        consumer_extra_config={"fetch.queue.backoff.ms": 10},  # the default stalls for a second
        producer_extra_config={"linger.ms": 100},
    )
    app.dataframe(app.topic(source)).set_headers(headers).to_topic(app.topic(target))
    app.run(count=int(count), collect=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
