from typing import Any, ClassVar

from registry.pages import VersionPage
from tenure_core.access import people_who_can
from tenure_core.models import Governed

from . import rating
from .models import FailureMode, Worksheet
from .status.worksheets import worksheet_status

TAB = "fmea:tab"
PARTS = {
    "worksheet": "Worksheet",
    "actions": "Actions and charts",
    "plan": "Control plan",
    "drills": "Drills",
    "revisions": "Revisions",
}


class FmeaPage(VersionPage):
    """About a worksheet, one of its rows, or one of its controls."""

    title = "FMEA"
    tab = TAB
    record_type: ClassVar[type[Governed] | None] = Worksheet
    # The part of the worksheet's pages that it belongs to, and goes back to.
    part = "worksheet"

    @property
    def worksheet(self) -> Worksheet:
        row = getattr(self.record, "failure_mode", None)
        return getattr(row, "worksheet", None) or getattr(self.record, "worksheet", self.record)

    @property
    def editable(self) -> bool:
        return "assess" in self.may and not self.worksheet.frozen and not self.version.is_retired

    def back(self) -> str:
        return self.worksheet.url(self.part)

    def frame(self) -> dict[str, Any]:
        worksheet = self.worksheet
        newest = Worksheet.newest(self.version)
        labels = PARTS | ({"worksheet": "Hazards"} if worksheet.method == rating.HAZARD else {})
        awaits_others = not worksheet.frozen and "approve" not in self.may
        return {
            "title": worksheet.rated_by.title,
            "method": worksheet.rated_by,
            "approvers": people_who_can("approve", self.model.team_id) if awaits_others else (),
            "worksheet": worksheet,
            "newest": newest,
            "editable": self.editable,
            "parts": [(label, worksheet.url(name), name == self.part) for name, label in labels.items()],
        }


class WorksheetPage(FmeaPage):
    def context(self) -> dict[str, Any]:
        self.sheet = worksheet_status(self.worksheet)
        return self.frame() | {"sheet": self.sheet}


class RowPage(FmeaPage):
    record_type = FailureMode

    def back(self) -> str:
        return self.record.get_absolute_url()
