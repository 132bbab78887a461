from typing import Any

from fmea import rating
from fmea.pages import TAB
from registry.pages import VersionPage
from tenure_core.importing.pages import ChooseSheet, PreviewSheet
from tenure_core.importing.preview import ImportPreview

from .forms import WorksheetImportForm
from .services import worksheet_importer


class WorksheetImport(VersionPage):
    tab = TAB

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.importer = worksheet_importer(self.user, self.version)


class ChooseWorksheet(WorksheetImport, ChooseSheet):
    title = "Import an FMEA or hazard log"
    intro = (
        "Choose the one that you keep today. Only a column of failure modes or hazards is needed. Next you will "
        "see how Tenure reads it, and can correct that. The rows go on the draft worksheet, and none is removed."
    )


class PreviewWorksheet(WorksheetImport, PreviewSheet):
    form_class = WorksheetImportForm

    def plan(self, form: Any) -> ImportPreview[Any]:
        plan = super().plan(form)
        if plan.columns.fields.keys().isdisjoint(rating.METHODS[rating.SOD].fields):
            del form.fields["ratings_as_written"]
        if "detection" in plan.columns.fields and not form.options.get("five_by_five"):
            del form.fields["five_by_five"]
        return plan
