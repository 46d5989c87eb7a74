"""Ports for servers that bind them a while later, or again after a restart."""

import fcntl
import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

# Below those that the system hands out, which any outgoing connection could take meanwhile.
_PORTS = iter(range(20_000, 32_768))
# A lock on a port's byte keeps other processes of the tests off it, until this one ends.
_CLAIMS = Path(tempfile.gettempdir(), f"stream-dedup-ports-{os.getuid()}").open("a")  # noqa: SIM115


def free_port():
    for port in _PORTS:
        with suppress(OSError):
            fcntl.lockf(_CLAIMS, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            socket.create_server(("127.0.0.1", port)).close()
            return port
    raise RuntimeError("no port is free")
