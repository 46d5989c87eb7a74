"""Forwards the unique posts of one topic to another, inside Quix Streams.

    python quix_streams.py BROKERS INPUT_TOPIC OUTPUT_TOPIC STATE_DIR

Each post is a JSON object with an `id` and a `text`.
"""

import sys
from typing import Any

from quixstreams import Application, message_context

from stream_dedup import Deduplicator

brokers, input_topic, output_topic, state_dir = sys.argv[1:]
group = f"unique-{output_topic}"
app = Application(
    broker_address=brokers,
    consumer_group=group,
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    # With a fixed id, a restart aborts the open transaction of a crashed run at once.
    producer_extra_config={"transactional.id": group},
)

with Deduplicator(state_dir=state_dir) as dedup:

    def is_unique(post: dict[str, Any], key: Any, timestamp_ms: int, headers: Any) -> bool:
        record = message_context()
        verdict = dedup.check(
            post.get("text"),
            id=post.get("id"),
            time=timestamp_ms,
            # Without it, a post that is read again after a crash is a duplicate of itself.
            position=(record.topic, record.partition, record.offset),
        )
        return not verdict.is_duplicate

    posts = app.dataframe(app.topic(input_topic))
    posts.filter(is_unique, metadata=True).to_topic(app.topic(output_topic))
    app.run()
