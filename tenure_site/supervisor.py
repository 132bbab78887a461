"""Runs parts of Tenure as processes, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tenure.errors import Refused

LOOPBACK = "127.0.0.1"
# A job that is cut off is run again, so there is no need to wait for a long one.
PATIENCE_SECONDS = 5


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def require_free_port(port: int) -> None:
    if is_listening(port):
        raise Refused(f"Port {port} is in use. Choose another with --port.")


def supervise(commands: list[list[str]], port: int | None = None, on_ready: Callable[[], None] | None = None) -> int:
    """Returns the exit status: 0 if asked to stop, 1 if a process ended by itself."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    # -P keeps the working directory off the import path, where a user's own `registry` or `monitoring` could be.
    python = [sys.executable, "-P", "-m", "tenure_site"]
    # In groups of their own they do not hear Ctrl-C, so each is told to stop once, from here.
    processes = [
        subprocess.Popen([*python, *command], stdin=subprocess.DEVNULL, process_group=0) for command in commands
    ]
    try:
        while not stopping.wait(0.2):
            for (name, *_), process in zip(commands, processes, strict=True):
                if process.poll() is not None and not stopping.is_set():
                    print(f"The {name} process ended with status {process.returncode}. Stopping.", file=sys.stderr)
                    return 1
            if on_ready and port and is_listening(port):
                on_ready()
                on_ready = None
        return 0
    finally:
        _stop(processes)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
