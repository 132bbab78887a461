"""Base classes for pages inside the admin's shell."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, cast

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.mixins import LoginRequiredMixin
from django.core.exceptions import ValidationError
from django.core.paginator import Page as PageOfRows
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.generic import TemplateView

from tenure.errors import Refused
from tenure_core.access import read_roles_once, require
from tenure_core.errors import Conflict, FieldDifference
from tenure_core.forms import RecordForm, SigningPassword
from tenure_core.models import Receipt, User
from tenure_core.receipts import in_hand, is_past_hope

from . import form_keys, merging

Crumb = tuple[str, str]
ALREADY_DONE = "This form was already sent, so nothing is done twice."
SENT_BEFORE = "You already sent this form, and that was saved. To add this as well, send it once more."
MERGED = "Someone else changed this while you were editing it. Their changes and yours both stand."


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def explanation(request: HttpRequest, title: str, text: str, status: int) -> HttpResponse:
    context = {**admin.site.each_context(request), "title": title, "text": text}
    return render(request, "tenure_core/refusal.html", context, status=status)


def show_refusal(form: forms.BaseForm, error: ValidationError | Refused) -> None:
    """Put a service's refusal beside the field that it names, or else above the form."""
    if isinstance(error, ValidationError) and hasattr(error, "error_dict"):
        for name, errors in error.message_dict.items():
            form.add_error(name if name in form.fields else None, ValidationError(errors))
    else:
        form.add_error(None, error if isinstance(error, ValidationError) else str(error))


@method_decorator(never_cache, name="dispatch")
class Page(LoginRequiredMixin, TemplateView):
    title = ""
    # Whether a regulator, who otherwise only reads, may post to it.
    open_to_regulators: ClassVar[bool] = False
    for_administrators: ClassVar[bool] = False
    # The title and the route of the page above it.
    parent: ClassVar[tuple[str, str] | None] = None

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            if request.user.is_authenticated:
                self.user = signed_in(request)
                if request.method == "GET":
                    read_roles_once(self.user)
                if self.for_administrators:
                    require(self.user, "administer")
                self.load(**kwargs)
            return super().dispatch(request, *args, **kwargs)
        except Refused as refusal:
            return explanation(request, "Tenure cannot do this", str(refusal), 400)

    def load(self, **kwargs: Any) -> None:
        """Fetch what the address names and check access, before any handler runs."""

    def crumbs(self) -> list[Crumb]:
        return [(self.parent[0], reverse(self.parent[1]))] if self.parent else []

    def shell(self) -> dict[str, Any]:
        return {**admin.site.each_context(self.request), "title": self.title, "crumbs": self.crumbs()}

    def context(self) -> dict[str, Any]:
        return {}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {**self.shell(), **self.context(), **kwargs}

    def paged(self, rows: Any, size: int = 25, parameter: str = "page") -> PageOfRows:
        return Paginator(rows, size).get_page(self.request.GET.get(parameter))


class FormPage(Page):
    """Shows a form, hands what it collected to a service, and shows the service's refusal if there is one."""

    template_name = "tenure_core/form.html"
    form_class: type[forms.Form] = forms.Form
    intro = ""
    button = "Save"
    done = "Saved."
    dangerous: ClassVar[bool] = False
    # What someone else changed too, in a record that moved on while its form was open. None if it did not move on.
    clashes: list[FieldDifference] | None = None
    is_submitted = False
    was_sent_before = False

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (request.user.is_authenticated and request.POST.get(form_keys.FIELD)):
            return super().dispatch(request, *args, **kwargs)
        digest = form_keys.content_digest(request)
        receipt, is_first = form_keys.receipt_for(request, signed_in(request), digest, self.may_send_other_content())
        if not is_first:
            return self.answer_repeat(receipt, digest, **kwargs)
        with in_hand(receipt):
            response = super().dispatch(request, *args, **kwargs)
        kept = Receipt.objects.filter(pk=receipt.pk)
        if self.is_submitted or ("Location" in response and kept.filter(has_written=True).exists()):
            kept.update(address=response.get("Location") or self.back())
        else:
            kept.delete()
            form_keys.keep_form_key(request)
        return response

    def may_send_other_content(self) -> bool:
        """Without being asked first. An edit adds no record, and asking would empty a field for a file."""
        return bool(self.request.POST.get("revision") or self.request.FILES)

    def answer_repeat(self, receipt: Receipt, digest: str, **kwargs: Any) -> HttpResponseBase:
        if not receipt.address:
            if is_past_hope(receipt):
                text = "It was cut off after it had saved. Look its record up before you start again."
            else:
                text = "Tenure is still working on it. Load this page again in a moment."
            return explanation(self.request, "This form was already sent", text, 409)
        if receipt.request_digest == digest:
            messages.info(self.request, ALREADY_DONE)
            return redirect(receipt.address)
        self.was_sent_before = True
        return super().dispatch(self.request, **kwargs)

    def form_options(self) -> dict[str, Any]:
        return {}

    def submit(self, form: Any) -> Any:
        """Call the service. Return a response, an address, a record that has one, or None to go back."""
        raise NotImplementedError

    def back(self) -> str:
        crumbs = self.crumbs()
        return crumbs[-1][1] if crumbs else "/"

    def make_form(self, *data: Any) -> forms.Form:
        options = self.form_options()
        if issubclass(self.form_class, RecordForm):
            options["user"] = self.user
        form = self.form_class(*data, **options)
        for field in form.fields.values():
            if isinstance(field, SigningPassword) and self.user.single_sign_on:
                field.leave_to(settings.TENURE_OIDC["name"])
        if form.is_bound and merging.is_outdated(form):
            self.clashes = merging.merge(form)
        return form

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.show(self.make_form())

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.make_form(request.POST.copy(), request.FILES)
        if self.was_sent_before:
            form.add_error(None, SENT_BEFORE)
        if not form.is_valid() or self.clashes:
            return self.show(form)
        try:
            destination = self.submit(form)
        except Conflict as conflict:
            # The record moved on in this very moment. The next try is merged with that.
            return self.show(form, conflict.differences)
        except (ValidationError, Refused) as error:
            show_refusal(form, error)
            return self.show(form)
        self.is_submitted = True
        if self.done:
            messages.success(request, self.done)
        if self.clashes is not None:
            messages.info(request, MERGED)
        return destination if isinstance(destination, HttpResponse) else redirect(destination or self.back())

    def show(self, form: forms.Form, differences: Iterable[Any] = ()) -> HttpResponse:
        context = {"differences": self.clashes or differences, "shown_digests": merging.shown_by(form)}
        return self.render_to_response(self.get_context_data(form=form, page=self, **context))


class SettingsPage(FormPage):
    """Edits the one row of its form's model, and leads back to itself."""

    for_administrators = True
    form_class: Any
    # Takes the actor, the values and the revision that was shown.
    change_service: ClassVar[Callable[..., Any]]

    def form_options(self) -> dict[str, Any]:
        return {"record": self.form_class.model.get()}

    def submit(self, form: RecordForm) -> str:
        type(self).change_service(self.user, form.values, form.seen_revision)
        return self.request.path


class ButtonPage(FormPage):
    """What a single button does. It has no page of its own, and reports a refusal on the page it came from."""

    http_method_names = ["post"]

    def may_send_other_content(self) -> bool:
        # Other content means another button.
        return True

    def show(self, form: forms.Form, differences: Iterable[Any] = ()) -> HttpResponse:
        for errors in form.errors.values():
            messages.error(self.request, "\n".join(map(str, errors)))
        return redirect(self.back())
