from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from fmea import library, rating
from fmea.exporting.files import download
from fmea.models import Worksheet
from fmea.pages import TAB, FmeaPage, WorksheetPage
from fmea.queries import version_served_by, worksheet_for
from fmea.rows.services import add_from_library
from fmea.status.worksheets import worksheet_status
from registry.pages import SignPage, VersionButton
from tenure.formats import counted
from tenure_core.access import people_who_can
from tenure_core.pages import FormPage

from . import charts, services
from .comparison import compare
from .forms import ApprovalForm, PickForm, SettingsForm, StartForm
from .grid import grid_data


class ShowWorksheet(WorksheetPage):
    template_name = "fmea/worksheet.html"

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.record = self.record or Worksheet.newest(self.version)
        if self.record is None:
            self.template_name = "fmea/start.html"

    def context(self) -> dict[str, Any]:
        if self.record is None:
            sources = {"source": services.starting_point(self.version), "inherited": worksheet_for(self.version)}
            return sources | {"methods": rating.METHODS}
        context = super().context()
        people = people_who_can("view", self.model.team_id) if self.editable else ()
        return context | {"grid": grid_data(self.worksheet, self.sheet, people, self.editable)}


class ShowActions(WorksheetPage):
    template_name = "fmea/actions.html"
    part = "actions"

    def context(self) -> dict[str, Any]:
        context = super().context()
        own = set(self.worksheet.rows().filter(action_owner=self.user).values_list("pk"))
        assesses = "assess" in self.may
        in_use = version_served_by(self.worksheet)
        return context | {
            "pareto": charts.pareto(self.sheet),
            "matrices": charts.matrices(self.sheet),
            "actions": [(row, in_use and (assesses or (row.id,) in own)) for row in self.sheet.rows if row.action],
            "justified": [row for row in self.sheet.rows if row.justifications or row.acceptance],
        }


class ShowRevisions(FmeaPage):
    template_name = "fmea/revisions.html"
    part = "revisions"

    def context(self) -> dict[str, Any]:
        all_of_model = Worksheet.objects.filter(version__model=self.model).select_related("version", "signature")
        other = all_of_model.filter(pk__lt=self.worksheet.pk).first()
        chosen = self.request.GET.get("with", "")
        if chosen.isdecimal() and len(chosen) < 19:
            other = get_object_or_404(all_of_model, pk=chosen)
        pair = sorted([other, self.worksheet], key=lambda each: each.pk) if other else []
        return self.frame() | {
            "revisions": all_of_model,
            "in_force": worksheet_for(self.version),
            "pair": pair,
            "changes": compare(*pair) if pair else [],
        }


class StartWorksheet(VersionButton):
    tab = TAB
    action = "assess"
    form_class = StartForm
    done = ""

    def submit(self, form: StartForm) -> Any:
        chosen = {name: value for name, value in form.cleaned_data.items() if value}
        services.start_worksheet(self.user, self.version, chosen)


class EditSettings(FmeaPage, FormPage):
    title = "Settings of the worksheet"
    action = "assess"
    form_class = SettingsForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.record}

    def submit(self, form: SettingsForm) -> Any:
        return services.change_worksheet(self.user, self.record, form.values, form.seen_revision)


class PickFromLibrary(FmeaPage, FormPage):
    template_name = "fmea/pick.html"
    title = "Add from the library"
    action = "assess"
    form_class = PickForm
    done = ""

    def form_options(self) -> dict[str, Any]:
        self.offers = library.offered(self.worksheet)
        return {"keys": [offer.entry.key for offer in self.offers]}

    def context(self) -> dict[str, Any]:
        by_topic = sorted(self.offers, key=lambda offer: offer.entry.own is None)
        return {
            "fitting": [each for each in by_topic if each.fits],
            "others": [each for each in by_topic if not each.fits],
        }

    def submit(self, form: PickForm) -> Any:
        rows = add_from_library(self.user, self.worksheet, columns=form.columns, **form.cleaned_data)
        added = counted(len(rows), self.worksheet.rated_by.subject)
        messages.success(self.request, f"Added {added}. Fit the wording, and rate each.")
        return self.worksheet


class ApproveWorksheet(FmeaPage, SignPage):
    action = "approve"
    summary_template = "fmea/summary.html"
    form_class = ApprovalForm

    def form_options(self) -> dict[str, Any]:
        self.title = f"Approve the {self.worksheet.rated_by.noun}"
        self.sheet = worksheet_status(self.worksheet)
        return {"rows": self.sheet.rows}

    def unfinished(self) -> list[str]:
        # Without the acceptances, which the form asks for.
        return list(self.sheet.obstacles)

    def context(self) -> dict[str, Any]:
        return super().context() | {"sheet": self.sheet, "method": self.sheet.rated_by}

    def submit(self, form: ApprovalForm) -> Any:
        password = form.cleaned_data["password"]
        seen = form.cleaned_data["content"]
        return services.approve_worksheet(self.user, self.record, password, seen, form.reasons)


class ExportWorksheet(FmeaPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return download(self.worksheet, request.GET.get("kind", "csv"))
