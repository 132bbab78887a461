"""What each column of a model's data is and what it is for. Confirmed once, it governs every later file."""

from collections import Counter
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator
from pydantic_core import PydanticCustomError

from tenure.errors import Refused

Kind = Literal["number", "category", "time", "text"]
Role = Literal["input", "group", "prediction", "target", "time", "id", "ignore"]
Task = Literal["binary", "multiclass", "regression"]
DecimalMark = Literal[".", ","]

SINGLE_ROLES: tuple[Role, ...] = ("prediction", "target", "time", "id")
# Inputs and ignored columns may be of any kind.
KINDS_FOR_ROLE: dict[Role, tuple[Kind, ...]] = {
    "group": ("category",),
    "prediction": ("number", "category"),
    "target": ("number", "category"),
    "time": ("time",),
    "id": ("text", "category"),
}


def _fault(message: str) -> PydanticCustomError:
    """An error whose message pydantic leaves as it is."""
    return PydanticCustomError("schema", "{message}", {"message": message})


class Column(BaseModel):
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


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...]
    # The outcome whose probability the prediction is, as written in the data.
    positive: str | None = None
    # Times with no zone are read in this one, and periods begin at its midnight.
    zone: str = "UTC"
    # Settles dates such as 01/09/2018 where no row does.
    day_first: bool | None = None
    # Settles numbers such as 1.234 where nothing in the file does.
    decimal: DecimalMark | None = None
    # The target's classes as the reference spells them, so that another spelling is matched or refused.
    classes: tuple[str, ...] = ()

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
        if self.task == "regression":
            if self.positive is not None:
                raise _fault(f"{self.named('target')} has a positive outcome, so its kind must be category.")
            if any(column.kind != "number" for column in self.having("prediction")):
                raise _fault(f"{self.named('target')} is a number, so {self.named('prediction')} must be one too.")
        return self

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise KeyError(name)

    def named(self, role: Role) -> str | None:
        """The column with a role that at most one can hold: prediction, target, time or id."""
        return next((column.name for column in self.columns if column.role == role), None)

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def task(self) -> Task | None:
        """What the model predicts, or None without a target."""
        for target in self.having("target"):
            if target.kind == "number":
                return "regression"
            return "multiclass" if self.positive is None else "binary"
        return None
