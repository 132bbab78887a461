from typing import Any

from django.contrib import messages
from django.http import Http404

from registry.lifecycle.gates import gates
from registry.models import Tier, TierPolicy
from registry.pages import VersionFormPage
from tenure_core.access import can
from tenure_core.admin.people import AdministrationPage
from tenure_core.forms import RecordForm
from tenure_core.pages import FormPage, Page

from . import questionnaire, services
from .forms import CustomFieldForm, ModelTierForm, PolicyForm


class PoliciesPage(Page):
    """Everyone may read the rules that they are held to."""

    template_name = "registry/policies.html"
    title = "Tier policies"

    def context(self) -> dict[str, Any]:
        rows = []
        for policy in map(TierPolicy.of, Tier.values):
            needed = [gate for gate in gates().values() if gate.key in policy.required_evidence or not gate.optional]
            rows.append((policy, [gate.title for gate in needed]))
        return {"policies": rows, "administers": can(self.user, "administer")}


class EditPolicy(FormPage):
    form_class = PolicyForm
    intro = "It applies to every model in the tier at once. Versions that are already live stay live."
    parent = (PoliciesPage.title, "registry:policies")
    for_administrators = True

    def load(self, **kwargs: Any) -> None:
        if kwargs["tier"] not in Tier.values:
            raise Http404
        self.policy = TierPolicy.of(kwargs["tier"])
        self.title = str(self.policy)

    def form_options(self) -> dict[str, Any]:
        return {"record": self.policy}

    def submit(self, form: PolicyForm) -> Any:
        services.change_policy(self.user, self.policy.tier, form.values, form.seen_revision)


class CustomFieldPage(AdministrationPage):
    form_class = CustomFieldForm
    intro = "Every model’s record gains this field."

    def add(self, form: RecordForm) -> None:
        services.add_custom_field(self.user, form.cleaned_data["name"], form.cleaned_data["kind"], **form.values)


class RateModel(VersionFormPage):
    template_name = "registry/tier.html"
    title = "Rate the model’s risk"
    intro = (
        f"The tier decides how often the model is reviewed, and what it needs before going live. {questionnaire.RULE}"
    )
    tab = "registry:record"
    action = "comment"
    needs_in_use = "model"
    form_class = ModelTierForm
    done = ""

    def form_options(self) -> dict[str, Any]:
        model = self.model
        overridden = {"override": model.tier, "reason": model.tier_reason} if model.tier_reason else {}
        rating = model.tier_answers | overridden if model.tier_answers else {}
        return {"initial": rating | {"revision": model.revision}}

    def context(self) -> dict[str, Any]:
        return {"tiers": questionnaire.tiers_by_harm_and_total()}

    def submit(self, form: ModelTierForm) -> Any:
        services.rate_model(self.user, self.model, **form.rating)
        messages.success(self.request, f"The model’s risk is rated {self.model.tier}.")
