from typing import Any

from django.urls import reverse

from fmea import rating
from fmea.pages import TAB
from registry.pages import VersionPage
from tenure_core.importing.pages import ChooseSheet, ImportPage, PreviewSheet

from .fields import USUAL_HEADERS
from .forms import WorksheetImportForm
from .plan import WorksheetPlan, plan_import
from .services import import_worksheet, summary_of


class WorksheetImport(VersionPage, ImportPage):
    tab = TAB
    action = "assess"
    usual_headers = USUAL_HEADERS


class ChooseWorksheet(WorksheetImport, ChooseSheet):
    title = "Import an FMEA or hazard log"
    intro = (
        "Choose the one that you keep today. Only a column of failure modes or hazards is needed. Next you will "
        "see how Tenure reads it, and can correct that. The rows go on the draft worksheet, and none is removed."
    )

    def preview_address(self, ticket: str) -> str:
        return reverse("fmea:import-preview", args=[self.model.key, self.version.number, ticket])


class PreviewWorksheet(WorksheetImport, PreviewSheet):
    form_class = WorksheetImportForm

    def plan(self, form: Any) -> WorksheetPlan:
        plan = plan_import(self.version, self.sheet, form.choices, **form.options)
        if plan.columns.fields.keys().isdisjoint(rating.METHODS[rating.SOD].fields):
            del form.fields["ratings_as_written"]
        if "detection" in plan.columns.fields and not form.options.get("five_by_five"):
            del form.fields["five_by_five"]
        return plan

    def carry_out(self, preview: WorksheetPlan) -> str:
        import_worksheet(self.user, self.version, preview)
        return summary_of(preview)
