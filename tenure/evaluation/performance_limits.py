"""The limits on a model's performance, and each figure's comparison with them."""

import math
from typing import Any, Self

from pydantic import Field, model_validator

from tenure.evaluation.cases import Cases
from tenure.evaluation.evidence import Comparison, margin_field, require_wider
from tenure.evaluation.metrics import METRICS, MetricKind, guessing_level
from tenure.stats.accuracy import brier_skill
from tenure.stats.estimates import Z95, Estimate, normal, p_value_above, p_value_beyond
from tenure.stored import Stored

AT_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv")


def _agreed(title: str, models: str, most: float | None = 1) -> Any:
    return Field(
        default=None, ge=0, le=most, title=title, description=f"An agreed limit, for {models}. Empty for none."
    )


class PerformanceLimits(Stored):
    most_drop: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest drop",
        description="How far the AUC, accuracy or another figure between 0 and 1 may fall below the reference's.",
    )
    most_rise: float = Field(
        default=0.25,
        gt=0,
        le=100,
        title="Greatest rise in error",
        description="How far an error or the Brier score may exceed the reference's, as a share of it.",
    )
    serious_drop: float | None = margin_field("Serious drop", "Empty for 0.1 more than the greatest drop.", 0, 1)
    serious_rise: float | None = margin_field("Serious rise in error", "Empty for 0.5 more than the greatest.", 0, 200)
    least_gain: float = Field(
        default=0.05,
        ge=0,
        le=1,
        title="Least gain over guessing",
        description="How far the AUC, concordance, balanced accuracy or correlation must be above that of guessing.",
    )
    threshold: float | None = Field(
        default=None,
        title="Decision threshold",
        description="Where people act, for the confusion matrix and its rates. Empty for the model's own, if any.",
    )
    least_auc: float | None = _agreed("Least AUC", "a binary model, or one that gives each class a probability")
    least_concordance: float | None = _agreed("Least concordance", "a survival model")
    most_brier: float | None = _agreed("Greatest Brier score", "probabilities")
    least_sensitivity: float | None = _agreed("Least sensitivity", "a model with a threshold")
    least_specificity: float | None = _agreed("Least specificity", "a model with a threshold")
    least_ppv: float | None = _agreed("Least positive predictive value", "a model with a threshold")
    least_npv: float | None = _agreed("Least negative predictive value", "a model with a threshold")
    least_accuracy: float | None = _agreed("Least accuracy", "a multiclass model")
    most_rmse: float | None = _agreed("Greatest root mean squared error", "a regression", None)
    most_mae: float | None = _agreed("Greatest mean absolute error", "a regression", None)

    @model_validator(mode="after")
    def _parameters_agree(self) -> Self:
        if self.threshold is None and any(self.agreed_limit(key) is not None for key in AT_THRESHOLD):
            raise ValueError("A limit on sensitivity, specificity or a predictive value needs a decision threshold.")
        require_wider(
            serious_drop=(self.most_drop, self.serious_drop), serious_rise=(self.most_rise, self.serious_rise)
        )
        return self

    def agreed_limit(self, key: str) -> float | None:
        return getattr(self, limit_name(key), None)

    @property
    def _serious(self) -> tuple[float, float]:
        return self.serious_drop or self.most_drop + 0.1, self.serious_rise or self.most_rise + 0.5

    def against_reference(
        self, kind: MetricKind, now: Estimate, old: Estimate, rates: tuple[float, float] | None = None
    ) -> Comparison:
        """`rates` are those of the outcome in the reference and now, for the Brier score."""
        ends = []
        for drop, rise in ((self.most_drop, self.most_rise), self._serious):
            ends.append(kind.limit(old.value, drop, rise))
            # A sound model's score rises when its outcome becomes less one-sided, so skill must have fallen too.
            if rates and (skill := brier_skill(old.value, rates[0])) is not None:
                ends[-1] = max(ends[-1], (1 - skill + drop) * rates[1] * (1 - rates[1]))
        # The reference's own error uses up part of the margin, so a small one needs surer evidence.
        room = math.sqrt(max((ends[1] - old.value) ** 2 - (Z95 * old.error) ** 2, (ends[0] - old.value) ** 2))
        ends[1] = old.value + math.copysign(room, ends[1] - old.value)
        message = (
            f"{kind.name} {'rose' if kind.lower_is_better else 'fell'} from {kind.write(old.value)} in the reference "
            f"to {kind.told(now)}, past the limit of {kind.write(ends[0])}. The model {kind.harm}"
        )
        p_value = p_value_above(now, old) if kind.lower_is_better else p_value_above(old, now, bounded=True)
        limits, margins = map(kind.up_to, ends)
        return Comparison(kind.key, now, old.value, limits, margins, p_value, message, expected_error=old.error)

    def against_limit(self, kind: MetricKind, now: Estimate, limit: float) -> Comparison:
        drop, rise = self._serious
        margin = kind.limit(limit, drop - self.most_drop, rise - self.most_rise)
        message = (
            f"{kind.name} is {kind.told(now)}, "
            f"{'above' if kind.lower_is_better else 'below'} the agreed limit of {kind.write(limit)}"
        )
        return Comparison(
            limit_name(kind.key),
            now,
            2 * limit - kind.limit(limit, self.most_drop, self.most_rise),
            kind.up_to(limit),
            kind.up_to(margin),
            p_value_beyond(now, limit, above=kind.lower_is_better),
            message,
            metric=kind.key,
            agreed=True,
        )

    def against_guessing(self, kind: MetricKind, cases: Cases, now: Estimate) -> Comparison:
        """So that a model which never knew anything does not pass for being no worse than it was."""
        level = guessing_level(kind, cases)
        limit = level + self.least_gain
        if cases.task == "regression":
            # A correlation that rests on a few outcomes looks surer than shuffling the predictions would leave it.
            shuffling = (1 - now.value**2) * math.sqrt(cases.design_effect / now.size)
            now = now if now.error >= shuffling else normal(now.value, shuffling, now.size, -1, 1)
        # Predictions that are all alike come to the level itself, give or take rounding.
        is_worse = now.high < level - 1e-9
        compared = "worse" if is_worse else "little or no better"
        return Comparison(
            "guessing",
            now,
            max(now.value, limit + self.most_drop),
            (limit, math.inf),
            (level, math.inf),
            p_value_beyond(now, limit, above=False),
            f"{kind.name} is {kind.told(now)}, which is {compared} than guessing",
            metric=kind.key,
            fallback=True,
            gravest="fail" if is_worse else "warn",
        )


def limit_name(key: str) -> str:
    return f"{'most' if METRICS[key].lower_is_better else 'least'}_{key}"
