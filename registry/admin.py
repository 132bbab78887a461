from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from tenure_core.access import teams_where
from tenure_core.admin.base import GovernedAdmin
from tenure_core.admin.filters import VisibleChoices
from tenure_core.dates import show_day
from tenure_core.exports import Export
from tenure_core.pages import signed_in
from tenure_core.roles import Action
from tenure_core.templatetags.tenure import badge

from . import filters
from .dependencies.graph import downstream_of_trouble
from .exports import export_findings, export_models
from .findings.views import RecordEvent
from .inventory.queries import OWNER_HAS_LEFT, SEARCHED, STOPPED, search, with_status, with_trouble_upstream
from .inventory.views import Register, ways_to_register
from .models import CustomField, Finding, Health, Impact, PredictiveModel
from .policies.views import CustomFieldPage


def _marked(value: str, warning: str, status: str = "warn") -> str:
    return format_html('<span class="t-marked">{}{}</span>', value, warning and badge(status, warning))


def _may_somewhere(request: HttpRequest, action: Action) -> bool:
    """The admin asks several times for each page."""
    known = vars(request).setdefault("may_somewhere", {})
    if action not in known:
        known[action] = teams_where(signed_in(request), action).exists()
    return known[action]


def _with_the_ticked(page: str, request: HttpRequest, ticked: QuerySet[Any]) -> HttpResponse:
    query = request.GET.copy()
    if request.POST.get("select_across") != "1":
        query["id__in"] = ",".join(str(pk) for pk in ticked.values_list("pk", flat=True))
    return redirect(f"{reverse(page)}?{query.urlencode()}")


@admin.register(PredictiveModel)
class InventoryAdmin(GovernedAdmin):
    add_page = Register
    list_display = ["name", "stage", "health", "open_findings", "risk_tier", "owned_by", "team", "next_review"]
    list_filter = [
        *(filters.AttentionFilter, "leading_version__stage", filters.HealthFilter, filters.TierFilter),
        *(("team", VisibleChoices), ("owner", VisibleChoices), filters.TagFilter, "origin", filters.VoidFilter),
    ]
    search_fields = SEARCHED
    actions = ["rate", "reassign"]
    empty_title = "No models yet"
    empty_text = "Import the spreadsheet that you keep today, or start with a data file of one model’s predictions."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        # The list and several of its filters each ask for the queryset.
        kept = vars(request)
        if "troubled_models" not in kept:
            kept["troubled_models"] = downstream_of_trouble()
        models = with_status(super().get_queryset(request)).annotate(owner_has_left=OWNER_HAS_LEFT)
        return with_trouble_upstream(models, kept["troubled_models"])

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        return search(queryset, search_term), False

    def export(self, request: HttpRequest, records: QuerySet[Any]) -> Export:
        return export_models(signed_in(request), records)

    def links(self, request: HttpRequest) -> list[tuple[str, str]]:
        reassign = ("Reassign all listed", f"{reverse('registry:reassign')}?{request.GET.urlencode()}")
        earlier = ("View an earlier day", reverse("registry:as-of"))
        return [earlier, reassign] if self.has_reassign_permission(request) else [earlier]

    def has_reassign_permission(self, request: HttpRequest) -> bool:
        return _may_somewhere(request, "edit")

    @admin.action(description="Reassign", permissions=["reassign"])
    def reassign(self, request: HttpRequest, ticked: QuerySet[Any]) -> HttpResponse:
        return _with_the_ticked("registry:reassign", request, ticked)

    def has_rate_permission(self, request: HttpRequest) -> bool:
        return _may_somewhere(request, "comment")

    @admin.action(description="Rate the risk", permissions=["rate"])
    def rate(self, request: HttpRequest, ticked: QuerySet[Any]) -> HttpResponse:
        return _with_the_ticked("registry:rate-models", request, ticked)

    def buttons(self, request: HttpRequest) -> list[tuple[str, str]]:
        return ways_to_register(signed_in(request))

    @admin.display(ordering="leading_version__stage")
    def stage(self, model: PredictiveModel) -> str:
        version = model.leading
        stage = badge("void") if model.voided_at else badge(version.stage, version.get_stage_display())
        return _marked(stage, "No approval" if version.lacks_approval else "", "fail")

    @admin.display(ordering="health_rank")
    def health(self, model: Any) -> str:
        health = badge(STOPPED) if model.health == STOPPED else badge(model.health, str(Health(model.health).label))
        return _marked(health, "Trouble upstream" if model.trouble_upstream else "")

    @admin.display(ordering="tier_rank")
    def risk_tier(self, model: PredictiveModel) -> str:
        return _marked(model.get_tier_display() or "Not rated", "")

    @admin.display(description="Owner", ordering="owner")
    def owned_by(self, model: Any) -> str:
        return _marked(str(model.owner), "Has left" if model.owner_has_left else "")

    @admin.display(ordering="next_review_on")
    def next_review(self, model: PredictiveModel) -> str | None:
        day = model.next_review_on
        return _marked(show_day(day), "Overdue" if model.review_is_overdue else "", "overdue") if day else None

    @admin.display(description="Open findings", ordering="open_findings")
    def open_findings(self, model: Any) -> int:
        return model.open_findings


@admin.register(Finding)
class FindingAdmin(GovernedAdmin):
    list_display = ["title", "on", "status", "how_severe", "owner", "due_on"]
    list_filter = [filters.StatusFilter, filters.IncidentFilter, "severity", ("owner", VisibleChoices)]
    list_select_related = ["version__model", "owner"]
    search_fields = ["title", "description", "version__model__name"]
    empty_title = "No findings"
    empty_text = "A failed check opens one by itself. To raise your own, open a model and go to its Findings tab."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(version__model__voided_at=None)

    def export(self, request: HttpRequest, records: QuerySet[Any]) -> Export:
        return export_findings(records)

    @admin.display(description="Model", ordering="version__model__name")
    def on(self, finding: Finding) -> str:
        return str(finding.version)

    @admin.display(ordering="closed_at")
    def status(self, finding: Finding) -> str:
        return _marked(render_to_string("registry/finding_status.html", {"finding": finding}), "")

    @admin.display(description="Severity", ordering="severity")
    def how_severe(self, finding: Finding) -> str:
        return badge(finding.severity)


@admin.register(Impact)
class EventAdmin(GovernedAdmin):
    add_page = RecordEvent
    list_display = ["event", "model", "takes_effect", "review_by", "reviewed_on"]
    list_filter = ["event__kind", ("reviewed_on", admin.EmptyFieldListFilter)]
    list_select_related = ["event", "model"]
    search_fields = ["event__title", "event__description", "model__name"]
    export_columns = {
        **{name: f"event.{name}" for name in ("title", "kind", "description", "source", "happened_on", "review_by")},
        **{"model": "model.key", "model_name": "model.name", "reviewed_on": "reviewed_on"},
    }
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
    export_columns = {name: name for name in ("name", "kind", *CustomField.editable_fields)}
    empty_title = "No custom fields"
    empty_text = "Add whatever your organisation records of a model beyond Tenure’s own fields."
