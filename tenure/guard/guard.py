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
    """Says of each case whether to use the prediction and, if not, why.

    Make one with `fit`, `load` or `follow`. Threads may share it.

    Attributes
    ----------
    limits : Limits
        Where it withholds.
    wording : Wording
        The sentences that it gives as reasons.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from tenure import Guard
    >>> rng = np.random.default_rng(0)
    >>> rows = pd.DataFrame({"age": rng.normal(50, 10, 1000), "p": rng.uniform(size=1000)})
    >>> rows["y"] = rng.binomial(1, rows["p"])
    >>> guard = Guard.fit(rows, target="y", prediction="p")
    >>> guard.assess_one({"age": None, "p": 0.4})["reason"]
    'No score: age has not been measured'
    >>> adults = guard.adjusted(ranges={"age": (18, None)})
    >>> adults.assess([{"age": 17, "p": 0.4}, {"age": 45, "p": 0.4}])["use"].tolist()
    [False, True]
    """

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
        """Learn where the model can be relied on.

        Parameters
        ----------
        validation : DataFrame or path
            Cases that the model was not trained on: at least 40, with five of each outcome.
        target : str
            The column of outcomes.
        prediction : str or list of str, default=()
            The column of predictions. Give several to choose among their models, or none with `class_probability`.
        coverage : float, default=0.9
            Of the intervals, from 0.5 to 0.999.
        threshold : float, optional
            The model's own prediction at which people act.
        seed : int, default=0
            For samples and splits.
        **roles
            The other columns' roles. `tenure.tables.propose_schema` lists them.

        Returns
        -------
        Guard
        """
        from tenure.guard.fitting import fit_spec, validation_table

        names = [prediction] if isinstance(prediction, str) else list(prediction)
        table, challengers = validation_table(validation, target, next(iter(names), None), names[1:], roles)
        return Guard(fit_spec(table, challengers, coverage, threshold, seed), table)

    @staticmethod
    def follow(
        version: str, url: str | None = None, token: str | None = None, every: float = 15, patience: float = 300
    ) -> "Guard":
        """The approved guard of a version, kept current from the server.

        Parameters
        ----------
        version : str
            As KEY/NUMBER.
        url, token : str, optional
            By default, TENURE_URL and TENURE_TOKEN.
        every : float, default=15
            Seconds between requests for news, which send no case.
        patience : float, default=300
            Seconds without news after which it withholds every case.

        Returns
        -------
        Guard
        """
        from tenure.guard.following import FollowingGuard, Registry

        return FollowingGuard(Registry(version, url, token), every, patience)

    @staticmethod
    def load(path: str | os.PathLike[str], name: str | None = None) -> "Guard":
        """Open a file that `save` wrote.

        Parameters
        ----------
        path : path
            The file.
        name : str, optional
            What a refusal calls it. By default, its name.

        Returns
        -------
        Guard
        """
        name = name or Path(path).name
        try:
            with Path(path).open("rb") as file:
                return Guard.from_json(file.read(MOST_BYTES + 1), name)
        except OSError as error:
            raise Refused(f"{name} cannot be opened: {error.strerror}.") from None

    @staticmethod
    def from_json(content: str | bytes, name: str = "This") -> "Guard":
        """Read what `to_json` gave.

        Parameters
        ----------
        content : str or bytes
            The JSON.
        name : str, default="This"
            What a refusal calls it.

        Returns
        -------
        Guard
        """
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
        """The guard as quantiles and totals, with no code and no rows.

        Returns
        -------
        str
            Always the same for the same guard.
        """
        return self.spec.to_stored_json().decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the guard as JSON.

        Parameters
        ----------
        path : path
            The file, which is replaced if it exists.
        """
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
        """Say of each case whether to use its prediction. A bad cell withholds only its own case.

        Parameters
        ----------
        rows : DataFrame, dict, list of dict or path
            The inputs and the model's predictions.

        Returns
        -------
        DataFrame
            One row for each case: `use`, and either `reason` and `cause`, or the recalibrated `prediction` with its
            interval from `low` to `high`. docs/features/guard.md has the other columns.
        """
        return self.answers(rows).frame(rows.index if is_pandas(rows, "DataFrame") else None)

    def assess_one(self, case: Mapping[str, Any]) -> dict[str, Any]:
        """Like `assess`, for one case.

        Parameters
        ----------
        case : dict
            Its values by column.

        Returns
        -------
        dict
            Of values that JSON can hold.
        """
        return self.answers([case]).records()[0]

    def answers(self, rows: Any) -> Answers:
        halt, fallback = self._halt()
        return self._judge.answer(rows, halt, fallback)

    def adjusted(self, **limits: Any) -> "Guard":
        """A copy with other limits.

        Parameters
        ----------
        **limits
            Any of `outlier`, `error_ratio`, `most_error`, `required` and `ranges`. See `Limits`.

        Returns
        -------
        Guard
        """
        return Guard(self._changed(limits=self.limits.model_dump() | limits), self._validation)

    def reworded(self, **wording: Any) -> "Guard":
        """A copy that gives its reasons in other words.

        Parameters
        ----------
        **wording
            Any field of `Wording`, such as `missing="Ask for {input}"` or `names={"bmi": "the body mass index"}`.

        Returns
        -------
        Guard
        """
        return Guard(self._changed(wording=self.wording.model_dump() | wording), self._validation)

    def trade(self) -> Trade:
        """What its limits cost and gain on the validation cases.

        Returns
        -------
        Trade
            The share `answered`, and their mean `error`. A guard that was loaded has no cases to run on, so with
            `ranges` or `required` both are None.
        """
        if self._validation is None:
            trades = recorded_trades(self.spec)
            return trades.at_limits if trades else UNKNOWN
        from tenure.guard.fitting.measuring import measured_trades

        return measured_trades(self.spec, self._validation).at_limits

    def suspend(self, fallback: str = "") -> None:
        """Withhold every case until `resume`.

        Parameters
        ----------
        fallback : str, default=""
            What people should use in the model's place.
        """
        self._judge = Judge(self._changed(suspension=fallback))

    def resume(self) -> None:
        """Undo `suspend`."""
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
