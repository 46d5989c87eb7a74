"""`make broker`: Apache Kafka on 127.0.0.1:9092 until Ctrl-C. Its data goes when it stops.

The arguments name topics to create.
"""

import signal
import socket
import sys
from contextlib import suppress

from confluent_kafka.admin import AdminClient, NewTopic

from tests.broker.jars import JarBroker, chosen_version, missing_tool

PORT = 9092

if missing_tool():
    sys.exit(f"error: {missing_tool()}. With Docker, use `docker compose up kafka` instead.")
try:
    socket.create_server(("127.0.0.1", PORT)).close()
except OSError as error:
    sys.exit(f"error: cannot listen on 127.0.0.1:{PORT}: {error.strerror}")

signal.signal(signal.SIGTERM, signal.default_int_handler)
with suppress(KeyboardInterrupt), JarBroker(PORT) as broker:
    admin = AdminClient({"bootstrap.servers": broker.address, "log_level": 0})
    for topic in sys.argv[1:]:
        admin.create_topics([NewTopic(topic, 4)])[topic].result()
    ready = f"Apache Kafka is ready on {broker.address}, in version {chosen_version()}."
    print(ready, "Ctrl-C stops it.", flush=True)
    broker.wait()
    sys.exit(f"error: Kafka stopped:\n{broker.log.read_text()[-3000:]}")
