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
        out_of_ten = plan.columns.fields.keys() & rating.METHODS[rating.SOD].fields
        if not out_of_ten:
            del form.fields["ratings_as_written"]
        # Once it is ticked, the columns are those of a hazard log. It stays while it may be what is wrong.
        is_in_doubt = form.options.get("five_by_five") and plan.problems
        if not (is_in_doubt or (out_of_ten and "detection" not in out_of_ten)):
            del form.fields["five_by_five"]
        return plan
