from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from tenure_core import services
from tenure_core.accounts.bearer import visible_tokens
from tenure_core.accounts.forms import TokenForm
from tenure_core.models import Token
from tenure_core.pages import ButtonPage, FormPage


class Tokens(FormPage):
    template_name = "tenure_core/accounts/tokens.html"
    title = "API tokens"
    form_class = TokenForm
    done = ""

    def form_options(self) -> dict[str, Any]:
        return {"holder": self.user}

    def context(self) -> dict[str, Any]:
        return {"tokens": self.paged(self.user.tokens.all())}

    def submit(self, form: TokenForm) -> HttpResponse:
        secret = services.issue_token(self.user, self.user, **form.cleaned_data)
        return self.render_to_response(self.get_context_data(secret=secret))


class RevokeToken(ButtonPage):
    record_type = Token
    open_to_regulators = True
    done = "The token no longer works."

    def load(self, **kwargs: Any) -> None:
        self.token = get_object_or_404(visible_tokens(self.user), pk=kwargs["pk"])

    def submit(self, form: Any) -> str:
        holder = services.revoke_token(self.user, self.token).user
        return (
            reverse("core:token") if holder == self.user else reverse("admin:tenure_core_user_change", args=[holder.pk])
        )
