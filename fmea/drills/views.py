from typing import Any

from django.contrib import messages

from fmea import library
from fmea.pages import FmeaPage, RowPage, WorksheetPage
from fmea.rows.services import change_failure_mode
from tenure.formats import counted
from tenure_core.pages import ButtonPage, FormPage

from . import services
from .forms import FaultForm


class ShowDrills(WorksheetPage):
    template_name = "fmea/drills.html"
    part = "drills"

    def context(self) -> dict[str, Any]:
        context = super().context()
        rows = [row for row in self.sheet.rows if row.fault or row.drill or row.undrilled]
        rows.sort(key=lambda row: row.gap is None)
        return context | {"drilled": rows, "waiting": sum(row.is_drilling for row in rows)}


class RequestDrills(FmeaPage, ButtonPage):
    part = "drills"
    action = "assess"
    done = ""

    def submit(self, form: Any) -> Any:
        drills = services.drill_worksheet(self.user, self.worksheet)
        messages.success(self.request, f"Asked for {counted(len(drills), 'drill')}.")


class EditFault(RowPage, FormPage):
    template_name = "fmea/fault.html"
    title = "The fault to drill"
    action = "assess"
    form_class = FaultForm

    def form_options(self) -> dict[str, Any]:
        self.intro = f"Say what “{self.record}” would do to the data, and how large it must be to matter."
        return {"record": self.record, "schema": library.schema_of(self.version)}

    def submit(self, form: FaultForm) -> Any:
        return change_failure_mode(self.user, self.record, form.values, form.seen_revision)


class RequestDrill(RowPage, ButtonPage):
    action = "assess"
    done = ""

    def submit(self, form: Any) -> Any:
        return services.request_drill(self.user, self.record).failure_mode


class ApplyRemedy(RowPage, ButtonPage):
    action = "assess"
    done = "The change is made, and the row is being drilled again."

    def submit(self, form: Any) -> Any:
        return services.apply_remedy(self.user, self.record).failure_mode
