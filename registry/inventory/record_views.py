"""The Inventory tab: a model's record, tier, dependencies and listed users."""

from typing import Any, ClassVar

from django.contrib import messages

from registry import facts
from registry.dependencies import services as relations
from registry.dependencies.graph import HIDDEN, graph_of
from registry.dependencies.layout import BOX_HEIGHT, BOX_WIDTH, draw
from registry.models import CustomField, Dependency, ListedUser
from registry.pages import VersionButton, VersionFormPage, VersionPage
from registry.policies import questionnaire
from registry.policies import services as policies
from tenure_core.access import can
from tenure_core.models import Governed, Signature

from .forms import DependencyForm, ListedUserForm, ModelTierForm

TAB = "registry:record"


class RecordTab(VersionPage):
    template_name = "registry/record.html"
    title = "Inventory record"
    tab = TAB

    def context(self) -> dict[str, Any]:
        graph = graph_of(self.model, self.user)
        dependencies = self.model.dependencies.filter(removed=False).select_related("upstream")
        return {
            "model_facts": facts.standard_facts(self.model),
            "custom_facts": list(self.model.custom.items()),
            "has_custom_fields": CustomField.objects.filter(is_active=True).exists(),
            "tier_facts": facts.tier_facts(self.model),
            "version_facts": facts.version_facts(self.version),
            "is_signed_for": Signature.objects.filter(subject_id=self.model.pk).exists(),
            "drawing": draw(graph) if graph.edges else None,
            "box": {"width": BOX_WIDTH, "height": BOX_HEIGHT},
            "dependencies": [(each, self._name(each)) for each in dependencies],
            "listed_users": self.model.listed_users.filter(removed=False),
        }

    def _name(self, dependency: Dependency) -> str:
        upstream = dependency.upstream
        return dependency.source or (str(upstream) if can(self.user, "view", upstream) else HIDDEN)


class RateModel(VersionFormPage):
    template_name = "registry/tier.html"
    title = "Rate the model’s risk"
    intro = (
        f"The tier decides how often the model is reviewed, and what it needs before going live. {questionnaire.RULE}"
    )
    tab = TAB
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
        policies.rate_model(self.user, self.model, **form.rating)
        messages.success(self.request, f"The model’s risk is rated {self.model.tier}.")
        return self.back()


class AddDependency(VersionFormPage):
    title = "Add a dependency"
    intro = "Name one model or one data source that this model relies on. Trouble there will show here."
    tab = TAB
    action = "edit"
    needs_in_use = "model"
    form_class = DependencyForm

    def form_options(self) -> dict[str, Any]:
        return {"version": self.version}

    def submit(self, form: DependencyForm) -> Any:
        relations.add_dependency(self.user, self.model, form.values)
        return f"{self.back()}#dependencies"


class ListUser(VersionFormPage):
    title = "List a user"
    intro = "They are mailed about outside events, restrictions, suspension and retirement. They need no account."
    tab = TAB
    action = "edit"
    needs_in_use = "model"
    form_class = ListedUserForm

    def submit(self, form: ListedUserForm) -> Any:
        relations.list_user(self.user, self.model, form.values)
        return self.back()


class RemoveDependency(VersionButton):
    tab = TAB
    action = "edit"
    record_type: ClassVar[type[Governed]] = Dependency
    done = "Removed."

    def submit(self, form: Any) -> Any:
        relations.remove(self.user, self.record)
        return self.back()


class RemoveListedUser(RemoveDependency):
    record_type = ListedUser
