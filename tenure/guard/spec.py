"""Everything that a guard knows, as it is saved: JSON with no code and no rows.

It can therefore go to a serving process or into a dossier, and need not be erased with its data.
A file may come from anywhere, so whatever the judge later indexes by is checked here.
"""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, model_validator

from tenure.errors import Refused
from tenure.guard.choices import OUTLIER_LIMITS, Limits, Wording
from tenure.results import Metric, Part
from tenure.stats.bounds import LARGEST
from tenure.stats.mappings import Formula
from tenure.stats.partitions import Rule
from tenure.upgrades import Added

MOST_BYTES = 64 * 2**20
MOST_MODELS = 10
MOST_REGIONS = 100
MOST_POINTS = 1_000
# What a multiclass model's regions call the probability of its likeliest class.
CONFIDENCE = "the highest probability"

Figure = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Reach = Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Tally = Annotated[list[Annotated[Figure, Field(ge=0)]], Field(min_length=len(OUTLIER_LIMITS))]


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _rises(values: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(values))


def fingerprint(label: str) -> str:
    """Stands for a label that too few cases share for it to be written down."""
    return hashlib.sha256(label.encode(errors="replace")).hexdigest()[:16]


class Curve(Part):
    x: list[Figure] = Field(min_length=1, max_length=MOST_POINTS)
    y: list[Figure]

    @model_validator(mode="after")
    def _is_a_function(self) -> Self:
        _require(len(self.x) == len(self.y) and _rises(self.x), "A curve needs one y for each x, with x rising.")
        return self


class NumberInput(Part):
    kind: Literal["number"] = "number"
    name: str
    # How many validation cases lacked it.
    missing: Count
    centre: Figure = 0
    # The distance from the centre to each bound.
    below: Reach | None = None
    above: Reach | None = None
    # Ends beyond which a value is an outlier at any limit, such as 0 for an amount.
    least: Figure | None = None
    most: Figure | None = None
    # Whether it is a code or a small count, so that a fraction is invalid.
    whole: bool = False


class LevelInput(Part):
    """A value's code is its place in `levels`. Rare levels share the code after those."""

    kind: Literal["category"] = "category"
    name: str
    missing: Count
    levels: list[str]
    # The fingerprints of rare levels. None where new levels are an everyday thing, so that any is taken.
    rare: list[str] | None


Input = Annotated[NumberInput | LevelInput, Field(discriminator="kind")]


class Residual(Part):
    """How far an input lies from what the others lead one to expect: terms @ weights − offset."""

    input: Count
    weights: list[Figure]
    offset: Figure
    below: Reach
    above: Reach


class Relations(Part):
    """The terms are the normal score of each of `numbers`, then 1 or 0 for each of `levels`. Inputs go by place."""

    numbers: list[tuple[Count, Curve]] = Field(min_length=1)
    levels: list[tuple[Count, Count]]
    residuals: list[Residual] = Field(min_length=1)


class Predictor(Part):
    """One model, and what its predictions turned out to mean."""

    upgrades = (Added("top", 1), Added("higher_is_safer", False))

    name: str
    # Its prediction, or its probability of each class.
    columns: list[str] = Field(min_length=1)
    # The number that each named band or class stands for, in lower case.
    words: dict[str, Figure] = {}
    least: Figure
    most: Figure
    # 100 for percentages, which are divided by it before they are recalibrated.
    top: Literal[1, 100] = 1
    # Then it is the cases below the threshold that are flagged.
    higher_is_safer: bool = False
    recalibration: Formula | Curve
    # Of a probability: how far its interval reaches below and above it in log odds, by prediction.
    interval: tuple[Curve, Curve] | None = None

    @model_validator(mode="after")
    def _interval_holds_its_centre(self) -> Self:
        _require(all(min(side.y) >= 0 for side in self.interval or ()), "An interval has a negative reach.")
        return self

    @model_validator(mode="after")
    def _cannot_overflow(self) -> Self:
        if isinstance(formula := self.recalibration, Formula):
            is_bounded = max(abs(formula.intercept), abs(formula.slope)) <= LARGEST
            has_margin = formula.form != "log odds" or 1e-15 <= formula.margin <= 0.5
            _require(is_bounded and has_margin, "The recalibration is out of range.")
        return self

    @property
    def gives_probabilities(self) -> bool:
        if isinstance(saved := self.recalibration, Formula):
            return saved.form != "linear"
        return all(0 <= value <= 1 for value in saved.y)


