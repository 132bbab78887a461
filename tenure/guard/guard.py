"""The guard as its users meet it."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pydantic

from tenure.errors import Refused
from tenure.guard.answers import Answers
from tenure.guard.choices import Halt, Limits, Wording
from tenure.guard.judging import Judge
from tenure.guard.reading import is_pandas
from tenure.guard.spec import MOST_BYTES, Spec, first_fault
from tenure.guard.trade import UNKNOWN, Trade, recorded_trades

if TYPE_CHECKING:
    import pandas as pd

    from tenure.tables import Table


class Guard:
    """Says of each case whether to use the prediction and, if not, why. Threads may share one."""

    def __init__(self, spec: Spec, validation: "Table | None" = None) -> None:
        self._judge = Judge(spec)
        self._validation = validation

    def __getstate__(self) -> dict[str, Any]:
        """No row leaves the process that fitted it, not even in a pickle."""
        return vars(self) | {"_validation": None}

    @staticmethod
    def fit(
        validation: Any,
        *,
        target: str,
        prediction: str | Sequence[str] = (),
        coverage: float = 0.9,
        threshold: float | None = None,
        seed: int = 0,
        **roles: Any,
    ) -> "Guard":
        """`validation` is a DataFrame or a path, of cases that the model was not trained on.

        Give several predictions to choose among their models. `roles` are the keywords of `propose_schema`.
        """
        from tenure.guard.fitting import fit_spec, validation_table

        names = [prediction] if isinstance(prediction, str) else list(prediction)
        table, challengers = validation_table(validation, target, next(iter(names), None), names[1:], roles)
        return Guard(fit_spec(table, challengers, coverage, threshold, seed), table)

    @staticmethod
    def follow(
        version: str, url: str | None = None, token: str | None = None, every: float = 15, patience: float = 300
    ) -> "Guard":
        """The approved guard of KEY/NUMBER, which asks Tenure for news every so many seconds.

        It withholds every case once it has had none for `patience` seconds.
        """
        from tenure.guard.following import FollowingGuard, Registry

        return FollowingGuard(Registry(version, url, token), every, patience)

    @staticmethod
    def load(path: str | os.PathLike[str], name: str | None = None) -> "Guard":
        name = name or Path(path).name
        try:
            with Path(path).open("rb") as file:
                return Guard.from_json(file.read(MOST_BYTES + 1), name)
        except OSError as error:
            raise Refused(f"{name} cannot be opened: {error.strerror}.") from None

    @staticmethod
    def from_json(content: str | bytes, name: str = "This") -> "Guard":
        if len(content) > MOST_BYTES:
            raise Refused(f"{name} is larger than a guard may be, which is {MOST_BYTES // 2**20} MB.")
        try:
            if isinstance(content, bytes):
                content = content.decode(json.detect_encoding(content))
            return Guard(Spec.from_stored(content))
        except (pydantic.ValidationError, UnicodeError) as error:
            fault = first_fault(error) if isinstance(error, pydantic.ValidationError) else "It is not text."
            raise Refused(f"{name} is not a guard that Guard.save wrote. {fault}") from None

    def to_json(self) -> str:
        """The same guard always gives the same text."""
        return self.spec.to_stored_json().decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.to_json().encode())

    @property
    def spec(self) -> Spec:
        return self._judge.spec

    @property
    def limits(self) -> Limits:
        return self.spec.limits

    @property
    def wording(self) -> Wording:
        return self.spec.wording

    def assess(self, rows: Any) -> "pd.DataFrame":
        """One row for each case of a DataFrame, a mapping, a list of mappings or a file. A bad cell refuses nothing."""
        return self.answers(rows).frame(rows.index if is_pandas(rows, "DataFrame") else None)

    def assess_one(self, case: Mapping[str, Any]) -> dict[str, Any]:
        """The same for one case, as values that JSON can hold."""
        return self.answers([case]).records()[0]

    def answers(self, rows: Any) -> Answers:
        halt, fallback = self._halt()
        return self._judge.answer(rows, halt, fallback)

    def adjusted(self, **limits: Any) -> "Guard":
        """A copy with these of its `Limits` changed."""
        return Guard(self._changed(limits=self.limits.model_dump() | limits), self._validation)

    def reworded(self, **wording: Any) -> "Guard":
        """A copy with these parts of its `Wording` changed."""
        return Guard(self._changed(wording=self.wording.model_dump() | wording), self._validation)

    def trade(self) -> Trade:
        """The share of validation cases that it answers at its limits, and their mean error.

        A guard that was loaded has no cases to run on. With `ranges` or `required`, both are then None.
        """
        if self._validation is None:
            trades = recorded_trades(self.spec)
            return trades.at_limits if trades else UNKNOWN
        from tenure.guard.fitting.measuring import measured_trades

        return measured_trades(self.spec, self._validation).at_limits

    def suspend(self, fallback: str = "") -> None:
        """Withhold every case until `resume`. `fallback` says what to use in its place."""
        self._judge = Judge(self._changed(suspension=fallback))

    def resume(self) -> None:
        self._judge = Judge(self._changed(suspension=None))

    def _halt(self) -> tuple[Halt | None, str]:
        fallback = self.spec.suspension
        return (None, "") if fallback is None else ("suspended", fallback)

    def _changed(self, **parts: Any) -> Spec:
        return Spec.checked(**dict(self.spec) | parts)

    def __repr__(self) -> str:
        models = ", ".join(each.name for each in self.spec.predictors)
        answered = self.trade().answered
        share = "" if answered is None else f", of which it answers {answered:.1%}"
        return f"<Guard of {models}: fitted on {self.spec.cases:,} cases{share}>"
