"""Recognising a page that saves through the API with its session."""

from typing import Any

from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.request import Request

# The id of the person for whom the page was drawn.
PAGE_USER_HEADER = "Tenure-Page-User"


class PageSessionAuthentication(authentication.SessionAuthentication):
    """Tabs share a session, so an open page can outlive its own. What was typed there is never saved as another's."""

    def authenticate(self, request: Request) -> Any:
        page_user = request.headers.get(PAGE_USER_HEADER)
        if page_user is None:
            return super().authenticate(request)
        if page_user != str(request._request.user.pk):
            raise AuthenticationFailed("The person who opened this page is no longer signed in.")
        try:
            return super().authenticate(request)
        except PermissionDenied as refusal:
            # The page's CSRF cookie is gone, and the way through the sign-in page sets a new one.
            raise AuthenticationFailed("Sign in again.") from refusal


class PageSessionScheme(SessionScheme):
    target_class = "tenure_core.accounts.page_session.PageSessionAuthentication"
