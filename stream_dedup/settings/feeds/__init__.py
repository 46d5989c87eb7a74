"""The field settings for well-known sources. Each is a file such as `--config` takes."""

from pathlib import Path
from typing import Literal, get_args

Feed = Literal["twitter", "mastodon", "bluesky", "debezium", "telegram", "rss"]
FEEDS: tuple[Feed, ...] = get_args(Feed)


def feed_file(feed: Feed) -> Path:
    return Path(__file__).with_name(f"{feed}.toml")
