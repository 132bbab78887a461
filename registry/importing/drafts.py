"""What an import is asked to do, and what it will do."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from registry.models import CustomField, PredictiveModel
from tenure_core.importing.preview import ImportPreview, RowOutcome
from tenure_core.models import Team

SAME_NAME = {"add": "Add it as a separate model", "update": "Update the registered model"}
DAYS_TO_FIRST_REVIEW = 90


@dataclass(frozen=True)
class Options:
    # A username and a team's name, for rows that give none or one that Tenure does not know.
    owner: str = ""
    team: str = ""
    add_teams: bool = False
    # One of SAME_NAME, for a row without a key that is named like a registered model.
    same_name: str = ""
    leave_out_extra: bool = False
    # For a model in service of which the file gives no review, last or next.
    first_review: date | None = None


@dataclass(eq=False)
class ModelDraft(RowOutcome):
    """One row. For a registered model, the mappings hold only what changes."""

    # By field.
    cells: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    key: str = ""
    model: PredictiveModel | None = None
    # Whether the model was read from this very row before, so that whatever was edited since stays.
    is_repeat: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    custom: dict[str, str] = field(default_factory=dict)
    version: dict[str, Any] = field(default_factory=dict)
    # Stage, tier, approvals and reviews, by column.
    status: dict[str, Any] = field(default_factory=dict)
    upstream: list["ModelDraft | PredictiveModel"] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    # The file's own words, wherever Tenure records something else.
    wording: list[str] = field(default_factory=list)

    @property
    def is_new(self) -> bool:
        return self.action == "add"


@dataclass
class ImportPlan(ImportPreview[ModelDraft]):
    noun = "model"

    # The end of the ledger when planning began.
    sequence: int = 0
    new_fields: list[CustomField] = field(default_factory=list)
    new_teams: list[Team] = field(default_factory=list)
