"""Scoring endpoints that an administrator has listed, called as MLflow's scoring server expects."""

import http.client
import json
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import SplitResult, urlsplit

from pydantic import Field

from tenure.models.base import Declined, Model
from tenure.schema import Schema
from tenure.settings_file import Listed, Secret, read_sections

MAX_RESPONSE_BYTES = 16 * 2**20
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Endpoint(Listed):
    noun: ClassVar[str] = "endpoint"

    url: Secret
    token: Secret | None = None
    # The columns to send. By default, the inputs and the groups.
    inputs: list[str] = []
    # A category whose levels are digits must be in one of these, to be sent as "1" or as 1.
    text: list[str] = []
    numbers: list[str] = []
    # The class of each probability, where it answers with a list for each row.
    classes: list[str | int | bool] = []
    # The field to read, where it answers with a record for each row.
    output: str | None = None
    # Passed on as MLflow's inference parameters.
    params: dict[str, str | int | float | bool] = {}
    batch_rows: int = Field(default=1_000, ge=1, le=20_000)
    seconds: float = Field(default=30, gt=0, le=600)

    @contextmanager
    def open(self, schema: Schema) -> Iterator[Model]:
        """Nothing is sent until the model is first used."""
        from tenure.models.served import Served

        yield Served(self, schema)

    def post(self, request: dict[str, Any]) -> Any:
        """Send JSON and return JSON. An error's body is never passed on, as MLflow quotes the rows in it."""
        status, body = self._exchange(json.dumps(request, allow_nan=False).encode())
        if 300 <= status < 400:
            raise self.refusal("answered with a redirect, which Tenure does not follow. Tell an administrator.")
        if status in (401, 403):
            raise self.refusal(f"did not accept Tenure's credential (HTTP {status}). Tell an administrator.")
        if status != 200:
            refusal = self.refusal(f"could not score the rows (HTTP {status}). Its own log should say why.")
            raise Declined(str(refusal)) if status in (400, 422, 500) else refusal
        if len(body) > MAX_RESPONSE_BYTES:
            raise self.refusal("sent too long an answer. An administrator can lower its batch_rows.")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise self.refusal("did not answer in JSON.") from None

    def _exchange(self, body: bytes) -> tuple[int, bytes]:
        address = self._address()
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.reveal(self.token)}"
        # http.client follows no redirect and takes no proxy from the environment.
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(kind(address.netloc, timeout=self.seconds)) as connection:
                connection.connect()
                with _deadline(connection.sock, self.seconds):
                    connection.request("POST", address._replace(scheme="", netloc="").geturl(), body, headers)
                    with connection.getresponse() as response:
                        return response.status, response.read(MAX_RESPONSE_BYTES + 1)
        except TimeoutError:
            raise self.refusal(f"did not answer within {self.seconds:g} seconds.") from None
        except ssl.SSLCertVerificationError:
            raise self.refusal("has a certificate that could not be verified. Tell an administrator.") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self.refusal(f"could not be reached ({type(error).__name__}).") from None

    def _address(self) -> SplitResult:
        url = self.reveal(self.url)
        with suppress(ValueError):
            address = urlsplit(url)
            is_private = address.scheme == "https" or not self.token or address.hostname in LOOPBACK
            if address.scheme in ("http", "https") and address.hostname and "@" not in address.netloc and is_private:
                return address
        raise self.refusal(
            "needs a url that begins with https://, or http:// if it has no token, and holds no user name. "
            "Tell an administrator."
        )


def load_endpoints(path: Path | str) -> dict[str, Endpoint]:
    """Each endpoint by its name, and none if there is no file."""
    sections = read_sections(path, Endpoint.noun)
    return {name: Endpoint.from_section(path, name, settings) for name, settings in sections.items()}


@contextmanager
def _deadline(connection: socket.socket, seconds: float) -> Iterator[None]:
    """A socket's own time-out starts again with each byte, so a slow trickle would never reach it."""
    late = threading.Event()

    def cut() -> None:
        late.set()
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if late.is_set():
            raise TimeoutError
