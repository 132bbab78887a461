"""Pages about the inventory as a whole: importing it, changing many models, and how it stood on an earlier day."""

from collections import Counter
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from registry.importing.drafts import Options, Plan
from registry.importing.fields import USUAL_HEADERS
from registry.importing.plan import plan_import, require_importer
from registry.importing.services import import_models, summary_of
from registry.inventory.as_of import PastInventory
from registry.inventory.queries import models_address
from registry.models import PredictiveModel, Stage
from registry.policies import questionnaire
from registry.policies.services import rate_models
from tenure.formats import counted
from tenure_core import clock
from tenure_core.access import teams_where
from tenure_core.dates import show_day
from tenure_core.importing.pages import ChooseSheet, ImportPage, PreviewSheet
from tenure_core.pages import Crumb, FormPage, Page

from .forms import AsOfForm, ImportForm, RateModelsForm, ReassignForm
from .services import reassign_models

MODELS_SHOWN = 12


class InventoryPage(Page):
    def crumbs(self) -> list[Crumb]:
        return [("Models", models_address())]


class InventoryImport(InventoryPage, ImportPage):
    usual_headers = USUAL_HEADERS

    def load(self, **kwargs: Any) -> None:
        require_importer(self.user)


class ChooseInventory(InventoryImport, ChooseSheet):
    title = "Import an inventory"
    intro = (
        "Choose the spreadsheet that you keep today, with one row for each model. Only a column of names is needed. "
        "Next you will see how Tenure reads it, and can correct that before anything is saved."
    )

    def preview_address(self, ticket: str) -> str:
        return reverse("registry:import-preview", args=[ticket])


class PreviewInventory(InventoryImport, PreviewSheet):
    form_class = ImportForm

    def form_options(self) -> dict[str, Any]:
        return super().form_options() | {"user": self.user}

    def plan(self, form: ImportForm) -> Plan:
        return plan_import(self.user, self.sheet, form.choices, Options(**form.options))

    def carry_out(self, preview: Plan) -> str:
        import_models(self.user, preview)
        return summary_of(preview)


class ChosenModelsPage(InventoryPage, FormPage):
    """The address carries the list's search and filters, and the ids of any models that were ticked."""

    template_name = "registry/chosen.html"
    # With a place for the count of models.
    asks: ClassVar[str]
    done = ""

    def form_options(self) -> dict[str, Any]:
        listing: Any = admin.site.get_model_admin(PredictiveModel)
        self.models = listing.as_filtered(self.request).exclude(leading_version__stage=Stage.RETIRED)
        ids = list(self.models.values_list("pk", flat=True))
        self.count, self.title = len(ids), self.asks.format(counted(len(ids), "model"))
        return {"user": self.user, "initial": {"models": ",".join(map(str, ids))}}

    def context(self) -> dict[str, Any]:
        return {"shown": self.models[:MODELS_SHOWN], "more": max(self.count - MODELS_SHOWN, 0)}


class RateModels(ChosenModelsPage):
    template_name = "registry/rate_models.html"
    asks = "Rate the risk of {}"
    intro = (
        f"Each gets the same answers, in place of any that it has. Retired models are left out. {questionnaire.RULE}"
    )
    form_class = RateModelsForm
    button = "Rate them"

    def load(self, **kwargs: Any) -> None:
        if not teams_where(self.user, "comment").exists():
            raise PermissionDenied("Viewers cannot rate models.")

    def context(self) -> dict[str, Any]:
        return super().context() | {"tiers": questionnaire.tiers_by_harm_and_total()}

    def submit(self, form: RateModelsForm) -> str:
        models = form.cleaned_data["models"]
        rate_models(self.user, models, **form.rating)
        messages.success(self.request, f"Rated {counted(len(models), 'model')} as {models[0].tier} risk.")
        return self.back()


class Reassign(ChosenModelsPage):
    asks = "Reassign {}"
    intro = "Retired models are left out."
    form_class = ReassignForm
    button = "Reassign"

    def load(self, **kwargs: Any) -> None:
        if not teams_where(self.user, "edit").exists():
            raise PermissionDenied("Reassigning models needs the role of owner or administrator.")

    def submit(self, form: ReassignForm) -> str:
        models, findings = reassign_models(self.user, **form.cleaned_data)
        moved = f" and {counted(findings, 'open finding')}" * bool(findings)
        messages.success(self.request, f"Reassigned {counted(models, 'model')}{moved}.")
        return self.back()


class AsOf(InventoryPage):
    template_name = "registry/as_of.html"
    title = "The inventory on an earlier day"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = AsOfForm({"day": request.GET.get("day", clock.today())})
        if not form.is_valid():
            return self.render_to_response(self.get_context_data(form=form))
        past = PastInventory(self.user, form.cleaned_data["day"])
        if kind := request.GET.get("export"):
            return past.export().download(f"models-as-of-{past.day}", kind)
        self.title, models = f"The inventory on {show_day(past.day)}", past.models()
        stages = Counter(model.leading.stage for model in models)
        tiles = [("Models", len(models)), *((label, stages[stage]) for stage, label in Stage.choices if stages[stage])]
        context = self.get_context_data(form=form, day=past.day, tiles=tiles, models=self.paged(models, 50))
        return self.render_to_response(context)
