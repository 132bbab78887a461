"""What people decide about a guard: its limits and its words. Neither needs it to be fitted again."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from tenure.results import Part

Cause = Literal["suspended", "invalid", "missing", "outlier", "region"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
CAUSE_LABELS: dict[Cause, str] = {
    "suspended": "Suspended",
    "invalid": "Invalid input",
    "missing": "Missing input",
    "outlier": "Outlier",
    "region": "Unreliable region",
}
# Why a guard answers no case at all. Each is also the name of its wording.
Halt = Literal["suspended", "out_of_service", "unconfirmed"]
# The record on validation cases is kept at each of these, so no other can be chosen.
OUTLIER_LIMITS = tuple(step / 2 for step in range(4, 21))
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Limits(Part):
    outlier: float = Field(
        default=4,
        ge=OUTLIER_LIMITS[0],
        le=OUTLIER_LIMITS[-1],
        multiple_of=0.5,
        title="Limit on outliers",
        description="In standard deviations, which are widened where an input has a long tail. Lower withholds more.",
    )
    error_ratio: float = Field(
        default=1.5,
        gt=1,
        le=100,
        title="Limit on the error ratio",
        description="Withhold in a region whose error is confirmed to be over this many times what is expected there.",
    )
    most_error: float | None = Field(
        default=None,
        gt=0,
        title="Greatest error in a region",
        description="Withhold wherever the validated error is higher, even if the cases there are simply hard.",
    )
    required: list[str] = Field(
        default=[],
        title="Required inputs",
        description="Withhold a case that lacks one of these, although the model was validated without it.",
    )
    ranges: dict[str, tuple[float | None, float | None]] = Field(
        default={},
        title="Valid ranges",
        description="The least and the most for an input. An end that is given replaces the one that was learned.",
    )

    @model_validator(mode="after")
    def _ranges_run_upwards(self) -> Self:
        for name, (least, most) in self.ranges.items():
            if least is not None and most is not None and least > most:
                raise ValueError(f"The least value of {name} is above its most.")
        return self


def _taking(*allowed: str) -> AfterValidator:
    def check(text: str) -> str:
        for name in _PLACEHOLDER.findall(text):
            if name not in allowed:
                offer = f"Only {{{allowed[0]}}} can be" if allowed else "Nothing can be"
                raise ValueError(f"{offer} filled in here, not {{{name}}}.")
        return text

    return AfterValidator(check)


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Plain = Annotated[Text, _taking()]
OfInput = Annotated[Text, _taking("input")]


class Wording(Part):
    missing: OfInput = Field(default="No score: {input} has not been measured", title="A missing input")
    invalid: OfInput = Field(
        default="No score: {input} has a value that the model cannot take", title="An invalid input"
    )
    outlier: OfInput = Field(
        default="No score: {input} is far outside the range that the model was validated on", title="An outlier"
    )
    combination: OfInput = Field(
        default="No score: {input} is very unusual, given the other inputs", title="An unusual combination"
    )
    region: Annotated[Text, _taking("region")] = Field(
        default="No score: the model is not reliable where {region}", title="An unreliable region"
    )
    no_prediction: OfInput = Field(default="No score: the model gave no prediction ({input})", title="No prediction")
    suspended: Plain = Field(default="No score: the model is suspended", title="A suspended model")
    out_of_service: Plain = Field(
        default="No score: the model is not in service", title="A model that is not in service"
    )
    unconfirmed: Plain = Field(
        default="No score: it cannot be confirmed that the model is still in service", title="Tenure cannot be reached"
    )
    fallback: Annotated[Text, _taking("fallback")] = Field(
        default="Use this in its place: {fallback}", title="Added to the last three, if there is a fallback"
    )
    names: dict[str, Text] = Field(default={}, title="What to call each input")

    def about_inputs(self, key: str, inputs: Sequence[str]) -> str:
        *others, last = (self.names.get(name, name) for name in inputs)
        text: str = getattr(self, key)
        if not others:
            return text.replace("{input}", last)
        text = re.sub(r"\{input\} is\b", "{input} are", re.sub(r"\{input\} has\b", "{input} have", text))
        return text.replace("{input}", f"{', '.join(others)} and {last}")

    def about_region(self, region: str) -> str:
        return self.region.replace("{region}", region)

    def about_halt(self, halt: Halt, fallback: str) -> str:
        text: str = getattr(self, halt)
        return f"{text.rstrip('.')}. {self.fallback.replace('{fallback}', fallback)}" if fallback else text
