"""Saved scenarios, such as "Crash: income -20%; unemployment +3; region = North". They are parsed, never evaluated."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tenure.diagnostics.robustness.inputs import input_named, replaced, value_of
from tenure.errors import Refused
from tenure.evaluation.study import Study

if TYPE_CHECKING:
    import pandas as pd

NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
ARITHMETIC = re.compile(rf"(.*\S) ?([-+*]) ?({NUMBER}) ?(%|sd)?")
LONGEST_LINE = 2_000
EXAMPLE = 'Write it as "Crash: income -20%; debt * 1.5; rate +2; age +1 sd; region = North; score = missing".'


@dataclass(frozen=True)
class Change:
    column: str
    # The new value as written, or else None and: new = old × factor + amount + deviations × standard deviation.
    value: str | None = None
    factor: float = 1
    amount: float = 0
    deviations: float = 0


@dataclass(frozen=True)
class Scenario:
    name: str
    changes: list[Change]

    @classmethod
    def parse(cls, line: str) -> "Scenario":
        name, _, rest = " ".join(line.replace("−", "-").replace("×", "*").split()).partition(":")
        parts = [part.strip() for part in rest.split(";") if part.strip()]
        if not name or not parts or len(line) > LONGEST_LINE:
            raise Refused(f"A scenario needs a name, a colon and its changes. {EXAMPLE}")
        return cls(name.strip(), [_change(part) for part in parts])

    def applied(self, study: Study, rows: "pd.DataFrame") -> "pd.DataFrame":
        """A column that this version does not take is passed over, as long as the data has it."""
        for change in self.changes:
            name = input_named(change.column, [column.name for column in study.schema.columns])
            if name in rows:
                rows = replaced(rows, {name: _new_values(study, rows[name], change)})
        return rows


def _change(part: str) -> Change:
    if found := ARITHMETIC.fullmatch(part) if "=" not in part else None:
        column, sign, size, unit = found.groups()
        signed = -float(size) if sign == "-" else float(size)
        if sign == "*" and not unit:
            return Change(column, factor=signed)
        if sign != "*" and unit == "%":
            return Change(column, factor=1 + signed / 100)
        if sign != "*":
            return Change(column, deviations=signed) if unit else Change(column, amount=signed)
    column, _, value = (side.strip() for side in part.partition("="))
    if not column or not value:
        raise Refused(f'"{part}" is not a change that Tenure understands. {EXAMPLE}')
    return Change(column, value)


def _new_values(study: Study, old: "pd.Series", change: Change) -> np.ndarray:
    name = str(old.name)
    if change.value is not None:
        value = value_of(study, name, None if change.value.casefold() == "missing" else change.value)
        return np.full(len(old), value, old.to_numpy().dtype)
    if study.schema.column(name).kind != "number":
        raise Refused(f"{name} is not a number, so a scenario can only set it, as in {name} = something.")
    return (old * change.factor + change.amount + change.deviations * old.std(ddof=0)).to_numpy()
