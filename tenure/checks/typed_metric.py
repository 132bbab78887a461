"""For a model with no feed: a number that someone measures elsewhere and types in."""

from datetime import date
from typing import ClassVar, Self

from pydantic import Field, model_validator

from tenure.methods import Method
from tenure.results import Metric, Result, Signal
from tenure.upgrades import Added


class TypedMetric(Method):
    key: ClassVar[str] = "typed_metric"
    title: ClassVar[str] = "Typed-in metric"
    purpose: ClassVar[str] = (
        "Holds a number that is measured elsewhere, such as in a vendor's report, to agreed limits."
    )

    method_version: ClassVar[int] = 2
    upgrades = (Added("of_outcomes", False),)

    metric: str = Field(
        title="Metric", description="For example, “AUC in the vendor's report”.", min_length=1, max_length=150
    )
    least: float | None = Field(None, title="Fail below")
    most: float | None = Field(None, title="Fail above")
    every_days: int = Field(
        31, title="Days between values", description="The check goes stale if one is late.", ge=1, le=1830
    )

    of_outcomes: bool = Field(
        False,
        title="Judges predictions by their outcomes",
        description="As an AUC does. It then stands in for outcomes that Tenure is never sent.",
    )

    @property
    def name(self) -> str:
        return self.metric

    @model_validator(mode="after")
    def _has_usable_limits(self) -> Self:
        if self.least is None and self.most is None:
            raise ValueError("Give at least one limit.")
        if self.least is not None and self.most is not None and self.least > self.most:
            raise ValueError("The lower limit is above the upper one.")
        return self

    def judge(self, value: float, day: date) -> Result:
        limit, side = None, ""
        if self.least is not None and value < self.least:
            limit, side = self.least, "below"
        elif self.most is not None and value > self.most:
            limit, side = self.most, "above"
        summary = f"{self.name} is {value:,.10g}, "
        signals = []
        if limit is None:
            sides = {"below": self.least, "above": self.most}
            beyond = " or ".join(f"{side} {edge:,.10g}" for side, edge in sides.items() if edge is not None)
            summary += f"within the agreed limits. A value {beyond} would have failed."
        else:
            summary += f"{side} the agreed limit of {limit:,.10g}."
            signals = [
                Signal(
                    check=self.key, key="value", verdict="fail", period=day, message=summary, value=value, limit=limit
                )
            ]
        return Result(
            check=self.key,
            title=self.name,
            period=day,
            verdict="fail" if signals else "pass",
            summary=summary,
            advice="Confirm the figure with its source, then follow the agreed reaction." if signals else "",
            signals=signals,
            metrics={
                "value": Metric(label=self.name, value=value).against(
                    {"Lower limit": self.least, "Upper limit": self.most}
                )
            },
        )
