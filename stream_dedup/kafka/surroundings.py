"""What the tasks of one worker share."""

from dataclasses import dataclass

from stream_dedup.kafka.clients import Clients
from stream_dedup.kafka.inbox import Inbox
from stream_dedup.kafka.membership import Membership
from stream_dedup.kafka.tagger import Tagger
from stream_dedup.kafka.topics import Topics
from stream_dedup.monitor.observer import Observer


@dataclass
class Surroundings:
    clients: Clients
    topics: Topics
    member: Membership
    inbox: Inbox
    tagger: Tagger
    observer: Observer
    transactional: bool
