"""What an administrator does about how others sign in."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from tenure_core import services
from tenure_core.access import visible_or_404
from tenure_core.accounts import oidc, passwords, second_factor
from tenure_core.accounts.forms import SignInPolicyForm
from tenure_core.models import User
from tenure_core.pages import ButtonPage, Crumb, Page, SettingsPage


def hand_over_link(page: Page, person: User, by_mail: bool = True) -> HttpResponse:
    issued = passwords.issue_link(page.user, person, by_mail)
    if issued.link is None:
        messages.success(page.request, f"A link to choose a password is on its way to {person.email}.")
        return redirect("admin:tenure_core_user_change", person.pk)
    context = page.shell() | {"title": f"A link for {person}", "person": person, "issued": issued}
    return render(page.request, "tenure_core/accounts/password_link.html", context)


class PersonButton(ButtonPage):
    record_type = User
    for_administrators = True

    def load(self, **kwargs: Any) -> None:
        self.person = visible_or_404(User.objects.all(), self.user, pk=kwargs["pk"])

    def crumbs(self) -> list[Crumb]:
        return [
            ("People", reverse("admin:tenure_core_user_changelist")),
            (self.person.name, reverse("admin:tenure_core_user_change", args=[self.person.pk])),
        ]


class MailPasswordLink(PersonButton):
    done = ""
    by_mail = True

    def submit(self, form: Any) -> HttpResponse:
        return hand_over_link(self, self.person, self.by_mail)


class ShowPasswordLink(MailPasswordLink):
    by_mail = False


class ResetSecondFactor(PersonButton):
    done = "The second factor is removed, and the person is signed out everywhere."

    def submit(self, form: Any) -> None:
        second_factor.reset(self.user, self.person)


class SignInSettings(SettingsPage):
    template_name = "tenure_core/accounts/sign_in_policy.html"
    title = "Signing in"
    form_class = SignInPolicyForm
    change_service = services.change_sign_in_policy

    def context(self) -> dict[str, Any]:
        provider = {name: settings.TENURE_OIDC[name] for name in ("issuer", "client_id", "groups_claim")}
        with_password = User.objects.filter(is_active=True, single_sign_on=False)
        return provider | {
            "return_address": oidc.return_address(),
            "lacking": with_password.filter(totp_seed="").count(),
        }
