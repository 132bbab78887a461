from typing import Any, ClassVar

from django.contrib import admin, messages

from registry.models import PredictiveModel, Stage
from registry.pages import InventoryPage
from registry.policies import questionnaire
from tenure.formats import counted
from tenure_core.pages import FormPage

from .forms import RateModelsForm, ReassignForm
from .services import rate_models, reassign_models

MODELS_SHOWN = 12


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
        self.count = len(ids)
        self.title = self.asks.format(counted(len(ids), "model"))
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
    needs = ("comment", "Viewers cannot rate models.")

    def context(self) -> dict[str, Any]:
        return super().context() | {"tiers": questionnaire.tiers_by_harm_and_total()}

    def submit(self, form: RateModelsForm) -> None:
        models = form.cleaned_data["models"]
        rate_models(self.user, models, **form.rating)
        messages.success(self.request, f"Rated {counted(len(models), 'model')} as {models[0].tier} risk.")


class Reassign(ChosenModelsPage):
    asks = "Reassign {}"
    intro = "Retired models are left out."
    form_class = ReassignForm
    button = "Reassign"
    needs = ("edit", "Reassigning models needs the role of owner or administrator.")

    def submit(self, form: ReassignForm) -> None:
        models, findings = reassign_models(self.user, **form.cleaned_data)
        moved = f" and {counted(findings, 'open finding')}" if findings else ""
        messages.success(self.request, f"Reassigned {counted(models, 'model')}{moved}.")
