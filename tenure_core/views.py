from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from . import clock, notices, services
from .api.errors import error_response
from .forms import InstallationForm
from .ledger.history import describe, with_previous_body
from .models import Entry, Head
from .pages import ButtonPage, Page, SettingsPage, explanation


def refusal_page(request: HttpRequest, exception: Exception) -> HttpResponse:
    """A hidden record and one that does not exist get the same answer."""
    if isinstance(exception, PermissionDenied):
        status = 403
        title = "You cannot do this"
        text = str(exception) or "Your roles do not allow it."
    else:
        status = 404
        title = "Nothing here"
        text = "This page does not exist, or it belongs to a team that you are not in."
    if request.path.startswith("/api/"):
        return error_response(status, text)
    return explanation(request, title, text, status)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "It was opened before you last signed in, or this browser keeps no cookies. Load its page again."
    return explanation(request, "This form no longer works", text, 403)


class Inbox(Page):
    template_name = "tenure_core/inbox.html"
    title = "Inbox"

    def context(self) -> dict[str, Any]:
        return {"notices": self.paged(notices.inbox(self.user))}


class OpenNotice(Page):
    """Leads to what the notice is about. A digest of several reminders has a page of its own."""

    template_name = "tenure_core/digest.html"
    parent = ("Inbox", "core:inbox")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        opened = notices.inbox(self.user).filter(pk=kwargs["pk"])
        notices.mark_read(opened)
        notice: Any = get_object_or_404(opened)
        if notice.subject_id:
            return redirect(notice.link)
        sent_on = clock.day_of(notice.created_at)
        lines = notices.visible_reminders(self.user).filter(digest=notice)
        return self.render_to_response(self.get_context_data(title=notice.title, lines=lines, sent_on=sent_on))


class MarkAllRead(ButtonPage):
    done = ""
    open_to_regulators = True

    def submit(self, form: Any) -> str:
        notices.mark_read(notices.inbox(self.user))
        return reverse("core:inbox")


class EditInstallation(SettingsPage):
    title = "Settings"
    form_class = InstallationForm
    change_service = services.change_installation


class ShowLedger(Page):
    template_name = "tenure_core/ledger.html"
    title = "Ledger"
    for_administrators = True

    def context(self) -> dict[str, Any]:
        page = self.paged(with_previous_body(Entry.objects.all()), 50)
        return {"rows": page, "events": describe(page), "checkpoint": Head.objects.get().checkpoint}


class ApiViewer(Page):
    """Swagger UI from the installed files. Its trial requests go out under the reader's own session."""

    template_name = "tenure_core/api_viewer.html"
    title = "API"
