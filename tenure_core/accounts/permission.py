"""What is closed unless a view opens it: everything to a token for sending data, and every change to a regulator."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request

from tenure_core import clock
from tenure_core.access import regulators_last_day
from tenure_core.models import User


def hold_back_regulator(request: HttpRequest, user: User, is_open: bool) -> None:
    # The shell shows it, and the access log records a regulator's reading.
    last_day = vars(request)["regulators_last_day"] = regulators_last_day(user)
    if last_day and last_day < clock.today():
        raise PermissionDenied("Your access has ended. An administrator can extend it.")
    if last_day and request.method not in SAFE_METHODS and not is_open:
        raise PermissionDenied("A regulator’s access is read-only.")


def owes_second_factor(request: Any, user: User) -> bool:
    exempt = user.token or user.single_sign_on or user.has_second_factor
    return not exempt and request.sign_in_policy.requires_second_factor


class WithinLimits(IsAuthenticated):
    """A view lists actions in `sending_actions` and `open_to_regulators`."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not super().has_permission(request, view):
            return False
        user = cast(User, request.user)
        action = getattr(view, "action", str(request.method).lower())
        if owes_second_factor(request, user):
            raise PermissionDenied("Set up your second factor first.")
        if user.token and user.token.sends_only and action not in getattr(view, "sending_actions", ()):
            raise PermissionDenied(user.token.refusal)
        opened = getattr(view, "open_to_regulators", ())
        hold_back_regulator(request._request, user, opened is True or action in (opened or ()))
        return True
