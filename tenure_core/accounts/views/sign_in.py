"""The pages that come before a session."""

from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import authenticate
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.crypto import constant_time_compare
from django.utils.decorators import method_decorator
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.generic import FormView

from tenure_core import clock, services
from tenure_core.accounts import one_time, passwords, second_factor, throttle, trail
from tenure_core.accounts.forms import CodeForm, FirstAccountForm, ForgottenPasswordForm, LoginForm, RepeatedPassword
from tenure_core.accounts.sessions import sign_in
from tenure_core.models import User
from tenure_core.pages import explanation, show_refusal

AWAITS_CODE = "awaits_code"
SECONDS_TO_ENTER_CODE = 10 * 60


def destination(request: HttpRequest) -> str:
    """Where the visitor was going, if that is within Tenure."""
    wanted = request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else "/"


@method_decorator(never_cache, name="dispatch")
class OutsidePage(FormView):
    template_name = "tenure_core/accounts/outside_form.html"
    title = ""
    button = ""
    can_cancel = True

    def submit(self, **given: Any) -> HttpResponse:
        raise NotImplementedError

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**admin.site.each_context(self.request) | {"title": self.title} | kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            return self.submit(**form.cleaned_data)
        except ValidationError as error:
            show_refusal(form, error)
            response = self.form_invalid(form)
            response.status_code = 429 if isinstance(error, throttle.Throttled) else 200
            return response


class SetUp(OutsidePage):
    form_class = FirstAccountForm
    title = "Create the first account"
    button = "Create the account"
    can_cancel = False

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        expected = services.setup_code()
        if expected is None or not constant_time_compare(kwargs["code"], expected):
            raise Http404
        return super().dispatch(request, *args, **kwargs)

    def submit(self, **given: Any) -> HttpResponse:
        person = {name: given[name] for name in ("username", "name", "email")}
        asked = {name: given[name] for name in ("organisation", "password", "first_team", "own_roles")}
        sign_in(self.request, services.set_up(person=person, alone=given["mode"] == "alone", **asked), "At set-up")
        return redirect("/")


class LogIn(OutsidePage):
    template_name = "admin/login.html"
    form_class = LoginForm
    title = button = "Sign in"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(destination(request)) if request.user.is_authenticated else super().get(request)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            provider=settings.TENURE_OIDC["issuer"] and settings.TENURE_OIDC["name"], **kwargs
        )

    def submit(self, **given: Any) -> HttpResponse:
        request = self.request
        username = User.normalize_username(given["username"])
        address = trail.address_of(request)
        user = throttle.attempt(
            throttle.SIGN_IN, username, address, lambda: authenticate(username=username, password=given["password"])
        )
        if not isinstance(user, User):
            # What was typed for an unknown username is not kept, since it may be a password.
            named = User.objects.filter(username=username).first()
            cause = "Unknown username" if named is None else "Wrong password" if named.is_active else "Deactivated"
            trail.record(named, "refusal", cause, address)
            raise ValidationError("That username and password do not match an active account.")
        if not user.has_second_factor:
            sign_in(request, user, "With a password")
            return redirect(destination(request))
        request.session.cycle_key()
        request.session[AWAITS_CODE] = {
            "user": user.pk,
            "credentials": user.get_session_auth_hash(),
            "until": clock.now().timestamp() + SECONDS_TO_ENTER_CODE,
            "destination": destination(request),
        }
        return redirect("core:code")


class EnterCode(OutsidePage):
    form_class = CodeForm
    title = "Enter your code"
    button = "Sign in"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.waiting = request.session.get(AWAITS_CODE, {})
        user = User.objects.filter(pk=self.waiting.get("user"), is_active=True).first()
        if (
            user is None
            or self.waiting["until"] < clock.now().timestamp()
            or self.waiting["credentials"] != user.get_session_auth_hash()
        ):
            return redirect("core:login")
        self.user = user
        user.address = trail.address_of(request)
        return super().dispatch(request, *args, **kwargs)

    def submit(self, **given: Any) -> HttpResponse:
        if not (kind := second_factor.accepts(self.user, given["code"])):
            raise ValidationError({"code": second_factor.WRONG_CODE})
        del self.request.session[AWAITS_CODE]
        sign_in(self.request, self.user, f"With a password and a {kind}")
        if kind != "code":
            left = second_factor.recovery_codes_left(self.user)
            messages.warning(self.request, f"That recovery code is now spent. You have {left} left.")
        return redirect(self.waiting["destination"])


class AskForLink(OutsidePage):
    template_name = "tenure_core/accounts/forgotten_password.html"
    form_class = ForgottenPasswordForm
    title = "Reset your password"
    button = "Mail me a link"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(sends_mail=settings.TENURE_SENDS_MAIL, **kwargs)

    def submit(self, **given: Any) -> HttpResponse:
        if not settings.TENURE_SENDS_MAIL:
            return redirect("core:forgotten-password")
        passwords.mail_own_link(given["person"], trail.address_of(self.request))
        messages.info(self.request, "If that account has an email address, a link is on its way. It works for an hour.")
        return redirect("core:login")


class ChoosePassword(OutsidePage):
    """Opening the link spends nothing, since mail scanners open links too."""

    template_name = "tenure_core/accounts/choose_password.html"
    form_class = RepeatedPassword
    title = "Choose your password"
    button = "Save the password"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        user = one_time.holder_of(one_time.Purpose.PASSWORD_LINK, kwargs["secret"])
        if user is None:
            text = "It has been used or replaced, or has expired. An administrator can give you another."
            return explanation(request, "This link no longer works", text, 404)
        self.user = user
        user.address = trail.address_of(request)
        return super().dispatch(request, *args, **kwargs)

    def submit(self, **given: Any) -> HttpResponse:
        passwords.choose_by_link(self.user, self.kwargs["secret"], given["password"])
        messages.success(self.request, f"Your password is saved. Sign in with it as {self.user.username}.")
        return redirect("core:login")
