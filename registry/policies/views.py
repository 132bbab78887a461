from typing import Any

from django.http import Http404
from django.urls import reverse

from registry.lifecycle.gates import gates
from registry.models import Tier, TierPolicy
from tenure_core.access import can, require
from tenure_core.admin.people import AdministrationPage
from tenure_core.forms import RecordForm
from tenure_core.pages import Crumb, FormPage, Page

from . import services
from .forms import CustomFieldForm, PolicyForm


class Policies(Page):
    """Everyone may read the rules that they are held to."""

    template_name = "registry/policies.html"
    title = "Tier policies"

    def context(self) -> dict[str, Any]:
        known = gates()
        rows = [
            (
                policy,
                [gate.title for key, gate in known.items() if key in policy.required_evidence or not gate.optional],
            )
            for policy in map(TierPolicy.of, Tier.values)
        ]
        return {"policies": rows, "administers": can(self.user, "administer")}


class EditPolicy(FormPage):
    form_class = PolicyForm
    intro = "It applies to every model in the tier at once. Versions that are already live stay live."

    def load(self, **kwargs: Any) -> None:
        require(self.user, "administer")
        if kwargs["tier"] not in Tier.values:
            raise Http404
        self.policy = TierPolicy.of(kwargs["tier"])
        self.title = str(self.policy)

    def crumbs(self) -> list[Crumb]:
        return [(Policies.title, reverse("registry:policies"))]

    def form_options(self) -> dict[str, Any]:
        return {"record": self.policy}

    def submit(self, form: PolicyForm) -> Any:
        services.change_policy(self.user, self.policy.tier, form.values, form.seen_revision)
        return self.back()


class CustomFieldPage(AdministrationPage):
    form_class = CustomFieldForm
    intro = "Every model’s record gains this field."

    def add(self, form: RecordForm) -> None:
        services.add_custom_field(self.user, form.cleaned_data["name"], form.cleaned_data["kind"], **form.values)
