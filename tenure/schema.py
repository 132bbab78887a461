"""What each column of a model's data is and what it is for. Confirmed once, it governs every later file."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import PydanticCustomError

from tenure.class_names import paired_by_name
from tenure.errors import Refused
from tenure.formats import listed, quoted_list
from tenure.stored import Stored
from tenure.upgrades import Added, Converted

Kind = Literal["number", "category", "time", "text"]
Role = Literal[
    "input",
    "group",
    "prediction",
    "target",
    "time",
    "id",
    "ignore",
    # How long a case was followed. The target then says whether that ended in the event.
    "duration",
    # Whose row it is, where one person has several.
    "subject",
    # One column for each class of a multiclass model.
    "class_probability",
    # Kept for diagnostics, but no input: a challenger's predictions, ensemble members, a site unseen by the model.
    "aside",
    # How many cases each row stands for, where the rows are a sample.
    "weight",
    # A subgroup that is watched for fairness, and is no input.
    "protected",
]
Task = Literal["binary", "multiclass", "regression", "survival"]
DecimalMark = Literal[".", ","]
Side = Literal["below", "above"]
# What a prediction of a yes-or-no outcome is. A score only ranks the cases, and a decision is 0 or 1.
ScaleKind = Literal["probability", "percentage", "score", "decision"]
DurationUnit = Literal["seconds", "minutes", "hours", "days", "weeks", "months", "years"]

SINGLE_ROLES: tuple[Role, ...] = ("prediction", "target", "time", "id", "duration", "subject", "weight")
# The columns whose levels are judged one by one.
SUBGROUP_ROLES: tuple[Role, ...] = ("group", "protected")
# Inputs, columns set aside and ignored columns may be of any kind.
KINDS_FOR_ROLE: dict[Role, tuple[Kind, ...]] = {
    "group": ("category",),
    "prediction": ("number", "category"),
    "target": ("number", "category"),
    "time": ("time",),
    "id": ("text", "category"),
    "duration": ("number",),
    "subject": ("text", "category"),
    "class_probability": ("number",),
    "weight": ("number",),
    "protected": ("category",),
}


def _fault(message: str) -> PydanticCustomError:
    """An error whose message pydantic leaves as it is."""
    return PydanticCustomError("schema", "{message}", {"message": message})


class Column(Stored):
    # The roles of weight and protected.
    upgrades = (Converted(dict),)
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    kind: Kind
    role: Role = "input"

    @model_validator(mode="after")
    def _kind_suits_role(self) -> Self:
        kinds = KINDS_FOR_ROLE.get(self.role, (self.kind,))
        if self.kind not in kinds:
            raise _fault(f"{self.name} is the {self.role} column, so its kind must be {' or '.join(kinds)}.")
        return self


class _Index(NamedTuple):
    by_name: dict[str, Column]
    first_with: dict[Role, str]


class Schema(Stored):
    upgrades = (
        Added("higher_is_safer", None),
        Added("scale", None),
        Added("favourable", None),
        Added("duration_unit", None),
        Added("class_pairs", []),
        Added("predicts_labels", False),
        Added("literal_cells", True),
    )
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...]
    # The outcome whose probability the prediction is, as written in the data.
    positive: str | None = None
    # Of a graded outcome: the values that are read as "yes", which is then the positive one, and those read as "no".
    # Cells are mapped as they are read, so that every method sees two classes.
    yes_values: tuple[str, ...] = ()
    no_values: tuple[str, ...] = ()
    # Times with no zone are read in this one, and periods begin at its midnight.
    zone: str = "UTC"
    # Settles dates such as 01/09/2018 where no row does.
    day_first: bool | None = None
    # Settles numbers such as 1.234 where nothing in the file does.
    decimal: DecimalMark | None = None
    # The target's classes as the reference spells them, so that another spelling is matched or refused.
    classes: tuple[str, ...] = ()
    # Of a survival model: the time by which it predicts the event, in the units of the duration.
    horizon: float | None = Field(None, gt=0, allow_inf_nan=False)
    # Where the prediction is a named band: the names, lowest risk first. They are read as the scores 1, 2, 3 and so on.
    band_order: tuple[str, ...] = ()
    # Whether a higher prediction makes the outcome less likely, and what the prediction is. None leaves it to the
    # reference: see `tenure.evaluation.scale`.
    higher_is_safer: bool | None = None
    scale: ScaleKind | None = None
    # The side of the decision threshold that is good for the person. None is unstated, and is never guessed.
    favourable: Side | None = None
    # The unit of the horizon. Plain numbers of follow-up are in it too, and lengths of time are converted to it.
    duration_unit: DurationUnit | None = None
    # Each column of class probabilities with its class, where a person has said which is which.
    class_pairs: tuple[tuple[str, str], ...] = ()
    # Whether the prediction is one of the classes, such as 1 or 2, though it could be read as a number.
    predicts_labels: bool = False
    # Whether \N and NULL are labels, and <0.01 and USD 5 invalid. A later file must be read as its reference was.
    literal_cells: bool = False

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Build a schema from what a person chose. A fault is Refused, in plain words."""
        try:
            return cls(**fields)
        except ValidationError as error:
            faults = (
                fault["msg"] if fault["type"] == "schema" else f"{fault['loc'][-1]}: {fault['msg']}."
                for fault in error.errors()
            )
            raise Refused(" ".join(faults)) from None

    def changed(self, **fields: Any) -> Self:
        return self.checked(**dict(self) | fields)

    @model_validator(mode="before")
    @classmethod
    def _grades_are_yes_or_no(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or not (fields.get("yes_values") or fields.get("no_values")):
            return fields
        if not fields.get("yes_values") or fields.get("positive") not in (None, "yes"):
            raise _fault(
                "Name either one positive outcome, or the values that count as yes and those that count as no."
            )
        return fields | {"positive": "yes", "classes": ("no", "yes")}

    @field_validator("zone")
    @classmethod
    def _zone_is_known(cls, zone: str) -> str:
        try:
            # These two are files in the zone database, but stand for whatever the host is set to.
            ZoneInfo("" if zone in ("localtime", "posixrules") else zone)
        except (KeyError, ValueError, OSError):
            raise _fault(f'"{zone}" is not a known time zone. Use a name such as Europe/London or UTC.') from None
        return zone

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        for name, count in Counter(column.name for column in self.columns).items():
            if not name.strip():
                raise _fault("Every column needs a name.")
            if count > 1:
                raise _fault(f"{count} columns are named {name}. Give each its own name.")
        for role in SINGLE_ROLES:
            if len(holders := self.having(role)) > 1:
                raise _fault(f"Only one column can be the {role}, not {' and '.join(c.name for c in holders)}.")
        if both := [label for label in self.no_values if label.casefold() in map(str.casefold, self.yes_values)]:
            raise _fault(f"{quoted_list(both)} cannot count as both yes and no.")
        if self.task == "regression":
            if self.positive is not None:
                raise _fault(f"{self.named('target')} has a positive outcome, so its kind must be category.")
            if any(column.kind != "number" for column in self.having("prediction")):
                raise _fault(f"{self.named('target')} is a number, so {self.named('prediction')} must be one too.")
        return self

    @model_validator(mode="after")
    def _task_is_complete(self) -> Self:
        duration = self.named("duration")
        if duration and self.horizon is None:
            raise _fault(f"{duration} is a follow-up time, so give the horizon by which the model predicts the event.")
        if (self.horizon or self.duration_unit) and not duration:
            raise _fault("A horizon belongs to a survival model. Mark the follow-up time as the duration.")
        if duration and self.task != "survival":
            raise _fault(f"{duration} is a follow-up time, so the target must be a category: did the event happen?")
        if given := self.having("class_probability"):
            if self.task != "multiclass":
                raise _fault("Class probabilities need a target with three or more classes and no positive outcome.")
            if self.classes and len(given) != len(self.classes):
                raise _fault(f"There are {len(self.classes)} classes, but {len(given)} columns of class probabilities.")
        if len({band.casefold() for band in self.band_order}) < len(self.band_order):
            raise _fault("Each band can have only one place in the order of bands.")
        return self

    @model_validator(mode="after")
    def _classes_are_paired_once(self) -> Self:
        names = [column.name for column in self.having("class_probability")]
        if self.class_pairs and sorted(name for name, _ in self.class_pairs) != sorted(names):
            raise _fault("Give the class of every column of class probabilities, or of none.")
        if self.class_pairs and self.classes and sorted(label for _, label in self.class_pairs) != sorted(self.classes):
            raise _fault(f"Give each of the classes {quoted_list(self.classes)} one column of probabilities.")
        return self

    def column(self, name: str) -> Column:
        return self._index.by_name[name]

    def named(self, role: Role) -> str | None:
        """The column with a role that at most one can hold: one of `SINGLE_ROLES`."""
        return self._index.first_with.get(role)

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @cached_property
    def _index(self) -> "_Index":
        first_with = {column.role: column.name for column in reversed(self.columns)}
        return _Index({column.name: column for column in self.columns}, first_with)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic copies what is cached too, though the columns may change."""
        copy = super().model_copy(update=update, deep=deep)
        vars(copy).pop("_index", None)
        return copy

    @property
    def task(self) -> Task | None:
        """What the model predicts, or None without a target."""
        for target in self.having("target"):
            if target.kind == "number":
                return "regression"
            if self.named("duration"):
                return "survival"
            return "multiclass" if self.positive is None else "binary"
        return None

    def predicts_as(self, other: "Schema") -> bool:
        """Whether the two describe the same kind of outcome."""
        return (self.task, self.positive, set(self.yes_values)) == (other.task, other.positive, set(other.yes_values))

    def reads_like(self, other: "Schema") -> bool:
        """Whether a file gives the same cells under both, so that they differ only in what the cells mean."""
        return self._how_read() == other._how_read()

    def _how_read(self) -> dict[str, Any]:
        alike = ("input", "group", "protected", "aside", "weight")
        columns = [(each.name, each.kind, "input" if each.role in alike else each.role) for each in self.columns]
        return self.model_dump(exclude={"higher_is_safer", "scale", "favourable", "class_pairs"}) | {"columns": columns}

    @property
    def positive_in_words(self) -> str:
        """The positive outcome as the data writes it, as "1" or "2, 3 or 4"."""
        *first, last = self.yes_values or [self.positive or ""]
        return " or ".join(filter(None, [", ".join(first), last]))

    @property
    def in_words(self) -> str:
        """What kind of model this describes and how its columns are read, for its owner to confirm."""
        return " ".join([self._kind_in_words, *self.readings])

    @property
    def _kind_in_words(self) -> str:
        target, predicts = self.named("target"), self.having("prediction", "class_probability")
        event = f"{target} is {self.positive_in_words}"
        if not predicts:
            lacking = "no prediction" if target else "no prediction and no outcome"
            return f"There is {lacking}, so the data can be checked but the model cannot be judged."
        horizon = f"{self.horizon or 0:.10g}"
        by = f"{horizon} {self.duration_unit}" if self.duration_unit else f"a time of {horizon}"
        return {
            None: "There is no outcome, so the predictions can be watched but their accuracy cannot be judged.",
            "binary": f"Predicts the chance that {event}.",
            "multiclass": f"Predicts which class {target} is.",
            "regression": f"Predicts the amount of {target}.",
            "survival": f"Predicts the chance that {event} by {by}.",
        }[self.task]

    @property
    def readings(self) -> list[str]:
        """Whatever would turn a verdict round if it were wrong. `tenure.evaluation.readings` adds the scale."""
        said = []
        if self.class_question:
            said.append(self.class_question)
        elif pairs := [f"{name} for {label}" for name, label in zip(self.class_columns, self.classes, strict=False)]:
            said.append(f"The probabilities are read from {listed(pairs, 30)}.")
        if self.predicts_labels:
            said.append(f"{self.named('prediction')} holds the predicted outcome, so {self.positive} counts as yes.")
        prediction = self.named("prediction") or "prediction"
        if self.scale:
            said.append(f"Each {prediction} is read as a {self.scale}, as was stated.")
        if self.higher_is_safer is not None:
            effect = "less likely" if self.higher_is_safer else "likelier"
            said.append(f"A higher {prediction} makes the outcome {effect}, as was stated.")
        if self.duration_unit:
            said.append(f"The follow-up time {self.named('duration')} and the horizon are in {self.duration_unit}.")
        if weight := self.named("weight"):
            said.append(f"Rows are weighted by {weight}.")
        if protected := [column.name for column in self.having("protected")]:
            said.append(f"Watched for fairness, and no input: {listed(protected, 30)}.")
        if self.favourable:
            side = "below" if self.favourable == "below" else "at or above"
            said.append(f"A prediction {side} the threshold is good for the person.")
            if not self.having(*SUBGROUP_ROLES):
                said.append("That has no effect until a column is marked as protected or as a group.")
        return said

    @property
    def class_columns(self) -> list[str]:
        """The probability column of each of `classes`. They are in no order while there is a `class_question`."""
        return self._paired_columns or [column.name for column in self.having("class_probability")]

    @property
    def class_question(self) -> str | None:
        """What must be answered before the class probabilities are judged. Only a stored schema can leave it open."""
        if not self.having("class_probability") or self._paired_columns:
            return None
        return (
            f"The names {quoted_list(self.class_columns)} do not say which is the probability of which class "
            f"({quoted_list(self.classes)}). Give each column its class: on the columns page, or as COLUMN=CLASS."
        )

    @property
    def _paired_columns(self) -> list[str] | None:
        if column_of := {label: name for name, label in self.class_pairs}:
            return [column_of[label] for label in self.classes]
        names = [column.name for column in self.having("class_probability")]
        return paired_by_name(names, self.classes) if names else None
