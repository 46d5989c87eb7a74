"""Starts `stream-dedup` by forking an interpreter that has already imported the command.

The imports take most of the CPU time of a short run, and the tests make hundreds. The fork is a
child of the test like any other, and runs from `__main__` to the interpreter's exit. It shares
pages with its origin, so a test of memory needs `subprocess` itself.
"""

import atexit
import ctypes
import gc
import importlib
import json
import os
import runpy
import socket
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

COMMAND = [sys.executable, "-m", "stream_dedup"]
_OFTEN_RUN = ("run", "check", "tag")
_PR_SET_CHILD_SUBREAPER = 36  # from prctl.h
_LARGEST_REQUEST = 2**20
_ONE_AT_A_TIME = threading.Lock()


def start(*arguments, **options):
    """As `subprocess.Popen`, given what follows `stream-dedup`."""
    arguments = list(map(str, arguments))
    kind = _Fork if _can_fork(arguments, options) else subprocess.Popen
    return kind([*COMMAND, *arguments], **options)


def run(*arguments, input=None, timeout=None, **options):
    """As `subprocess.run`, and the output is captured unless it has another place to go."""
    piped = ["stdout", "stderr"] if input is None else ["stdin", "stdout", "stderr"]
    with start(*arguments, **dict.fromkeys(piped, subprocess.PIPE) | options) as process:
        try:
            output = process.communicate(input, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def _can_fork(arguments, options):
    return (
        sys.platform == "linux"
        and "PYTEST_VERSION" in os.environ  # a benchmark measures the whole process
        and any(name in _OFTEN_RUN for name in arguments[:1])
        and options.keys() <= {"stdin", "stdout", "stderr", "text", "cwd", "env"}
    )


def _read_at_start(variables):
    """Those that the interpreter or a library may have read before the fork."""
    read_later = "STREAM_DEDUP_", "PYTEST_"
    return frozenset(each for each in variables.items() if not each[0].startswith(read_later))


class _Fork(subprocess.Popen):
    def _execute_child(self, args, _program, _preexec, _close, _kept, cwd, env, *rest):
        ends = rest[3:9]  # of three pipes, each -1 if there is none
        stdin, _, _, stdout, _, stderr = ends
        streams = [usual if fd == -1 else fd for usual, fd in enumerate([stdin, stdout, stderr])]
        arguments, variables = args[len(COMMAND) :], dict(os.environ if env is None else env)
        request = json.dumps([arguments, os.path.abspath(cwd or "."), variables])
        with _ONE_AT_A_TIME:
            origin = _origin(arguments[0], _read_at_start(variables))
            _adopt_orphans(True)
            try:
                socket.send_fds(origin, [request.encode()], streams)
                self.pid = int(origin.recv(100))
                assert origin.recv(100) == b"adopted"
            finally:
                _adopt_orphans(False)
        self._child_created = True
        self._close_pipe_fds(*ends)


def _adopt_orphans(adopts):
    assert ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(adopts)) == 0


@cache
def _origin(command, variables):
    """One for each command, so that none finds a module that only another imports."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    # Python remembers whether its streams can seek, and one that cannot suits files too.
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(
        [sys.executable, "-m", __name__, command, str(theirs.fileno())],
        cwd=Path(__file__).parents[1],
        env=dict(variables, OPENBLAS_NUM_THREADS="1"),  # as `main` sets it
        pass_fds=[theirs.fileno()],
        **pipes,
    )
    theirs.close()
    assert ours.recv(100) == b"ready", process.communicate()[1].decode()
    atexit.register(process.communicate)
    atexit.register(ours.close)
    return ours


def _serve(tests):
    """Returns only in a fork, with its request and its streams."""
    tests.send(b"ready")
    while True:
        request, streams, *_ = socket.recv_fds(tests, _LARGEST_REQUEST, 3)
        if not request:
            os._exit(0)
        # The process between ends at once, which leaves the fork for the test to adopt.
        if not os.fork():
            if not (pid := os.fork()):
                return request, streams
            tests.send(b"%d" % pid)
            os._exit(0)
        os.wait()
        for fd in streams:
            os.close(fd)
        tests.send(b"adopted")


def _become(request, streams):
    sys.argv[1:], folder, variables = json.loads(request)
    for usual, fd in enumerate(streams):
        os.dup2(fd, usual)
        os.close(fd)
    os.chdir(folder)
    os.environ.update(variables)
    runpy.run_module("stream_dedup", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    for module in "main", sys.argv[1]:
        importlib.import_module(f"stream_dedup.cli.{module}")
    assert len(os.listdir("/proc/self/task")) == 1, "a fork would lack a thread"
    gc.freeze()  # or a collection would copy every page
    with socket.socket(fileno=int(sys.argv[2])) as connection:
        order = _serve(connection)
    _become(*order)
