"""Runs parts of Tenure as processes, and stops them together. They are forked, so that they share what is loaded."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess

from tenure.errors import Refused

LOOPBACK = "127.0.0.1"
# A job that is cut off is run again, so there is no need to wait for a long one.
PATIENCE_SECONDS = 5
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def require_free_port(port: int) -> None:
    if is_listening(port):
        raise Refused(f"Port {port} is in use. Choose another with --port.")


class Part:
    """One process, without which the others stop."""

    def __init__(self, name: str, run: Callable[[], object]) -> None:
        self.name = name
        self.run = run
        self.process: BaseProcess | None = None

    def tend(self) -> bool:
        """Starts what should be running. False if the part has ended."""
        self.process = self.process or fork(self.run)
        if (status := self.process.exitcode) is not None:
            print(f"The {self.name} process ended with status {status}. Stopping.", file=sys.stderr)
        return status is None


def supervise(
    parts: Sequence[Part],
    port: int | None = None,
    on_ready: Callable[[], None] | None = None,
    patience: float = PATIENCE_SECONDS,
) -> int:
    """Returns the exit status: 0 if asked to stop, 1 if a process ended by itself.

    The caller must have computed nothing, since the thread pools of Polars and OpenMP hang after a fork.
    """
    from django.db import connections

    connections.close_all()
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    try:
        while not stopping.wait(0.2):
            if not all(part.tend() for part in parts):
                return 1
            if on_ready and port and is_listening(port):
                on_ready()
                on_ready = None
        return 0
    finally:
        _stop(multiprocessing.active_children(), patience)


def fork(run: Callable[[], object]) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=_run_apart, args=[run])
    process.start()
    return process


def _run_apart(run: Callable[[], object]) -> None:
    # In a group of its own it does not hear Ctrl-C, so it is told to stop once, by the supervisor.
    os.setpgrp()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    try:
        run()
    except Refused as refusal:
        sys.exit(str(refusal))


def _end_with_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.killpg(os.getpid(), signal.SIGKILL)


def _stop(processes: list[BaseProcess], patience: float) -> None:
    deadline = time.monotonic() + patience
    for process in processes:
        process.terminate()
    for process in processes:
        assert process.pid
        process.join(max(0, deadline - time.monotonic()))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
