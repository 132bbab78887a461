"""A person's own password and second factor."""

import base64
from typing import Any

from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from tenure_core import services
from tenure_core.accounts import second_factor
from tenure_core.accounts.confirmation import confirm_identity
from tenure_core.accounts.forms import CodeAndPasswordForm, EnrolmentForm, OwnPasswordForm
from tenure_core.models import SignInPolicy, User
from tenure_core.pages import FormPage, explanation

SEED = "second_factor_seed"


class CredentialsPage(FormPage):
    open_to_regulators = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if isinstance(request.user, User) and request.user.single_sign_on:
            text = f"Your password and second factor are kept by {settings.TENURE_OIDC['name']}. Change them there."
            return explanation(request, "You use single sign-on", text, 403)
        return super().dispatch(request, *args, **kwargs)

    def end_other_sessions(self) -> None:
        update_session_auth_hash(self.request, self.user)

    def show_recovery_codes(self, codes: list[str]) -> HttpResponse:
        context = self.shell() | {"title": "Your recovery codes", "codes": codes}
        return render(self.request, "tenure_core/accounts/recovery_codes.html", context)


class ChangePassword(CredentialsPage):
    title = "Change your password"
    form_class = OwnPasswordForm
    done = "Your password is changed, and you are signed out everywhere else."

    def submit(self, form: OwnPasswordForm) -> str:
        confirm_identity(self.user, form.cleaned_data["present"], "present")
        services.set_password(self.user, self.user, form.cleaned_data["password"])
        self.end_other_sessions()
        return "/"


class SecondFactor(CredentialsPage):
    template_name = "tenure_core/accounts/second_factor.html"
    title = "Second factor"
    form_class = EnrolmentForm
    button = "Turn it on"
    done = ""

    @property
    def seed(self) -> str:
        """It waits in the session until a code shows that the app has it."""
        return self.request.session.setdefault(SEED, second_factor.new_seed())

    def context(self) -> dict[str, Any]:
        shown = {"is_required": SignInPolicy.get().requires_second_factor}
        if self.user.has_second_factor:
            return shown | {"codes_left": second_factor.recovery_codes_left(self.user)}
        picture = _qr_code(second_factor.key_to_scan(self.user, self.seed))
        return shown | {"picture": picture, "key": second_factor.key_to_type(self.seed)}

    def submit(self, form: EnrolmentForm) -> HttpResponse:
        codes = second_factor.enrol(self.user, self.seed, **form.cleaned_data)
        del self.request.session[SEED]
        self.end_other_sessions()
        return self.show_recovery_codes(codes)


class RenewRecoveryCodes(CredentialsPage):
    title = "New recovery codes"
    intro = "Your present ones will stop working."
    form_class = CodeAndPasswordForm
    button = "Make new codes"
    done = ""
    parent = (SecondFactor.title, "core:second-factor")

    def submit(self, form: CodeAndPasswordForm) -> Any:
        return self.show_recovery_codes(second_factor.renew_recovery_codes(self.user, **form.cleaned_data))


class RemoveSecondFactor(RenewRecoveryCodes):
    title = button = "Remove the second factor"
    intro = "To move to another phone, remove it and then set it up again."
    done = "Your second factor is removed."
    dangerous = True

    def submit(self, form: CodeAndPasswordForm) -> Any:
        second_factor.remove_own(self.user, **form.cleaned_data)
        self.end_other_sessions()


def _qr_code(text: str) -> str:
    import qrcode.image.svg

    drawing = qrcode.make(text, image_factory=qrcode.image.svg.SvgPathFillImage).to_string()
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"
