"""A guard that learns from Tenure of a suspension or of newly approved limits, and withholds when it cannot.

It polls, since a push cannot reach every process, and silence must not pass for being in service.
"""

import hashlib
import logging
import os
import re
import threading
import time
import weakref
from typing import Any, NamedTuple, NoReturn

import pydantic

from tenure.errors import Refused
from tenure.guard.choices import Halt
from tenure.guard.guard import Guard
from tenure.guard.judging import Judge
from tenure.transport.connection import Connection

logger = logging.getLogger("tenure.guard")
TIMEOUT_SECONDS = 5


class Status(pydantic.BaseModel):
    halt: Halt | None
    fallback: str
    guard: int | None
    sha256: str | None


class Registry:
    """What a serving process asks of Tenure. It sends no case."""

    def __init__(self, version: str, url: str | None, token: str | None) -> None:
        if not re.fullmatch(r"[\w-]+/\d+", version):
            raise Refused("Name the version that this process runs as KEY/NUMBER, since each has its own guard.")
        self.version, self._url, self._token = version, url, token

    def status(self) -> Status:
        try:
            return Status.model_validate(self._connection().get("guards/status", version=self.version))
        except pydantic.ValidationError:
            raise Refused(f"The answer about {self.version} did not come from Tenure.") from None

    def guard(self, status: Status) -> Guard:
        if status.guard is None:
            raise Refused(f"{self.version} has no approved guard.")
        content = self._connection().content(f"guards/{status.guard}/file")
        if hashlib.sha256(content).hexdigest() != status.sha256:
            raise Refused(f"The guard of {self.version} did not arrive as it was approved.")
        return Guard.from_json(content)

    def _connection(self) -> Connection:
        """A new one each time, since forked workers must not share a socket. The next poll is the retry."""
        return Connection.configured(self._url, self._token, patience=0, timeout=TIMEOUT_SECONDS)


class News(NamedTuple):
    status: Status
    # By the wall clock, which unlike the monotonic one runs on while a machine sleeps.
    asked_at: float


class FollowingGuard(Guard):
    """A thread does the asking, so that no case waits for the network."""

    def __init__(self, registry: Registry, every: float, patience: float) -> None:
        if not 0 < every < patience:
            raise Refused("The patience must be longer than the time between two requests, which must be above 0.")
        self._registry, self._every, self._patience = registry, every, patience
        asked_at, status = time.time(), registry.status()
        super().__init__(registry.guard(status).spec)
        self._news, self._process, self._closed = News(status, asked_at), 0, False
        self._suspension: str | None = None
        self._watch()

    def refresh(self) -> bool:
        """Ask now. False if there was no usable answer."""
        asked_at, last = time.time(), self._news
        try:
            status = self._registry.status()
            if status.sha256 != last.status.sha256:
                # A suspension holds even if the new guard cannot be fetched.
                if status.halt:
                    self._news = last._replace(status=status.model_copy(update={"sha256": last.status.sha256}))
                self._judge = Judge(self._registry.guard(status).spec)
        except (Refused, OSError) as refusal:
            logger.warning("No news of %s. %s", self._registry.version, refusal)
            return False
        self._news = News(status, asked_at)
        return True

    def close(self) -> None:
        """Stop asking. It withholds every case once its patience has run out."""
        self._closed = True

    def suspend(self, fallback: str = "") -> None:
        # Kept apart from the saved guard, which the next revision replaces.
        self._suspension = fallback

    def resume(self) -> None:
        """Undoes `suspend`. It cannot lift a suspension that Tenure reports."""
        self._suspension = None

    def _changed(self, **parts: Any) -> NoReturn:
        raise Refused("A copy would not hear of a suspension. Change the guard in Tenure, and this one will follow.")

    def _halt(self) -> tuple[Halt | None, str]:
        if self._process != os.getpid() and not self._closed:
            # Threads do not survive a fork, and a worker may be forked long after its parent last asked.
            self._watch()
            if abs(time.time() - self._news.asked_at) > self._every:
                self.refresh()
        status, asked_at = self._news
        if self._suspension is not None:
            return "suspended", self._suspension or status.fallback
        is_stale = abs(time.time() - asked_at) > self._patience
        return status.halt or ("unconfirmed" if is_stale else None), status.fallback

    def _watch(self) -> None:
        self._process = os.getpid()
        threading.Thread(target=_ask, args=(weakref.ref(self), self._every), name="tenure-guard", daemon=True).start()


def _ask(reference: "weakref.ref[FollowingGuard]", every: float) -> None:
    """Ends when the guard is closed or no longer used."""
    while True:
        time.sleep(every)
        guard = reference()
        if guard is None or guard._closed:
            return
        guard.refresh()
        del guard