class Record(Part):
    """How one model did in one region, on cases that played no part in drawing the region."""

    cases: Count
    error: Metric
    # The error made over the error expected, where an excess is confirmed.
    excess: Figure | None = None
    false_negative_rate: Figure | None = None
    false_positive_rate: Figure | None = None
    # Of an amount: its interval is the prediction ± a reach, which changes at each cut.
    cuts: list[Figure] = Field(default=[], max_length=20)
    reaches: list[Annotated[Figure, Field(ge=0)]] = [0]
    # At each of `OUTLIER_LIMITS`: the share of all cases that it would answer here, and their part of the mean error.
    answered: Tally
    errors: Tally

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _require(len(self.reaches) == len(self.cuts) + 1 and _rises(self.cuts), "The intervals do not fit their cuts.")
        _require(0 <= (-1 if self.error.value is None else self.error.value) <= LARGEST, "A record needs its error.")
        return self


class Region(Part):
    name: str
    # The name of the broad region, this one or one around it, over which an excess of error is confirmed.
    within: str = ""
    rules: list[Rule] = Field(max_length=50)
    share: float = Field(ge=0, le=1)
    # One for each model. None where it predicted for too few cases here.
    records: list[Record | None]


class Spec(Part):
    format: Literal["tenure-guard/1"]
    task: Literal["binary", "multiclass", "regression"]
    coverage: float = Field(gt=0, lt=1)
    cases: Count
    # The model's own prediction at which people act.
    threshold: Figure | None = None
    error_name: str
    error_style: Literal["number", "share"]
    inputs: list[Input] = Field(max_length=2_000)
    # The most inputs that any one validation case lacked.
    most_missing: Count
    relations: Relations | None = None
    predictors: list[Predictor] = Field(min_length=1, max_length=MOST_MODELS)
    classes: list[str] = []
    # A class is in a case's set if its probability reaches its floor.
    class_floors: list[Annotated[float, Field(ge=0, le=1)]] = []
    regions: list[Region] = Field(min_length=1, max_length=MOST_REGIONS)
    notes: list[str] = []
    limits: Limits
    wording: Wording = Wording()
    # While it is suspended by hand: what to use in its place, which may be empty.
    suspension: str | None = None

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        try:
            return cls(**fields)
        except pydantic.ValidationError as error:
            raise Refused(first_fault(error)) from None

    @property
    def columns(self) -> list[str]:
        """All that is read of a case."""
        return [each.name for each in self.inputs] + [name for each in self.predictors for name in each.columns]

    @property
    def score_name(self) -> str:
        """What a region's rule calls the first model's prediction."""
        return CONFIDENCE if self.task == "multiclass" else self.predictors[0].columns[0]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        _require(len(set(self.columns)) == len(self.columns), "A column is named twice.")
        _require(bool(self.classes) == (self.task == "multiclass"), "Only a multiclass guard has classes.")
        _require(len(self.class_floors) == len(self.classes), "Each class needs its floor.")
        _require(not self.classes or len(self.predictors) == 1, "A multiclass guard has one model.")
        for each in self.predictors:
            _require(len(each.columns) == max(len(self.classes), 1), "A model has the wrong number of columns.")
            _require(
                (each.interval is None) == (self.task == "regression"), "A model's interval does not suit its task."
            )
            _require(self.task == "regression" or each.gives_probabilities, "A model's map does not suit its task.")
        known = {self.score_name, *(each.name for each in self.inputs)}
        for region in self.regions:
            _require(len(region.records) == len(self.predictors), "A region needs a record for each model.")
            _require({rule.column for rule in region.rules} <= known, "A region names an unknown column.")
        if relations := self.relations:
            places = [place for place, _ in (*relations.numbers, *relations.levels)]
            _require(max(*places, *(each.input for each in relations.residuals)) < len(self.inputs), "No such input.")
            _require(all(len(each.weights) == len(places) for each in relations.residuals), "A weight is missing.")
        return self

    @model_validator(mode="after")
    def _choices_name_columns(self) -> Self:
        inputs = {each.name for each in self.inputs}
        numbers = {each.name for each in self.inputs if each.kind == "number"}
        for name in self.limits.required:
            _require(name in inputs, f"{name} is not one of the guard's inputs, so it cannot be required.")
        for name in self.limits.ranges:
            _require(name in numbers, f"{name} is not one of the guard's numbers, so it cannot have a range.")
        for name in self.wording.names.keys() - set(self.columns):
            _require(False, f"{name} is not one of the guard's columns, so it cannot have a name.")
        return self


def first_fault(error: pydantic.ValidationError) -> str:
    fault = error.errors()[0]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: {message}." if place else f"{message}."
