from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from tenure_core import services
from tenure_core.access import require, visible_or_404
from tenure_core.forms import GrantForm, PersonForm, RecordForm, TeamForm
from tenure_core.models import Grant, Team, User
from tenure_core.pages import Crumb, FormPage

from .base import GovernedAdmin


class AdministrationPage(FormPage):
    form_class: type[RecordForm]

    def load(self, **kwargs: Any) -> None:
        require(self.user, "administer")
        self.model = self.form_class.model
        self.record = visible_or_404(self.model.objects.all(), self.user, **kwargs) if kwargs else None
        self.title = str(self.record or f"Add a {self.model._meta.verbose_name}")

    def crumbs(self) -> list[Crumb]:
        options = self.model._meta
        return [
            (
                str(options.verbose_name_plural).capitalize(),
                reverse(f"admin:{options.app_label}_{options.model_name}_changelist"),
            )
        ]

    def form_options(self) -> dict[str, Any]:
        return {"record": self.record}

    def submit(self, form: RecordForm) -> str:
        if self.record:
            services.administer(self.user, self.record, form.values, form.seen_revision)
        else:
            self.add(form)
        return self.back()

    def add(self, form: RecordForm) -> None:
        raise NotImplementedError


class PersonPage(AdministrationPage):
    form_class = PersonForm

    def add(self, form: RecordForm) -> None:
        given = form.cleaned_data
        team = None if given["role"] == "administrator" else given["team"]
        services.add_person(self.user, form.values, given["password"], given["role"], team)

    @transaction.atomic
    def submit(self, form: RecordForm) -> str:
        if isinstance(self.record, User) and form.cleaned_data["password"]:
            services.set_password(self.user, self.record, form.cleaned_data["password"])
        return super().submit(form)


class TeamPage(AdministrationPage):
    form_class = TeamForm
    intro = "A model belongs to one team, and only people with a role in that team can see it."

    def add(self, form: RecordForm) -> None:
        services.add_team(self.user, form.values)


class GrantPage(AdministrationPage):
    form_class = GrantForm
    intro = (
        "Owners register models and send data. Validators sign audits. Approvers sign worksheets, releases and "
        "decisions. Viewers read, and sign agreements that name them. "
        "Administrators manage people, and can edit but not sign."
    )

    def add(self, form: RecordForm) -> None:
        services.grant_role(self.user, form.values)


@admin.register(User)
class PersonAdmin(GovernedAdmin):
    add_page = change_page = PersonPage
    list_display = ["name", "username", "email", "roles", "is_active"]
    list_filter = ["is_active"]
    search_fields = ["name", "username", "email"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("grants")

    def roles(self, person: User) -> str:
        return ", ".join(sorted({grant.get_role_display() for grant in person.grants.all() if grant.is_active}))


@admin.register(Team)
class TeamAdmin(GovernedAdmin):
    add_page = change_page = TeamPage
    list_display = ["name", "description"]
    search_fields = ["name"]


@admin.register(Grant)
class GrantAdmin(GovernedAdmin):
    add_page = change_page = GrantPage
    list_display = ["user", "role", "where", "is_active"]
    list_filter = ["role", "team", "is_active"]
    list_select_related = ["user", "team"]
    search_fields = ["user__name", "user__username"]
    export_columns = {"user": "user.username", "name": "user", "role": "role", "team": "team", "is_active": "is_active"}

    @admin.display(description="Team", ordering="team__name")
    def where(self, grant: Grant) -> str:
        return str(grant.team or "Every team")
