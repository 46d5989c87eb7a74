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

posts, summaries = {}, {}
while unread:  # an app would go on, and draw a card again when its summary changes
    record = consumer.poll()
    if record.error():
        unread.discard((record.topic(), record.partition()))
    elif record.topic() == counts:
        summaries[record.key().decode()] = record.value() and json.loads(record.value())
    elif not record.value():  # a deletion, keyed by the post's id
        posts.pop(record.key().decode(), None)
    else:
        post, story = json.loads(record.value()), dict(record.headers()).get("dedup.story")
        posts[post["id"]] = post | {"story": story.decode() if story else post["id"]}
consumer.close()

cards = {}
for post in posts.values():
    summary = summaries.get(post["story"]) or {"lead": post["id"], "members": []}
    others = ", ".join(each["author"] for each in summary["members"][1:] if each["author"])
    cards.setdefault(post["story"], (posts[summary["lead"]], others and f" (also from {others})"))
for lead, also in cards.values():
    print(f"{lead.get('author')}: {lead['text']}{also}")
