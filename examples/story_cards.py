"""Prints a card for each story: python story_cards.py BROKERS OUTPUT_TOPIC COUNTS_TOPIC"""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

brokers, output, counts = sys.argv[1:]
consumer = Consumer(
    {"bootstrap.servers": brokers, "group.id": "cards", "enable.partition.eof": True}
)
topics = consumer.list_topics().topics
unread = {(name, number) for name in (output, counts) for number in topics[name].partitions}
consumer.assign([TopicPartition(*each, OFFSET_BEGINNING) for each in unread])

posts, stories, summaries = {}, {}, {}
while unread:  # an app would go on, and draw a card again when its summary changes
    record = consumer.poll()
    if record.error():
        unread.discard((record.topic(), record.partition()))
    elif record.topic() == counts:
        summaries[record.key().decode()] = record.value() and json.loads(record.value())
    elif record.value():
        post, story = json.loads(record.value()), dict(record.headers()).get("dedup.story")
        posts[post["id"]] = post
        stories.setdefault(story.decode() if story else post["id"], post["id"])
consumer.close()

for story, first in stories.items():
    summary = summaries.get(story) or {"lead": first, "members": []}
    lead, others = posts[summary["lead"]], [each["author"] for each in summary["members"][1:]]
    also = f" (also from {', '.join(others)})" if others else ""
    print(f"{lead['author']}: {lead['text']}{also}")
