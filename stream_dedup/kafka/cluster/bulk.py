"""Says whether the C core may move a client's records itself, with no Python object for any.

That rests on two private things of confluent-kafka, so it is done only with versions that have been
checked for them: see native/bindings/kafka.c. With any other, loops in Python give the same result.
"""

import logging
import os
import re
from functools import cache

import confluent_kafka
from confluent_kafka import Consumer, Producer, cimpl

from stream_dedup import _native

log = logging.getLogger(__name__)

OLDEST, NEWEST = (2, 10), (2, 16)


def takes_bulk(client: object) -> bool:
    return type(client) in (Consumer, Producer) and _is_linked()


@cache
def _is_linked() -> bool:
    version = str(confluent_kafka.__version__)
    is_known = OLDEST <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= NEWEST
    if is_known and _native.link_client(os.fsencode(cimpl.__file__)):
        return True
    log.warning(
        "with this confluent-kafka, %s, records pass through Python one by one, which is slower. "
        "Its wheels from %d.%d to %d.%d take them in bulk",
        *(version, *OLDEST, *NEWEST),
    )
    return False
