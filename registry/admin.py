from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from tenure_core.access import teams_where
from tenure_core.admin.base import GovernedAdmin, VisibleChoices
from tenure_core.pages import signed_in
from tenure_core.templatetags.tenure import badge

from .listing import STOPPED, with_standing
from .models import CustomField, Finding, Health, Impact, PredictiveModel
from .views.findings import RecordEvent
from .views.inventory import Register, ways_to_register
from .views.policies import CustomFieldPage


class HealthFilter(admin.SimpleListFilter):
    title = parameter_name = "health"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Health.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(health=self.value()) if self.value() else queryset


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return [("open", "Open"), ("closed", "Closed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(closed_at__isnull=self.value() == "open") if self.value() else queryset


@admin.register(PredictiveModel)
class InventoryAdmin(GovernedAdmin):
    add_page = Register
    list_display = ["name", "stage", "health", "open_findings", "tier", "owner", "team", "next_review_on"]
    list_filter = ["leading_version__stage", HealthFilter, "tier", ("team", VisibleChoices), ("owner", VisibleChoices)]
    search_fields = ["name", "key", "purpose", "owner__name"]
    empty_title = "No models yet"
    empty_text = "Start with a data file that holds a model’s predictions, and Tenure sets up its monitoring too."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return with_standing(super().get_queryset(request))

    def buttons(self, request: HttpRequest) -> list[tuple[str, str]]:
        return ways_to_register(signed_in(request))

    @admin.display(ordering="leading_version__stage")
    def stage(self, model: PredictiveModel) -> str:
        return badge(model.leading.stage, model.leading.get_stage_display())

    @admin.display(ordering="health_rank")
    def health(self, model: Any) -> str:
        return badge(STOPPED) if model.health == STOPPED else badge(model.health, str(Health(model.health).label))

    @admin.display(description="Open findings", ordering="open_findings")
    def open_findings(self, model: Any) -> int:
        return model.open_findings


@admin.register(Finding)
class FindingAdmin(GovernedAdmin):
    list_display = ["title", "on", "status", "how_severe", "owner", "due_on"]
    list_filter = [StatusFilter, "severity", ("owner", VisibleChoices)]
    list_select_related = ["version__model", "owner"]
    search_fields = ["title", "description", "version__model__name"]
    empty_title = "No findings"
    empty_text = "A failed check opens one by itself. To raise your own, open a model and go to its Findings tab."

    @admin.display(description="Model", ordering="version__model__name")
    def on(self, finding: Finding) -> str:
        return str(finding.version)

    @admin.display(ordering="closed_at")
    def status(self, finding: Finding) -> str:
        return badge(finding.status)

    @admin.display(description="Severity", ordering="severity")
    def how_severe(self, finding: Finding) -> str:
        return finding.get_severity_display()


@admin.register(Impact)
class EventAdmin(GovernedAdmin):
    add_page = RecordEvent
    list_display = ["event", "model", "takes_effect", "review_by", "reviewed_on"]
    list_filter = ["event__kind", ("reviewed_on", admin.EmptyFieldListFilter)]
    list_select_related = ["event", "model"]
    search_fields = ["event__title", "event__description", "model__name"]
    empty_title = "No outside events"
    empty_text = "Record a new law, a new variant or a vendor’s release once, against all the models that it touches."

    def buttons(self, request: HttpRequest) -> list[tuple[str, str]]:
        return [("Record an event", "add/")] if teams_where(signed_in(request), "comment").exists() else []

    @admin.display(ordering="event__happened_on")
    def takes_effect(self, impact: Impact) -> date:
        return impact.event.happened_on

    @admin.display(ordering="event__review_by")
    def review_by(self, impact: Impact) -> date:
        return impact.event.review_by


@admin.register(CustomField)
class CustomFieldAdmin(GovernedAdmin):
    add_page = change_page = CustomFieldPage
    list_display = ["name", "kind", "is_active"]
    search_fields = ["name"]
    empty_title = "No custom fields"
    empty_text = "Add whatever your organisation records of a model beyond Tenure’s own fields."
