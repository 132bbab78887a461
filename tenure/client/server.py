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
    """A Tenure server. A refusal raises `ApiError`, and no usable answer raises `Unreachable`.

    Parameters
    ----------
    url, token : str, optional
        The server's address and an API token. By default, TENURE_URL and TENURE_TOKEN.
    patience : float, default=60
        Seconds to spend waiting between tries.
    timeout : float, default=900
        Seconds that one answer may take.
    progress : bool, optional
        Whether uploads show a bar. By default, large ones do.

    Examples
    --------
    >>> from tenure import Client
    >>> client = Client()
    >>> roles = {"target": "defaulted", "prediction": "risk", "id": "loan_id", "time": "applied"}
    >>> client.register("Loan default", "validation.csv", outcome_days=0, **roles).name
    'loan-default/1'
    >>> [model["name"] for model in client.each("models")]
    ['Loan default']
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
        """Add a version to a model, which is registered too if it is new. Doing the same again adds nothing.

        Parameters
        ----------
        name : str
            The model's name or key.
        reference : DataFrame or path
            The validation rows.
        model : estimator, optional
            The fitted model. It gives the training record and the inputs, and scores rows that lack predictions.
        training : DataFrame or path, optional
            The training rows, for the diagnostics of overfitting and leaks.
        attach : bool, default=True
            Upload the model itself, if Tenure can load it.
        keep_predictions : bool, default=False
            Accept predictions that are not the model's own, such as cross-validated ones.
        **fields
            The columns' roles, and the other fields of `datasets/register-version/`, such as `threshold`,
            `outcome_days` and `team`. Those left out are the last version's.

        Returns
        -------
        ModelVersion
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
        """Find a version.

        Parameters
        ----------
        key : str
            The model's key, or KEY/NUMBER.
        number : int, optional
            By default the newest, which is refused if another is live.
        model : estimator, optional
            The fitted model, to score and diagnose with.

        Returns
        -------
        ModelVersion
        """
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
        """Find the version that is live.

        Parameters
        ----------
        key : str
            The model's key.
        model : estimator, optional
            The fitted model, to score and diagnose with.

        Returns
        -------
        ModelVersion
        """
        return ModelVersion(self, self.get(f"models/{quote(key, safe='')}/live"), model)

    def get(self, route: str, /, **query: Any) -> Any:
        """Read any route of the API.

        Parameters
        ----------
        route : str
            Such as "models/loan-default".
        **query
            The query's parameters.

        Returns
        -------
        dict or list
            The server's answer.
        """
        return self.connection.get(route, **query)

    def each(self, route: str, /, **filters: Any) -> Iterator[Any]:
        """Read a whole list, page after page.

        Parameters
        ----------
        route : str
            Such as "findings".
        **filters
            Such as `version="loan-default/1"`.

        Returns
        -------
        iterator of dict
        """
        return self.connection.each(route, **filters)

    def post(self, route: str, /, *, repeatable: bool = False, **body: Any) -> Any:
        """Make a record, or take an action.

        Parameters
        ----------
        route : str
            Such as "findings".
        repeatable : bool, default=False
            If the answer is lost, send the request again under the same idempotency key.
        **body
            The fields, which go as JSON.

        Returns
        -------
        dict
            The server's answer.
        """
        return self.connection.send("POST", route, body, repeatable)

    def patch(self, route: str, /, **body: Any) -> Any:
        """Change a record.

        Parameters
        ----------
        route : str
            Such as "models/loan-default".
        **body
            The fields to change.

        Returns
        -------
        dict
            The record as it now is.
        """
        return self.connection.send("PATCH", route, body, repeatable=False)

    def delete(self, route: str, /) -> None:
        """Send a DELETE request.

        Parameters
        ----------
        route : str
            The record's route.
        """
        self.connection.send("DELETE", route, {}, repeatable=False)

    def upload(self, route: str, file: str | os.PathLike[str], /, *, repeatable: bool = False, **fields: Any) -> Any:
        """Send a file, streamed from disk.

        Parameters
        ----------
        route : str
            Such as "datasets".
        file : path
            The file.
        repeatable : bool, default=False
            As for `post`.
        **fields
            The form's other fields.

        Returns
        -------
        dict
            The server's answer.
        """
        return self.connection.send("POST", route, Form(fields, Path(file), self.progress), repeatable)

    def download(self, route: str, destination: str | os.PathLike[str], /, **query: Any) -> Path:
        """Save a file, which appears only once it is whole.

        Parameters
        ----------
        route : str
            Such as "runs/12/pdf".
        destination : path
            A file, or a folder in which it gets the server's name for it.
        **query
            The query's parameters.

        Returns
        -------
        Path
        """
        return self.connection.download(route, destination, **query)

    def close(self) -> None:
        """Close the connections, as leaving a `with` block does."""
        self.connection.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.connection.url!r})"
