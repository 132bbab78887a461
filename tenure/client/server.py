import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from tenure.client.record import training_record
from tenure.client.rows import as_file
from tenure.client.version import ModelVersion
from tenure.errors import Refused
from tenure.transport.connection import Connection
from tenure.transport.forms import Form


class Client:
    """A Tenure server. The address and token come from TENURE_URL and TENURE_TOKEN unless they are given.

    `patience` is how many seconds to spend waiting between tries, and `timeout` how long one answer may take.
    `progress` None shows a bar for large uploads only.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 60,
        timeout: float = 900,
        progress: bool | None = None,
    ) -> None:
        self.connection = Connection.configured(url, token, patience, timeout)
        self.progress = progress

    def register(
        self,
        name: str,
        reference: Any,
        *,
        model: Any = None,
        training: Any = None,
        attach: bool = True,
        keep_predictions: bool = False,
        **fields: Any,
    ) -> ModelVersion:
        """Add a version to the model of this name or key, which is registered too if it is new.

        `reference` and `training` are DataFrames or paths. `model` is fitted: it gives the training record and the
        inputs, scores the rows, and is uploaded if Tenure can load it and `attach` is true. Predictions that the rows
        already have must be its own, unless `keep_predictions` is true. `fields` are the columns' roles and the other
        fields of `datasets/register-version/`. Those left out are the last version's. Registering the same again adds
        nothing.
        """
        from tenure.client.reference import prepare
        from tenure.client.scoring import refuse_other_predictions

        earlier = self.get("feeds/earlier", name=name, key=fields.get("key"))["layout"]
        prepared = prepare(reference, model, fields, keep_predictions, earlier)
        record = training_record(model)
        with ExitStack() as files:
            path = files.enter_context(as_file(prepared.rows, "reference"))
            if training is not None:
                if model is not None and not keep_predictions:
                    refuse_other_predictions(training, model, prepared.schema, "the training data")
                training = files.enter_context(as_file(training, "training"))
                record["training_data"] = prepared.cite(training)
            given = record | prepared.fields
            found = self.upload("datasets/register-version", path, repeatable=True, name=name, **given)
            version = ModelVersion(self, found, model)
            if training is not None:
                version.send(training, "training", keep_predictions=True)
        version.take_notes(prepared)
        if attach and model is not None and prepared.schema.named("target"):
            version.attach_if_loadable()
        return version

    def version(self, key: str, number: int | None = None, *, model: Any = None) -> ModelVersion:
        """By its number, or else the newest if no other is live. `model` is the fitted one, to score and diagnose."""
        if number is None and "/" in key:
            key, _, typed = key.partition("/")
            number = int(typed) if typed.isdecimal() else -1
        found = self.get("versions", model=key, number=number, page_size=1)["results"]
        # An empty key is no filter at all, and would give some other model's version.
        if not found or found[0]["model"] != key:
            which = "" if number is None else f" with a version {number}"
            raise Refused(f"No model that you may see has the key {key}{which}.")
        if number is None:
            for live in self.each("versions", model=key, stage="live"):
                if live["id"] != found[0]["id"]:
                    raise Refused(
                        f"Version {live['number']} of {key} is live, and version {found[0]['number']} is the newest. "
                        "Give the number, or use client.live()."
                    )
        return ModelVersion(self, found[0], model)

    def live(self, key: str, *, model: Any = None) -> ModelVersion:
        return ModelVersion(self, self.get(f"models/{quote(key, safe='')}/live"), model)

    def get(self, route: str, /, **query: Any) -> Any:
        """Any route of the API, such as "models/loan-default"."""
        return self.connection.get(route, **query)

    def each(self, route: str, /, **filters: Any) -> Iterator[Any]:
        """Every row of a list, page after page."""
        return self.connection.each(route, **filters)

    def post(self, route: str, /, *, repeatable: bool = False, **body: Any) -> Any:
        """With `repeatable`, a request whose answer was lost is sent again under the same idempotency key."""
        return self.connection.send("POST", route, body, repeatable)

    def patch(self, route: str, /, **body: Any) -> Any:
        return self.connection.send("PATCH", route, body, repeatable=False)

    def delete(self, route: str, /) -> None:
        self.connection.send("DELETE", route, {}, repeatable=False)

    def upload(self, route: str, file: str | os.PathLike[str], /, *, repeatable: bool = False, **fields: Any) -> Any:
        return self.connection.send("POST", route, Form(fields, Path(file), self.progress), repeatable)

    def download(self, route: str, destination: str | os.PathLike[str], /, **query: Any) -> Path:
        return self.connection.download(route, destination, **query)

    def close(self) -> None:
        self.connection.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.connection.url!r})"
