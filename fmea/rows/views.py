from typing import Any

from django.http import Http404

from fmea import library
from fmea.models import Drill, FailureMode, Justification
from fmea.pages import FmeaPage, RowPage
from fmea.rules import require_own_or_assessor
from fmea.status.occurrence import findings_caused_by
from fmea.status.worksheets import row_status
from registry.pages import SeenContentPage
from tenure_core.pages import FormPage

from . import services
from .forms import ClosureForm, JustificationForm, NewActionForm

EARLIER_DRILLS = 10


class ShowRow(RowPage):
    template_name = "fmea/row.html"

    def context(self) -> dict[str, Any]:
        row = row_status(self.record)
        drills = Drill.objects.filter(version=self.version, failure_mode__key=row.key, state=Drill.State.DONE)
        suggestion = library.suggestion_for(self.record, library.entries(), library.schema_of(self.version))
        is_new = suggestion and suggestion.name not in (each.name for each in row.controls)
        return self.frame() | {
            "row": row,
            "editable": self.editable and not self.record.removed,
            "suggestion": suggestion if is_new else None,
            "findings": findings_caused_by(self.record),
            "earlier": drills.exclude(pk=row.drill.id if row.drill else 0)[:EARLIER_DRILLS],
        }


class Justify(RowPage, SeenContentPage):
    title = "Sign a justification"
    action = "assess"
    form_class = JustificationForm
    button = "Sign"
    done = "The justification is signed."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.about = kwargs["about"]
        if self.about not in Justification.About.values:
            raise Http404
        needed = (each for each in row_status(self.record).justifications if each.about == self.about)
        self.basis = next((each.basis for each in needed), "")
        self.intro = f"“{self.record}” needs no such justification."
        if self.basis:
            ask = "the risk can be borne without an action" if self.about == "priority" else "the team’s rating stands"
            self.intro = f"“{self.record}”: {self.basis}.\nSay why {ask}. Your signature holds while the row stays so."

    def form_options(self) -> dict[str, Any]:
        return {"initial": {"text": getattr(self.record, f"{self.about}_justification")}}

    def shown_digest(self) -> str:
        return self.basis

    def submit(self, form: JustificationForm) -> Any:
        text, password, seen = (form.cleaned_data[name] for name in ("text", "password", "content"))
        return services.justify(self.user, self.record, self.about, text, password, seen).failure_mode


class CloseAction(FmeaPage, FormPage):
    title = "Close the action"
    part = "actions"
    form_class = ClosureForm
    record_type = FailureMode
    button = "Close the action"
    done = "The action is closed, and its reminders have stopped."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        require_own_or_assessor(self.user, self.record.action_owner, self.record)
        self.intro = f"{self.record.action} (against “{self.record}”)"

    def submit(self, form: ClosureForm) -> Any:
        services.close_action(self.user, self.record, form.values)


class StartNewAction(FmeaPage, FormPage):
    title = "Start a new action"
    part = "actions"
    action = "assess"
    form_class = NewActionForm
    record_type = FailureMode
    button = "Start it"
    done = "The new action is open. Give its new ratings in the grid."

    def form_options(self) -> dict[str, Any]:
        self.intro = f"Against “{self.record}”. It takes the place of the closed action, whose new ratings are cleared."
        return {"record": self.record, "initial": {"action_due_on": None}}

    def submit(self, form: NewActionForm) -> Any:
        services.start_new_action(self.user, self.record, form.values, form.seen_revision)
