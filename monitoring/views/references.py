"""Uploading a reference, and confirming or changing its columns."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse

from monitoring.column_words import KINDS, ROLES
from monitoring.forms.columns import ChangeColumnsForm, ColumnsForm, FirstReferenceForm, RegisterWithColumnsForm
from monitoring.forms.data import FileForm, NewReferenceForm
from monitoring.models import Feed
from monitoring.previews import ReferenceFile
from monitoring.services import checks, columns, datasets, registration
from monitoring.services.oversight import NEW_REFERENCE
from registry.inventory.views import Register
from registry.models import Version
from registry.pages import VersionFormPage
from tenure_core import uploads
from tenure_core.access import require
from tenure_core.pages import FormPage

from .base import ChangePage
from .data import TAB

WHAT_TO_UPLOAD = (
    "Upload reference data: past cases that the model was not trained on, each with its prediction and its outcome. "
    "Inputs, a site and a time help, but are not needed, and nor is the model itself. Tenure judges the model on "
    "these cases, and compares later batches with them."
)


def hold_for_confirming(request: HttpRequest, file: Any) -> str:
    upload = uploads.received(file)
    # A file that cannot be read is refused here, beside the field that took it.
    ReferenceFile(upload)
    return uploads.hold(request, upload)


class ColumnsPage(FormPage):
    template_name = "monitoring/columns.html"
    title = "Confirm the columns"
    intro = ""
    done = ""

    def context(self) -> dict[str, Any]:
        return super().context() | {"kinds": KINDS, "roles": ROLES}

    def form_options(self) -> dict[str, Any]:
        return {"upload": uploads.held(self.request, self.kwargs["ticket"])}

    def finish(self, version: Version, form: ColumnsForm, news: str) -> Version:
        uploads.release(self.request, self.kwargs.get("ticket", ""))
        messages.success(self.request, f"{news} {form.reading}")
        return version


class RegisterFromFile(Register):
    title = "Register a model from a data file"
    intro = WHAT_TO_UPLOAD
    form_class = FileForm
    button = "Continue"
    done = ""

    def submit(self, form: Any) -> Any:
        ticket = hold_for_confirming(self.request, form.cleaned_data["file"])
        return reverse("monitoring:register-columns", args=[ticket])


class ConfirmAndRegister(ColumnsPage, Register):
    form_class = RegisterWithColumnsForm

    def submit(self, form: Any) -> Any:
        model = registration.register_from_file(self.user, form.model_values, form.upload, form.confirmed, form.values)
        return self.finish(model.leading, form, "The model is registered, with its reference data and checks.")


class UploadReference(ChangePage):
    tab = TAB
    title = "Upload reference data"
    button = "Continue"
    intro = WHAT_TO_UPLOAD
    form_class: type[Any] = FileForm
    done = ""

    def stake(self) -> str:
        return NEW_REFERENCE if datasets.columns_are_settled(self.version) else ""

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.replacing = datasets.columns_are_settled(self.version)
        if self.replacing:
            self.title = self.button = "Replace the reference"
            self.intro = f"{NEW_REFERENCE}, so it is recorded with your name and reason. The columns stay as they are."
            self.form_class = NewReferenceForm
            self.done = "The reference is replaced."
        else:
            require(self.user, "edit", self.version)

    def submit(self, form: Any) -> Any:
        file = form.cleaned_data["file"]
        if self.replacing:
            datasets.set_reference(self.user, self.version, uploads.received(file), reason=form.cleaned_data["reason"])
            return self.back()
        ticket = hold_for_confirming(self.request, file)
        return reverse("monitoring:columns", args=[self.model.key, self.version.number, ticket])


class ConfirmColumns(ColumnsPage, VersionFormPage):
    tab = TAB
    action = "edit"
    form_class = FirstReferenceForm
    button = "Save the reference"

    def form_options(self) -> dict[str, Any]:
        known = Feed.known_for(self.version)
        taken_over = {"initial": known.stated_settings, "before": known.schema} if known else {}
        return super().form_options() | taken_over

    def submit(self, form: FirstReferenceForm) -> Any:
        datasets.set_reference(self.user, self.version, form.upload, form.confirmed, form.values)
        if form.cleaned_data["propose_checks"]:
            checks.add_proposed_checks(self.user, self.version)
        return self.finish(self.version, form, "The reference is saved.")


class ChangeColumns(ColumnsPage, VersionFormPage):
    tab = TAB
    action = "download_rows"
    title = button = "Change the columns"
    intro = "The results so far become void, and the checks and diagnostics judge every file afresh."
    form_class = ChangeColumnsForm

    def form_options(self) -> dict[str, Any]:
        reference = columns.reference_to_read_again(self.user, self.version)
        return {"upload": columns.as_uploaded(reference), "present": Feed.objects.get(version=self.version).schema}

    def submit(self, form: ChangeColumnsForm) -> Any:
        columns.change_columns(self.user, self.version, form.confirmed, form.cleaned_data["reason"])
        return self.finish(self.version, form, "The columns are changed.")
