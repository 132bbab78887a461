"""GET requests to MLflow's REST API. docs/api/mlflow.md lists what they assume of it."""

import json
import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

import requests
import urllib3
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from tenure.client.record import without_secrets
from tenure.errors import Refused
from tenure.posting import usable_address
from tenure_core.api.parsing import UNSTORABLE

from .listed import Server

MOST_ANSWER_BYTES = 64 * 2**20
MOST_LISTED = 200_000
MOST_VALUES, LONGEST_VALUE = 500, 500
LOGGED_MODEL = re.compile(r"models:/(m-\w+)/?")
# Protocol Buffers leave out whatever is empty, so all but a record's identity has a default.
Text = Annotated[str, AfterValidator(lambda text: UNSTORABLE.sub("", text))]
S = TypeVar("S", bound=BaseModel)


class Pair(BaseModel):
    key: Text
    value: Text = ""


class Alias(BaseModel):
    alias: Text
    version: int


class Registered(BaseModel):
    name: Text = Field(max_length=300)
    creation_timestamp: int = Field(ge=0, lt=10**14)
    description: Text = ""

    @property
    def registered_at(self) -> datetime:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=self.creation_timestamp)


class RegisteredModel(Registered):
    aliases: list[Alias] = []


class RegisteredVersion(Registered):
    version: int = Field(ge=0, lt=2**31)
    current_stage: Text = "None"
    status: Text = "READY"
    source: Text = ""
    run_id: Text = ""
    tags: list[Pair] = []


class RunMetric(BaseModel):
    key: Text
    # NaN and the infinities come as text, which pydantic reads.
    value: float = 0
    step: int = 0
    timestamp: int = 0


class RunData(BaseModel):
    params: list[Pair] = []
    metrics: list[RunMetric] = []
    tags: list[Pair] = []


@dataclass
class Details:
    parameters: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float | None] = field(default_factory=dict)
    commit: str = ""


class MlflowDeclined(Refused):
    """The server is there, but would not answer this one request."""

    status = 0


class MlflowReader:
    def __init__(self, server: Server) -> None:
        if usable_address(server.url, carries_secret=bool(server.token or server.password)) is None:
            raise server.refusal(
                "needs a url that holds no user name, and begins with https:// if it has a credential."
            )
        self.server, self.session = server, requests.Session()
        # Neither a proxy nor .netrc has a say: only what the administrator listed.
        self.session.trust_env = False
        self.session.verify = server.certificates or True
        if server.token:
            self.session.headers["Authorization"] = f"Bearer {server.reveal(server.token).strip()}"
        elif server.password:
            self.session.auth = (server.username.encode(), server.reveal(server.password).encode())  # type: ignore[assignment]
        if server.workspace:
            self.session.headers["X-MLFLOW-WORKSPACE"] = server.workspace

    def close(self) -> None:
        self.session.close()

    def models(self) -> list[RegisteredModel]:
        found = self._listed("registered-models/search", "registered_models", "name ASC")
        return [self._parsed(RegisteredModel, each) for each in found]

    def versions(self) -> list[RegisteredVersion]:
        # Pages go by offset, and the default order would move a version that is edited meanwhile to another page.
        found = self._listed("model-versions/search", "model_versions", "creation_timestamp ASC")
        return [self._parsed(RegisteredVersion, each) for each in found]

    def details(self, version: RegisteredVersion) -> Details:
        """From the run that made it, and then from its logged model, which is the more particular."""
        logged = [self._logged("run", "runs/get", run_id=version.run_id)] if version.run_id else []
        if model := LOGGED_MODEL.fullmatch(version.source):
            logged.append(self._logged("model", f"logged-models/{model[1]}"))
        details = Details()
        for each in logged:
            for pair in each.params[:MOST_VALUES]:
                details.parameters[pair.key] = without_secrets(pair.key, pair.value)[:LONGEST_VALUE]
            latest = {metric.key: metric.value for metric in sorted(each.metrics, key=lambda m: (m.step, m.timestamp))}
            for name, value in list(latest.items())[:MOST_VALUES]:
                details.metrics[name] = value if math.isfinite(value) else None
            details.commit = next(
                (tag.value for tag in each.tags if tag.key == "mlflow.source.git.commit"), details.commit
            )
        return details

    def _logged(self, kind: str, route: str, **query: str) -> RunData:
        try:
            found = self._get(route, **query).get(kind)
        except MlflowDeclined as refusal:
            if refusal.status == 404:
                return RunData()
            raise
        return self._parsed(RunData, found.get("data", {}) if isinstance(found, dict) else None)

    def _listed(self, route: str, kind: str, order: str) -> Iterator[Any]:
        token, count = None, 0
        while count <= MOST_LISTED:
            page = self._get(route, max_results=self.server.page_size, order_by=order, page_token=token)
            rows, following = page.get(kind, []), page.get("next_page_token")
            # An empty registry answers {}. Any other answer without the list is some other service's.
            is_foreign = page and not page.keys() & {kind, "next_page_token"}
            if is_foreign or not isinstance(rows, list) or (token and following == token):
                raise self._not_mlflow()
            yield from rows
            if not following:
                return
            token, count = following, count + max(len(rows), 1)
        raise self.server.refusal(f"lists more than {MOST_LISTED:,} {kind.replace('_', ' ')}, which is the limit.")

    def _get(self, route: str, **query: Any) -> dict[str, Any]:
        server, deadline, body = self.server, time.monotonic() + self.server.seconds, bytearray()
        address = f"{server.url.rstrip('/')}/api/2.0/mlflow/{route}"
        try:
            with self.session.get(
                address, params=query, timeout=server.seconds, allow_redirects=False, stream=True
            ) as response:
                if response.status_code != 200:
                    raise self._declined(response.status_code)
                # read1 returns what has come so far, so a slow trickle cannot outlast the deadline.
                while chunk := response.raw.read1(2**16, decode_content=True):
                    body += chunk
                    if time.monotonic() > deadline:
                        raise requests.Timeout
                    if len(body) > MOST_ANSWER_BYTES:
                        raise server.refusal("gave an answer that is too large. Lower its page_size.")
        except requests.exceptions.SSLError:
            raise server.refusal("has a certificate that could not be verified. Set certificates.") from None
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise server.refusal(f"did not answer within {server.seconds:g} seconds.") from None
        except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
            raise server.refusal(f"could not be reached ({type(error).__name__}).") from None
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise self._not_mlflow()
        return answer

    def _declined(self, status: int) -> MlflowDeclined:
        hints = {401: "Check its credential.", 403: "Its account needs to read more.", 404: "Check its url."}
        hint = "Tenure follows no redirect, so check its url." if 300 <= status < 400 else hints.get(status, "")
        declined = MlflowDeclined(str(self.server.refusal(f"answered {status}. {hint}")).strip())
        declined.status = status
        return declined

    def _parsed(self, shape: type[S], found: Any) -> S:
        try:
            return shape.model_validate(found)
        except ValidationError:
            raise self._not_mlflow() from None

    def _not_mlflow(self) -> Refused:
        return self.server.refusal("did not answer as MLflow does. Check its url.")
