"""The parameters that the check and the diagnostics of calibration share."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tenure.evaluation.evidence import margin_field, require_wider
from tenure.stored import Stored
from tenure.upgrades import Added

Binning = Literal["equal width", "equal count"]
MARGINS_ADDED = tuple(Added(name, None) for name in ("serious_ratio", "serious_slope", "serious_bias"))
BINS = Field(default=10, ge=2, le=100, title="Bins", description="For the diagram, the table and the error.")
BINNING: Any = Field(
    default="equal width", title="Binning", description="How probabilities are binned for the table and the error."
)


class CalibrationLimits(Stored):
    ratio_limit: float = Field(
        default=1.25,
        gt=1,
        le=10,
        title="Limit on observed / expected",
        description="How many times more, or less, than predicted the outcomes may be. 1.25 allows 0.8 to 1.25.",
    )
    least_slope: float = Field(
        default=0.7, ge=0, lt=1, title="Least slope", description="Below this, the predictions are too extreme."
    )
    most_slope: float = Field(
        default=1.4, gt=1, le=10, title="Greatest slope", description="Above this, the predictions are too cautious."
    )
    most_ece: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest calibration error",
        description="The average gap allowed between predicted and observed rates. 0.05 is five percentage points.",
    )
    most_bias: float = Field(
        default=0.2,
        gt=0,
        le=10,
        title="Greatest mean error",
        description="For a regression: the mean error allowed, in standard deviations of the period's outcomes.",
    )
    serious_ratio: float | None = margin_field(
        "Serious observed / expected", "Empty for 1.2 times the limit, which makes 1.5.", 1, 100
    )
    serious_slope: float | None = margin_field(
        "Serious slope", "As a multiple of each limit's distance from 1. Empty for 2, which makes 0.4 and 1.8.", 1, 100
    )
    serious_bias: float | None = margin_field("Serious mean error", "Empty for twice the limit.", 0, 100)

    @model_validator(mode="after")
    def _margins_are_wider(self) -> Self:
        require_wider(
            serious_ratio=(self.ratio_limit, self.serious_ratio), serious_bias=(self.most_bias, self.serious_bias)
        )
        return self
