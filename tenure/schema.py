"""What each column of a model's data is and what it is for. Confirmed once, it governs every later file."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["number", "category", "time", "text"]
Role = Literal["input", "group", "prediction", "target", "time", "id", "ignore"]
Task = Literal["binary", "multiclass", "regression"]


class Column(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    kind: Kind
    role: Role = "input"


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...]
    # The outcome whose probability the prediction is, as written in the data.
    positive: str | None = None
    # Times with no zone are read in this one, and periods begin at its midnight.
    zone: str = "UTC"
    # Settles dates such as 01/09/2018 where no row does.
    day_first: bool | None = None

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
