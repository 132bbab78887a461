"""One version of a model on the server, and what a pipeline does with it."""

import html
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tenure.client.clearance import Clearance
from tenure.client.rows import as_file, frame_of, is_path
from tenure.errors import Refused
from tenure.formats import one_line
from tenure.transport.connection import ApiError
from tenure.warehouse.engines import is_in_engine, refuse_uncountable

if TYPE_CHECKING:
    import pandas as pd

    from tenure.client.reference import Prepared
    from tenure.client.results import CheckResults
    from tenure.client.server import Client
    from tenure.diagnostics.suite import SuiteReport
    from tenure.guard import Guard

SCORED_KINDS = ("batch", "training", "test", "external")
CHECKED_KINDS = ("batch", "outcomes", "trusted")
# The server's limit on the files that one question may name.
MOST_AWAITED = 200
LONGEST_POLL_SECONDS = 3
MOST_LISTED = 10
# A file, or a folder in which it gets the server's name for it.
Destination = str | os.PathLike[str]


class ModelVersion:
    """One version of a model on the server. A `Client` gives it from `register`, `version` or `live`.

    Attributes
    ----------
    name : str
        As KEY/NUMBER. `key` and `number` hold its parts.
    url : str
        The address of its page.
    notes : list of str
        What `register` assumed, noticed and could not do.

    Examples
    --------
    >>> from tenure import Client
    >>> roles = {"target": "defaulted", "prediction": "risk", "id": "loan_id", "time": "applied"}
    >>> version = Client().register("Loan default", "validation.csv", outcome_days=0, **roles)
    >>> version.send("january.csv")["rows"]
    400
    >>> version.wait().checks["Data quality"]
    'pass'
    >>> version.clearance().deployable
    False
    """

    def __init__(self, client: "Client", record: dict[str, Any], model: Any = None) -> None:
        self.client, self.record, self.model = client, record, model
        self.key: str = record["model"]
        self.number: int = record["number"]
        self.name = f"{self.key}/{self.number}"
        self.url = f"{client.connection.url}/models/{self.key}/v{self.number}/"
        self.notes: list[str] = []
        self._awaited: list[int] = []
        self._has_waited = False

    def set_reference(self, rows: Any, *, keep_predictions: bool = False, **fields: Any) -> dict[str, Any]:
        """Give the version its reference, or replace that.

        Parameters
        ----------
        rows : DataFrame or path
            The validation rows.
        keep_predictions : bool, default=False
            Accept predictions that are not the model's own.
        **fields
            For a first reference, the columns' roles. To replace one, a `reason` and no roles.

        Returns
        -------
        dict
            The data file's record.
        """
        from tenure.client.reference import prepare

        if "reason" in fields:
            return self._upload_reference(self._scored(rows, self.model, keep_predictions), fields)
        earlier = self.client.get("feeds/earlier", version=self.name)["layout"]
        prepared = prepare(rows, self.model, fields, keep_predictions, earlier)
        dataset = self._upload_reference(prepared.rows, prepared.fields)
        self.client.post("checks/propose", repeatable=True, version=self.name)
        self.take_notes(prepared)
        return dataset

    def take_notes(self, prepared: "Prepared") -> None:
        feed = next(self.client.each("feeds", version=self.name))
        self.notes = prepared.notes(self.client.each("checks", version=self.name), feed)

    def send(
        self,
        rows: Any,
        kind: str = "batch",
        name: str | None = None,
        *,
        covers: str | None = None,
        replaces: dict[str, Any] | int | str | None = None,
        keep_predictions: bool = False,
    ) -> dict[str, Any]:
        """Send data. The same rows are stored once, however often they are sent.

        Parameters
        ----------
        rows : DataFrame or path
            If this object has the model, it scores a DataFrame that lacks predictions. A batch that is a Spark
            DataFrame or an Ibis table is counted and sampled by its own engine. It must hold whole days.
        kind : {"batch", "outcomes", "trusted", "training", "test", "external"}, default="batch"
            What the rows are.
        name : str, optional
            What pages call a DataFrame.
        covers : str, optional
            The period of a batch that has no time column, such as "March 2026".
        replaces : dict, int or str, optional
            The batch whose place it takes: what `send` returned for it, its id or its file's name.
        keep_predictions : bool, default=False
            Accept predictions that are not the model's own.

        Returns
        -------
        dict
            The data file's record. Its `place` says where a batch stands, and why. Of several extracts, the last.
        """
        if kind == "batch" and is_in_engine(rows):
            with self._extracts(rows, name) as paths:
                return [self.send(path, keep_predictions=True) for path in paths][-1]
        if kind in SCORED_KINDS:
            rows = self._scored(rows, self.model, keep_predictions, adds=kind != "training")
        stamp = f" {datetime.now(UTC):%Y-%m-%d %H%M%S}" if kind in CHECKED_KINDS else ""
        said = {"kind": kind, "covers": covers, "replaces": None if replaces is None else self._batch_id(replaces)}
        with as_file(rows, name or kind + stamp) as path:
            dataset = self.client.upload("datasets", path, repeatable=True, version=self.name, **said)
        if kind in CHECKED_KINDS:
            earlier = [] if self._has_waited else self._awaited
            self._awaited, self._has_waited = [*earlier, dataset["id"]][-MOST_AWAITED:], False
        return dataset

    def _extracts(self, rows: Any, name: str | None) -> AbstractContextManager[list[Path]]:
        from tenure.schema import Schema

        if (feed := next(self.client.each("feeds", version=self.name), None)) is None:
            raise Refused(f"{self.name} has no reference, which tells Tenure what the columns are.")
        schema = Schema.model_validate(feed["layout"])
        refuse_uncountable(schema)
        from tenure.warehouse.extracting import extracts_of

        return extracts_of(rows, schema, name, **self.client.get(f"feeds/{feed['id']}/bounds"))

    def send_outcomes(self, rows: Any, name: str | None = None) -> dict[str, Any]:
        """Send the outcomes of earlier cases. `wait` then says if the ids match no case.

        Parameters
        ----------
        rows : DataFrame or path
            The id and the outcome of each.
        name : str, optional
            What pages call a DataFrame.

        Returns
        -------
        dict
            The data file's record.
        """
        return self.send(rows, "outcomes", name)

    def wait(self, timeout: float = 600) -> "CheckResults":
        """Wait until the checks have run.

        Parameters
        ----------
        timeout : float, default=600
            Seconds after which it raises TimeoutError.

        Returns
        -------
        CheckResults
            For every period that the files just sent touch, or each check's latest if none was sent.
        """
        from tenure.client.results import CheckResults

        status = _poll(
            lambda: self.client.get("checks/standing", version=self.name, dataset=self._awaited),
            lambda answer: not answer["working"],
            f"The checks of {self.name}",
            timeout,
        )
        self._has_waited = True
        try:
            findings, task = self.findings(), self.retraining_task()
        except ApiError as refusal:
            # A token that only sends data reads verdicts, and no findings.
            if refusal.code != "forbidden":
                raise
            findings, task = None, None
        return CheckResults.of(self, status, findings, task)

    def findings(self, status: str | None = "open") -> list[dict[str, Any]]:
        """The version's findings.

        Parameters
        ----------
        status : str or None, default="open"
            Any of the API's, or None for all.

        Returns
        -------
        list of dict
            Oldest first, each with the `url` of its page.
        """
        found = sorted(self.client.each("findings", version=self.name, status=status), key=lambda each: each["id"])
        return [each | {"url": f"{self.client.connection.url}/findings/{each['id']}/"} for each in found]

    def retraining_task(self) -> dict[str, Any] | None:
        """The open task to retrain this version.

        Returns
        -------
        dict or None
            With the `url` of its page.
        """
        task = next(self.client.each("retraining-tasks", version=self.name, open=True), None)
        return task and task | {"url": f"{self.url}retraining/"}

    def result_pdf(self, check: str, period: str | None = None, destination: Destination = ".") -> Path:
        """Download one check's result.

        Parameters
        ----------
        check : str
            The check's name, such as "Calibration".
        period : str, optional
            Such as "January 2012". By default, the latest.
        destination : path, default="."
            A file or a folder.

        Returns
        -------
        Path
        """
        checks = {each["name"]: each["id"] for each in self.client.each("checks", version=self.name)}
        if check not in checks:
            raise Refused(f"{self.name} has no check named {check}. Its checks are: {', '.join(checks) or 'none'}.")
        labels = []
        for run in self.client.each("runs", check=checks[check], state="current"):
            if period in (None, run["period_label"]):
                return self.client.download(f"runs/{run['id']}/pdf", destination)
            labels.append(run["period_label"])
        latest = f" Its latest is for {labels[0]}." if labels else ""
        raise Refused(f"{check} has no result {f'for {period}' if period else 'yet'}.{latest}")

    def monthly_pdf(self, month: str, destination: Destination = ".") -> Path:
        """Download the report of a month, as its results stand now.

        Parameters
        ----------
        month : str
            Such as "2025-01".
        destination : path, default="."
            A file or a folder.

        Returns
        -------
        Path
        """
        reports = {each["month"][:7]: each["id"] for each in self.client.each("monthly-reports", version=self.name)}
        if month not in reports:
            latest = f" Its latest is for {max(reports)}." if reports else ""
            raise Refused(f"{self.name} has no report for {month}.{latest}")
        return self.client.download(f"monthly-reports/{reports[month]}/pdf", destination)

    def run_diagnostics(
        self,
        rows: Any = None,
        kind: str = "test",
        timeout: float = 3600,
        *,
        skip: str | Iterable[str] = (),
        reason: str = "",
    ) -> "SuiteReport":
        """Have Tenure run the diagnostics, and wait for them.

        Parameters
        ----------
        rows : DataFrame or path, optional
            Held-out cases to send and judge. By default, the reference is judged.
        kind : {"test", "external"}, default="test"
            What those rows are.
        timeout : float, default=3600
            Seconds after which it raises TimeoutError.
        skip : str or list of str, default=()
            Keys of diagnostics, or "refit" or "model" for all that refit or call the model. They stay out until someone
            puts them back in the version's set-up.
        reason : str, default=""
            Why they are left out, which `skip` requires.

        Returns
        -------
        SuiteReport
        """
        from tenure.client.results import suite_report_of

        for key in [skip] if isinstance(skip, str) else skip:
            leaving_out = {"version": self.name, "key": key, "enabled": False, "reason": reason}
            self.client.post("diagnostic-setups/configure", repeatable=True, **leaving_out)
        cases = {} if rows is None else {"dataset": self.send(rows, kind)["id"]}
        ended = self._made("assessments", "The diagnostics", timeout, version=self.name, **cases)
        if ended["state"] != "done":
            raise Refused(f"The assessment is {ended['state']}, so it has no result.")
        return suite_report_of(ended)

    def diagnose(self, model: Any = None, rows: Any = None, kind: str = "test", **options: Any) -> "SuiteReport":
        """Run the diagnostics in this process with the version's limits, and upload the report as the owner's.

        Parameters
        ----------
        model : estimator, optional
            Anything with `predict`. By default, this object's model.
        rows : DataFrame or path, optional
            Held-out cases to send and judge. By default, the reference is judged.
        kind : {"test", "external"}, default="test"
            What those rows are.
        **options
            For `tenure.diagnose`.

        Returns
        -------
        SuiteReport
        """
        from tenure.client.diagnosing import diagnose_and_upload

        model = self.model if model is None else model
        if model is None:
            raise Refused("Give the fitted model. To have Tenure judge the predictions alone, use run_diagnostics.")
        if rows is None:
            return diagnose_and_upload(self, model, None, options)
        # One of the diagnostics compares any predictions that the rows have with the model's.
        dataset = self.send(self._scored(rows, model, keep_predictions=True), kind, keep_predictions=True)
        return diagnose_and_upload(self, model, dataset["id"], options)

    def upload_diagnostics(self, report: "SuiteReport", dataset: int | None = None) -> dict[str, Any]:
        """Upload a report as the owner's.

        Parameters
        ----------
        report : SuiteReport
            From `tenure.diagnose`.
        dataset : int, optional
            The id of the data file that it judged. By default, the reference.

        Returns
        -------
        dict
            The assessment's record.
        """
        from tenure.client.diagnosing import upload_report

        return upload_report(self, report, self.model, dataset)

    def attach_if_loadable(self) -> None:
        from tenure.client.diagnosing import attach

        if obstacle := attach(self, self.model):
            self.notes.append(f"The model is not uploaded: {obstacle} Its diagnostics can run here, with diagnose().")

    def upload_guard(self, guard: "Guard", reason: str = "") -> dict[str, Any]:
        """Submit a guard as the version's draft, for an approver to sign.

        Parameters
        ----------
        guard : Guard
            From `Guard.fit` or `Guard.load`.
        reason : str, default=""
            Required where it replaces one.

        Returns
        -------
        dict
            The revision's record.
        """
        with tempfile.TemporaryDirectory() as folder:
            guard.save(path := Path(folder) / "guard.json")
            return self.client.upload("guards/upload", path, repeatable=True, version=self.name, reason=reason or None)

    def guard(self, **options: Any) -> "Guard":
        """The approved guard, to run in this process.

        Parameters
        ----------
        **options
            `every` and `patience`, as for `Guard.follow`.

        Returns
        -------
        Guard
        """
        from tenure.guard import Guard

        return Guard.follow(self.name, self.client.connection.url, self.client.connection.token, **options)

    def assess(self, rows: Any) -> "pd.DataFrame":
        """Ask the approved guard, on the server, whether to use each prediction. Nothing is stored.

        Parameters
        ----------
        rows : DataFrame or path
            The inputs and the model's predictions.

        Returns
        -------
        DataFrame
            As from `Guard.assess`.
        """
        import pandas as pd

        from tenure.client.cases import in_parts

        answers = []
        for part in in_parts(frame_of(rows)):
            answers += self.client.post("guards/assess", repeatable=True, version=self.name, cases=part)["answers"]
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(answers or {"use": [], "reason": []}, index=index)

    def clearance(self) -> Clearance:
        """Ask whether the version may be deployed now.

        Returns
        -------
        Clearance
        """
        return Clearance.of(self.client.get(f"versions/{self.record['id']}/clearance"))

    def dossier(self, destination: Destination = ".", timeout: float = 1800, **options: Any) -> Path:
        """Have the model's dossier issued, and download it.

        Parameters
        ----------
        destination : path, default="."
            A file or a folder.
        timeout : float, default=1800
            Seconds after which it raises TimeoutError.
        **options
            Such as `as_of` and `framework`.

        Returns
        -------
        Path
        """
        issued = self._made("dossiers", "The dossier", timeout, model=self.key, **options)
        return self.client.download(f"dossiers/{issued['id']}/pdf", destination)

    def _batch_id(self, batch: dict[str, Any] | int | str) -> int:
        if isinstance(batch, dict):
            return int(batch["id"])
        if isinstance(batch, int) or batch.isdecimal():
            return int(batch)
        named = list(self.client.each("datasets", version=self.name, kind="batch", name=batch)) if batch else []
        found = [each for each in named if each["withdrawn_at"]] or named
        if len(found) != 1:
            ids = ", ".join(str(each["id"]) for each in found[:MOST_LISTED])
            which = f"Several batches are named {batch}. Give the id of one: {ids}."
            raise Refused(which if found else f"{self.name} has no batch named {batch}.")
        return int(found[0]["id"])

    def _made(self, route: str, what: str, timeout: float, **body: Any) -> dict[str, Any]:
        """Ask for something that the worker makes, and wait until it has."""
        address = f"{route}/{self.client.post(route, repeatable=True, **body)['id']}"
        return _poll(lambda: self.client.get(address), lambda record: record["state"] != "pending", what, timeout)

    def _upload_reference(self, rows: Any, fields: dict[str, Any]) -> dict[str, Any]:
        with as_file(rows, "reference") as path:
            return self.client.upload("datasets/reference", path, repeatable=True, version=self.name, **fields)

    def _scored(self, rows: Any, model: Any, keep_predictions: bool, adds: bool = True) -> Any:
        """With the model's predictions, which are added to a DataFrame that has none."""
        if model is None or (is_path(rows) and keep_predictions):
            return rows
        from tenure.client.scoring import has_column, refuse_other_predictions, scored
        from tenure.schema import Schema

        for feed in self.client.each("feeds", version=self.name):
            schema = Schema.model_validate(feed["layout"])
            if not (column := schema.named("prediction")):
                continue
            if not has_column(rows, column):
                if adds and not is_path(rows):
                    return scored(frame_of(rows), model, schema, column, schema.class_columns)
            elif not keep_predictions:
                refuse_other_predictions(rows, model, schema, "these rows")
        return rows

    def __repr__(self) -> str:
        notes = (f"- {one_line(note)}" for note in self.notes)
        return "\n".join([f"{self.name} ({self.record['stage']}): {self.url}", *notes])

    def _repr_html_(self) -> str:
        link = f'<a href="{html.escape(self.url)}">{html.escape(self.name)}</a> ({html.escape(self.record["stage"])})'
        return "".join(f"<p>{text}</p>" for text in [link, *map(html.escape, self.notes)])


def _poll(ask: Callable[[], Any], has_ended: Callable[[Any], bool], what: str, timeout: float) -> Any:
    deadline, pause = time.monotonic() + timeout, 0.2
    while not has_ended(answer := ask()):
        if time.monotonic() >= deadline:
            raise TimeoutError(f"{what} did not end within {timeout:g} seconds. Are the worker and scheduler running?")
        time.sleep(pause)
        pause = min(1.5 * pause, LONGEST_POLL_SECONDS)
    return answer
