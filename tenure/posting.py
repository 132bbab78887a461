"""One POST to an address that an administrator has listed."""

import http.client
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import SplitResult, urlsplit

if TYPE_CHECKING:
    from tenure.settings_file import Listed

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def usable_address(url: str, carries_secret: bool) -> SplitResult | None:
    """A secret leaves this machine only over HTTPS."""
    with suppress(ValueError):
        address = urlsplit(url)
        is_private = address.scheme == "https" or not carries_secret or address.hostname in LOOPBACK
        if address.scheme in ("http", "https") and address.hostname and "@" not in address.netloc and is_private:
            return address
    return None


def post_json(
    place: "Listed", address: SplitResult, body: bytes, headers: dict[str, str], seconds: float, most_bytes: int
) -> Reply:
    """Reads no more than `most_bytes` of the answer. A refusal names the place, and never its address."""
    # http.client follows no redirect and takes no proxy from the environment.
    kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    path = address._replace(scheme="", netloc="").geturl()
    try:
        with closing(kind(address.netloc, timeout=seconds)) as connection:
            connection.connect()
            with _deadline(connection.sock, seconds):
                connection.request("POST", path, body, {"Content-Type": "application/json", **headers})
                with connection.getresponse() as response:
                    return Reply(response.status, response.headers, response.read(most_bytes))
    except TimeoutError:
        raise place.refusal(f"did not answer within {seconds:g} seconds.") from None
    except ssl.SSLCertVerificationError:
        raise place.refusal("has a certificate that could not be verified. Tell an administrator.") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise place.refusal(f"could not be reached ({type(error).__name__}).") from None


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
