"""Ways to disturb a model's inputs. Each returns a changed copy of the rows, or None if no input is of its kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tenure.diagnostics.robustness.inputs import Amount, Choice, profiles_of, replaced
from tenure.evaluation.study import Study

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Perturber:
    """A column's luck depends only on its name, so versions with different inputs meet the same changes."""

    rows: "pd.DataFrame"
    amounts: dict[str, Amount]
    choices: dict[str, Choice]
    texts: list[str]
    study: Study

    @classmethod
    def of(cls, study: Study, rows: "pd.DataFrame") -> "Perturber":
        profiles = profiles_of(study, rows)
        amounts = {name: profile for name, profile in profiles.items() if isinstance(profile, Amount)}
        choices = {name: profile for name, profile in profiles.items() if isinstance(profile, Choice)}
        texts = [name for name in rows.columns if study.schema.column(name).kind == "text"]
        return cls(rows, amounts, choices, texts, study)

    def shifted(self, spreads: Mapping[str, float | np.ndarray]) -> "pd.DataFrame | None":
        return self.moving(spreads) if spreads else None

    def moving(self, spreads: Mapping[str, float | np.ndarray]) -> "pd.DataFrame":
        return replaced(self.rows, {name: self._moved(name, amount) for name, amount in spreads.items()})

    def noisy(self, size: float) -> "pd.DataFrame | None":
        return self.shifted(
            {name: self._random(name, "noise").normal(0, size, len(self.rows)) for name in self.amounts}
        )

    def blanked(self, share: float) -> "pd.DataFrame | None":
        def blank(name: str, values: np.ndarray, random: np.random.Generator) -> float | None:
            return np.nan if values.dtype.kind == "f" else None

        return self._some_cells([*self.amounts, *self.choices, *self.texts], share, blank)

    def with_outliers(self, share: float, spreads: float) -> "pd.DataFrame | None":
        def outlier(name: str, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
            amount = self.amounts[name]
            # A column that is never negative may not be able to be.
            signs = random.choice([-1, 1], len(values)) if amount.values[0] < 0 else 1
            return amount.rounded(values + signs * spreads * amount.spread)

        return self._some_cells(list(self.amounts), share, outlier)

    def swapped(self, share: float) -> "pd.DataFrame | None":
        def another_cases(name: str, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
            choice = self.choices[name]
            return random.choice(choice.levels, len(values), p=choice.counts / choice.counts.sum())

        return self._some_cells(list(self.choices), share, another_cases)

    def mistyped(self, share: float) -> "pd.DataFrame | None":
        def with_typos(name: str, values: np.ndarray, random: np.random.Generator) -> list[str | None]:
            return [text and " ".join(_typo(word, share, random) for word in text.split(" ")) for text in values]

        return self._some_cells(self.texts, 1, with_typos)

    def _moved(self, name: str, spreads: float | np.ndarray) -> np.ndarray:
        """Kept within the column's range. Whole numbers are rounded at random, so as to move as much on average."""
        amount = self.amounts[name]
        values = self.rows[name].to_numpy() + spreads * amount.spread
        if amount.whole:
            values = np.floor(values + self._random(name, "rounding").random(len(values)))
        return np.clip(values, amount.values[0], amount.values[-1])

    def _some_cells(self, names: list[str], share: float, change: Callable[..., object]) -> "pd.DataFrame | None":
        columns = {}
        for name in names:
            random, values = self._random(name, change.__name__), self.rows[name].to_numpy(copy=True)
            chosen = random.random(len(values)) < share
            values[chosen] = change(name, values[chosen], random)
            columns[name] = values
        return replaced(self.rows, columns) if columns else None

    def _random(self, name: str, purpose: str) -> np.random.Generator:
        return self.study.random(f"{purpose} {name}")


def _typo(word: str, share: float, random: np.random.Generator) -> str:
    """A letter dropped, doubled, or swapped with the next."""
    if len(word) < 2 or random.random() >= share:
        return word
    at = int(random.integers(len(word) - 1))
    first, second = word[at], word[at + 1]
    return word[:at] + (second, first + first + second, second + first)[random.integers(3)] + word[at + 2 :]
