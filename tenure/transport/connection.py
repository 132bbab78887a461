"""Requests to one Tenure server, tried again only where that cannot do anything twice."""

import json
import os
import random
import re
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.message import Message
from pathlib import Path
from typing import Any, Self

import requests
from urllib3.exceptions import ConnectTimeoutError

from tenure.errors import Refused
from tenure.formats import one_line
from tenure.posting import usable_address
from tenure.transport.forms import Form

USUAL_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 10
PAGE_SIZE = 500
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15
# A gateway or an outage. The request may have been carried out all the same.
PASSING_TROUBLE = (502, 503, 504)
LOST = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


class ApiError(Refused):
    """The server refused. `fields` has its messages by field, and `body` its whole answer."""

    def __init__(self, status: int, body: Mapping[str, Any]) -> None:
        super().__init__(body["detail"])
        self.status, self.body = status, body
        self.code, self.fields = body.get("code", ""), body.get("fields", {})


class Unreachable(Refused):
    """No usable answer came."""


class Connection:
    def __init__(self, url: str, token: str, patience: float, timeout: float, allow_http: bool) -> None:
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        if usable_address(self.url, carries_secret=False) is None:
            raise Refused("The address must begin with https:// or http://, and hold no user name.")
        if not allow_http and usable_address(self.url, carries_secret=True) is None:
            raise Refused(
                f"The token would travel to {self.url} unencrypted. Use https://, or set TENURE_ALLOW_HTTP=1 on a "
                "network that you trust."
            )
        self.token = token.strip()
        if not re.fullmatch(r"[!-~]+", self.token):
            raise Refused("That is not a token. Copy it again, with nothing around it.")
        self.patience, self.timeout = patience, timeout
        self.session = requests.Session()
        # As `auth`, so that an entry in .netrc cannot take its place.
        self.session.auth = self._sign

    @classmethod
    def configured(cls, url: str | None, token: str | None, patience: float, timeout: float) -> Self:
        """What is not given comes from the environment."""
        token = token or os.environ.get("TENURE_TOKEN")
        if not token:
            raise Refused("Give an API token, or set TENURE_TOKEN. Tenure’s account menu issues one.")
        allow_http = os.environ.get("TENURE_ALLOW_HTTP") == "1"
        return cls(url or os.environ.get("TENURE_URL") or USUAL_URL, token, patience, timeout, allow_http)

    def get(self, route: str, **query: Any) -> Any:
        return self._json(self._request("GET", route, True, params=query))

    def content(self, route: str) -> bytes:
        """A small file, for a process that may have no disk to write to."""
        return self._request("GET", route, True).content

    def each(self, route: str, **query: Any) -> Iterator[Any]:
        """Pages go by number, since the server's own link may name a host that only its proxy knows."""
        page = {"page": 1, "page_size": PAGE_SIZE}
        while True:
            answer = self.get(route, **query | page)
            yield from answer if isinstance(answer, list) else answer["results"]
            if isinstance(answer, list) or not answer["next"]:
                return
            page["page"] += 1

    def send(self, method: str, route: str, body: Mapping[str, Any] | Form, repeatable: bool) -> Any:
        """`repeatable` says that the route does no more for a second request than for the first."""
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        if isinstance(body, Form):
            options: dict[str, Any] = {"data": body, "headers": headers | {"Content-Type": body.content_type}}
        else:
            options = {"data": _as_json(body), "headers": headers | {"Content-Type": "application/json"}}
        response = self._request(method, route, repeatable, **options)
        return self._json(response) if response.content else None

    def download(self, route: str, destination: str | os.PathLike[str], **query: Any) -> Path:
        """To a file, or into a folder under the server's name for it. It appears only once it is whole."""
        target = Path(destination)
        folder = target if target.is_dir() else target.parent
        if not folder.is_dir():
            raise Refused(f"Cannot write {target}: the folder {folder} does not exist.")
        with tempfile.TemporaryDirectory(dir=folder, prefix=".tenure-") as scratch:
            draft = Path(scratch) / "draft"
            response = self._request("GET", route, True, into=draft, params=query)
            return draft.replace(target / _file_name(response) if target.is_dir() else target)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _request(
        self, method: str, route: str, repeatable: bool, into: Path | None = None, **options: Any
    ) -> requests.Response:
        pause, waited = FIRST_PAUSE, 0.0
        while True:
            try:
                response = self._attempt(method, route, into, **options)
            except LOST as error:
                # Other faults of TLS, such as a line that drops, are worth another try.
                if isinstance(error, requests.exceptions.SSLError) and "SSLCertVerificationError" in repr(error):
                    hint = "If your organisation issues its own, set REQUESTS_CA_BUNDLE."
                    raise Unreachable(f"The certificate of {self.url} could not be verified. {hint}") from None
                never_sent = isinstance(getattr(next(iter(error.args), None), "reason", None), ConnectTimeoutError)
                doubt = "" if never_sent or method == "GET" else " It may have carried out the request."
                failure: Refused = Unreachable(f"Tenure did not answer at {self.url} ({type(error).__name__}).{doubt}")
                may_retry, asked = repeatable or never_sent, 0.0
            else:
                if response.status_code < 300:
                    return response
                failure = self._failure(response)
                not_begun = response.status_code == 429 or getattr(failure, "code", "") == "in_progress"
                may_retry = not_begun or (repeatable and response.status_code in PASSING_TROUBLE)
                asked = _retry_after(response)
            wait = max(asked, pause * random.uniform(0.5, 1))
            if not may_retry or waited + wait > self.patience:
                raise failure
            time.sleep(wait)
            pause, waited = min(2 * pause, LONGEST_PAUSE), waited + wait

    def _attempt(self, method: str, route: str, into: Path | None, **options: Any) -> requests.Response:
        address, timeout = f"{self.url}/api/v1/{route.strip('/')}/", (CONNECT_SECONDS, self.timeout)
        response = self.session.request(
            method, address, timeout=timeout, allow_redirects=False, stream=into is not None, **options
        )
        if into and response.status_code == 200:
            with response, into.open("wb") as file:
                file.writelines(response.iter_content(2**20))
        return response

    def _failure(self, response: requests.Response) -> Refused:
        if response.is_redirect:
            elsewhere = one_line(response.headers["Location"]).partition("?")[0]
            return Unreachable(f"{self.url} redirects to {elsewhere}. Give Tenure’s own address.")
        with suppress(ValueError, KeyError, TypeError):
            return ApiError(response.status_code, response.json())
        causes = {413: "The upload is larger than a proxy allows.", 500: "The server’s log has the cause."}
        cause = causes.get(response.status_code, "Is Tenure running at that address?")
        return Unreachable(f"{self.url} answered {response.status_code} {response.reason}. {cause}")

    def _json(self, response: requests.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            hint = "If the route gives a file, use download. Otherwise check the address."
            raise Unreachable(f"{self.url} did not answer in JSON. {hint}") from None


def _as_json(body: Mapping[str, Any]) -> bytes:
    def plain(value: Any) -> Any:
        if hasattr(value, "isoformat") or hasattr(value, "tolist"):
            return value.isoformat() if hasattr(value, "isoformat") else value.tolist()
        raise TypeError(f"it holds a {type(value).__name__}")

    try:
        return json.dumps(body, default=plain, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise Refused(f"The request cannot be written as JSON: {error}.") from None


def _retry_after(response: requests.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0


def _file_name(response: requests.Response) -> str:
    header = Message()
    header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    return re.sub(r'[\\/:*?"<>|\0]', "_", header.get_filename("")).lstrip(".") or "download"
