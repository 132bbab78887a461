"""Scoring endpoints that an administrator has listed, called as MLflow's scoring server expects."""

import json
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from tenure.models.base import Declined
from tenure.posting import Reply, post_json, usable_address
from tenure.settings_file import Listed, Secret, read_sections

MAX_RESPONSE_BYTES = 16 * 2**20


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

    def post(self, request: dict[str, Any]) -> Any:
        """Send JSON and return JSON. An error's body is never passed on, as MLflow quotes the rows in it."""
        status, _, body = self._exchange(json.dumps(request, allow_nan=False).encode())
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

    def _exchange(self, body: bytes) -> Reply:
        address = usable_address(self.reveal(self.url), carries_secret=bool(self.token))
        if address is None:
            raise self.refusal(
                "needs a url that begins with https://, or http:// if it has no token, and holds no user name. "
                "Tell an administrator."
            )
        headers = {"Authorization": f"Bearer {self.reveal(self.token)}"} if self.token else {}
        return post_json(self, address, body, headers, self.seconds, MAX_RESPONSE_BYTES + 1)


def load_endpoints(path: Path | str) -> dict[str, Endpoint]:
    """Each endpoint by its name, and none if there is no file."""
    sections = read_sections(path, Endpoint.noun)
    return {name: Endpoint.from_section(path, name, settings) for name, settings in sections.items()}
