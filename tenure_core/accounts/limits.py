"""For pages, what `permission` does for the API. No token reaches a page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from tenure_core.models import User

from .confirmation import FreshLoginNeeded
from .permission import hold_back_regulator, owes_second_factor
from .views.provider import ask_for_fresh_login

# The ways in and out, which work whatever else is refused.
DOORS = {"core:login", "core:code", "core:sso", "core:sso-return", "core:choose-password", "admin:logout"}


class LimitPages(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        name = request.resolver_match.view_name if request.resolver_match else ""
        is_api = hasattr(view, "cls")
        if is_api or name in DOORS or not isinstance(request.user, User):
            return None
        is_open = getattr(getattr(view, "view_class", None), "open_to_regulators", False)
        hold_back_regulator(request, request.user, is_open)
        if owes_second_factor(request, request.user) and name != "core:second-factor":
            return redirect("core:second-factor")
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return ask_for_fresh_login(request) if isinstance(error, FreshLoginNeeded) else None
