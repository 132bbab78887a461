from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from tenure_core import services
from tenure_core.access import visible_or_404
from tenure_core.accounts.forms import GrantForm, GroupRuleForm, PersonForm, TeamForm
from tenure_core.accounts.leaving import left_behind
from tenure_core.accounts.views.administration import hand_over_link
from tenure_core.forms import RecordForm
from tenure_core.models import Grant, GroupRule, Team, User
from tenure_core.notices import gets_mail
from tenure_core.pages import Crumb, FormPage
from tenure_core.roles import Role

from .base import GovernedAdmin


class AdministrationPage(FormPage):
    form_class: type[RecordForm]
    for_administrators = True
    add_service: ClassVar[Callable[..., Any]]

    def load(self, **kwargs: Any) -> None:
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
        return {"record": self.record, "initial": {} if self.record else self.suggested()}

    def suggested(self) -> dict[str, str]:
        """What the link that led here has chosen."""
        return {name: self.request.GET[name] for name in ("role", "user") if name in self.request.GET}

    def submit(self, form: Any) -> Any:
        if self.record:
            services.administer(self.user, self.record, form.values, form.seen_revision)
            person = self.record.user if isinstance(self.record, Grant) else self.record
            if isinstance(person, User) and left_behind(person):
                return reverse("admin:tenure_core_user_change", args=[person.pk])
        else:
            type(self).add_service(self.user, form.values)
        return self.back()


class PersonPage(AdministrationPage):
    form_class = PersonForm
    template_name = "tenure_core/accounts/person.html"

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        if self.record is None:
            whom = "regulator" if self.suggested().get("role") == Role.REGULATOR else "person"
            self.title = f"Invite a {whom}"
            self.button = "Invite"
            self.done = ""
            self.intro = "They choose their own password, by a link. If Tenure cannot mail it, it shows it to you."

    def context(self) -> dict[str, Any]:
        if not isinstance(person := self.record, User):
            return {}
        return {
            "person": person,
            "duties": left_behind(person),
            "gets_mail": gets_mail(person),
            "grants": person.grants.filter(is_active=True).select_related("team", "rule"),
            "tokens": self.paged(person.tokens.all(), 10),
        }

    def submit(self, form: PersonForm) -> Any:
        if self.record:
            return super().submit(form)
        person = services.add_person(self.user, form.values, role=form.cleaned_data["role"], **form.terms)
        return self.back() if person.single_sign_on else hand_over_link(self, person)


class TeamPage(AdministrationPage):
    form_class = TeamForm
    intro = "A model belongs to one team, and only people with a role in that team can see it."
    add_service = services.add_team


class GrantPage(AdministrationPage):
    form_class = GrantForm
    add_service = services.grant_role

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        if isinstance(self.record, Grant) and self.record.rule:
            self.intro = (
                f"This role comes from the group {self.record.rule.group}, and changes only with the group or its rule."
            )


class GroupRulePage(AdministrationPage):
    form_class = GroupRuleForm
    intro = (
        "Members gain the role when they next sign in. If you change the rule, those who had the role lose it at once."
    )
    add_service = services.add_group_rule


@admin.register(User)
class PersonAdmin(GovernedAdmin):
    add_page = change_page = PersonPage
    list_display = ["name", "username", "email", "roles", "signs_in_with", "is_active"]
    list_filter = ["is_active", "single_sign_on"]
    search_fields = ["name", "username", "email"]
    export_columns = {name: name for name in ("name", "username", "email", "signs_in_with", "last_login", "is_active")}

    def buttons(self, request: HttpRequest) -> list[tuple[str, str]]:
        return [("Invite a person", "add/"), ("Invite a regulator", f"add/?role={Role.REGULATOR}")]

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
    list_display = ["user", "role", "where", "from_group", "is_active"]
    list_filter = ["role", "team", "is_active"]
    list_select_related = ["user", "team", "rule"]
    search_fields = ["user__name", "user__username"]
    export_columns = {
        **{"user": "user.username", "name": "user", "role": "role", "where": "extent"},
        **{"from_group": "rule.group", "is_active": "is_active"},
    }

    @admin.display(ordering="team__name")
    def where(self, grant: Grant) -> str:
        return grant.extent if grant.team or grant.expires_on else "Every team"

    def from_group(self, grant: Grant) -> str | None:
        return grant.rule.group if grant.rule else None


@admin.register(GroupRule)
class GroupRuleAdmin(GovernedAdmin):
    add_page = change_page = GroupRulePage
    list_display = ["group", "role", "where", "is_active"]
    list_select_related = ["team"]
    search_fields = ["group"]
    export_columns = {name: name for name in GroupRule.editable_fields}
    empty_title = "No group rules"
    empty_text = "Say which role, in which team, each group of your single sign-on provider gives its members."

    @admin.display(ordering="team__name")
    def where(self, rule: GroupRule) -> str:
        return str(rule.team or "Every team")
