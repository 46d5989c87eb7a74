"""`make broker`: Apache Kafka on 127.0.0.1:9092 until Ctrl-C. Its data goes when it stops."""

import signal
import socket
import sys
from contextlib import suppress

from tests.broker.jars import JarBroker, missing_tool

PORT = 9092

if missing_tool():
    sys.exit(f"error: {missing_tool()}. With Docker, use `docker compose up kafka` instead.")
try:
    socket.create_server(("127.0.0.1", PORT)).close()
except OSError as error:
    sys.exit(f"error: cannot listen on 127.0.0.1:{PORT}: {error.strerror}")

signal.signal(signal.SIGTERM, signal.default_int_handler)
with suppress(KeyboardInterrupt), JarBroker(PORT) as broker:
    print(f"Apache Kafka is ready on {broker.address}. Ctrl-C stops it.", flush=True)
    broker.wait()
    sys.exit(f"error: Kafka stopped:\n{broker.log.read_text()[-3000:]}")
