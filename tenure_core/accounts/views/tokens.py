from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from tenure_core import services
from tenure_core.accounts.bearer import visible_tokens
from tenure_core.accounts.forms import TokenForm
from tenure_core.models import Token
from tenure_core.pages import ButtonPage, FormPage

REGISTERING = 'version = Client().register("Name", validation, model=estimator, target="outcome", time="when")'
SENDING = 'version = Client().live("{key}")\nversion.send(batch)\nprint(version.wait())'


class TokensPage(FormPage):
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
        exports = f"export TENURE_URL={settings.TENURE_URL}\nexport TENURE_TOKEN={secret}"
        example = SENDING if form.cleaned_data["sends_only"] or form.cleaned_data["model"] else REGISTERING
        example = "from tenure import Client\n\n" + example.format(key=form.cleaned_data["model"] or "KEY")
        return self.render_to_response(self.get_context_data(secret=secret, exports=exports, example=example))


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
