"""A guard's answers, as a DataFrame or as plain values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tenure.guard.choices import Cause
from tenure.guard.spec import Record, Spec

if TYPE_CHECKING:
    import pandas as pd


class Layout:
    """The columns that this guard's answers have."""

    def __init__(self, spec: Spec) -> None:
        decides = ["false_negative_rate", "false_positive_rate"] if spec.threshold is not None else []
        self.rates = ["error", "error_low", "error_high", *decides]
        self.figures = ["probability" if spec.classes else "prediction", "low", "high", *self.rates]
        self.texts = ["reason", "cause", "model", "region", *["prediction", "classes"] * bool(spec.classes)]
        first = ["use", "reason", "prediction", *["probability", "classes"] * bool(spec.classes), "low", "high"]
        self.order = [*first, "cause", "model", "region", *self.rates]
        self.places = [
            np.array([self.order.index(name) for name in names]) for names in (["use"], self.figures, self.texts)
        ]

    @cached_property
    def index(self) -> "pd.Index":
        import pandas as pd

        return pd.Index(self.order)

    def rates_of(self, record: Record) -> list[float | None]:
        error = record.error
        return [error.value, error.low, error.high, record.false_negative_rate, record.false_positive_rate][
            : len(self.rates)
        ]


@dataclass(frozen=True)
class Answers:
    """`figures` and `texts` have a row for each of the layout's names, and a column for each case."""

    layout: Layout
    use: np.ndarray
    figures: np.ndarray
    texts: np.ndarray

    @classmethod
    def blank(cls, layout: Layout, cases: int) -> Self:
        texts = np.full((len(layout.texts), cases), "", object)
        return cls(layout, np.ones(cases, bool), np.empty((len(layout.figures), cases)), texts)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        use, figures, texts = ([getattr(part, name) for part in parts] for name in ("use", "figures", "texts"))
        return cls(parts[0].layout, np.hstack(use), np.hstack(figures), np.hstack(texts))

    @property
    def reasons(self) -> np.ndarray:
        return self.texts[0]

    @property
    def causes(self) -> np.ndarray:
        return self.texts[1]

    def withhold(self, cases: np.ndarray | slice, cause: Cause, reasons: str | Sequence[str] | np.ndarray) -> None:
        """Leaves nothing of the prediction, so that it cannot be used by mistake."""
        self.use[cases], self.figures[:, cases], self.texts[2:, cases] = False, np.nan, None
        self.causes[cases], self.reasons[cases] = cause, reasons

    def frame(self, index: "pd.Index | None") -> "pd.DataFrame":
        import pandas as pd
        from pandas.api.internals import create_dataframe_from_blocks

        # The usual constructor takes longer than all the rest of guarding one case.
        blocks = list(zip((self.use[None], self.figures, self.texts), self.layout.places, strict=True))
        index = pd.RangeIndex(len(self.use)) if index is None else index.view()
        return create_dataframe_from_blocks(blocks, index, self.layout.index.view())

    def records(self) -> list[dict[str, Any]]:
        """Fit for JSON: what is absent is None."""
        layout = self.layout
        figures = ([None if math.isnan(value) else value for value in row] for row in self.figures.tolist())
        columns = {"use": self.use.tolist()}
        columns |= dict(zip(layout.figures, figures, strict=True))
        columns |= dict(zip(layout.texts, self.texts.tolist(), strict=True))
        return [
            dict(zip(layout.order, row, strict=True))
            for row in zip(*map(columns.__getitem__, layout.order), strict=True)
        ]
