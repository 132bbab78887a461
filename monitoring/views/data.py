from pathlib import Path
from typing import Any, ClassVar

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from monitoring.forms.data import (
    KINDS,
    ROLES,
    ColumnsForm,
    DataForm,
    FeedForm,
    FileForm,
    NewBaselineForm,
    RegisterWithColumnsForm,
    SourceForm,
)
from monitoring.models import Baseline, Dataset, Feed, Source
from monitoring.services import checks, datasets, sources
from registry.pages import VersionFormPage, VersionPage
from registry.views.inventory import Register
from tenure.errors import Refused
from tenure.tables import preview
from tenure_core import files, uploads
from tenure_core.forms import ReasonForm
from tenure_core.roles import Action

TAB = "monitoring:data"
REFERENCE_INTRO = (
    "Reference data is a sample on which the model was validated: its inputs, its predictions and the outcomes. "
    "Later batches are compared with it. Next you will confirm what each column is."
)


def hold_for_confirming(request: HttpRequest, file: Any) -> str:
    upload = uploads.received(file)
    # A file that cannot be read is refused here, beside the field that took it.
    preview(upload.path, upload.name)
    return uploads.hold(request, upload)


class RegisterFromFile(Register):
    title = "Register a model from a data file"
    intro = REFERENCE_INTRO
    form_class = FileForm
    button = "Continue"
    done = ""

    def submit(self, form: Any) -> Any:
        return reverse(
            "monitoring:register-columns", args=[hold_for_confirming(self.request, form.cleaned_data["file"])]
        )


class ConfirmAndRegister(Register):
    template_name = "monitoring/columns.html"
    title = "Confirm the columns"
    intro = ""
    form_class = RegisterWithColumnsForm
    done = "The model is registered, with its reference data and checks."

    def form_options(self) -> dict[str, Any]:
        self.upload = uploads.held(self.request, self.kwargs["ticket"])
        name = Path(self.upload.name).stem.replace("_", " ").replace("-", " ").capitalize()
        return {"preview": preview(self.upload.path, self.upload.name), "initial": {"name": name}}

    def submit(self, form: Any) -> Any:
        model = datasets.register_from_file(self.user, form.model_values, self.upload, form.schema(), form.values)
        uploads.release(self.request, self.kwargs["ticket"])
        return model


class DataTab(VersionPage):
    template_name = "monitoring/data.html"
    title = "Data"
    tab = TAB

    def context(self) -> dict[str, Any]:
        feed = Feed.of(self.version) if datasets.columns_are_settled(self.version) else None
        columns = feed.schema.columns if feed else ()
        rows = (
            Dataset.objects.filter(version=self.version).select_related("sent_by", "source").prefetch_related("matches")
        )
        return {
            "feed": feed,
            "columns": [(column.name, dict(KINDS)[column.kind], dict(ROLES)[column.role]) for column in columns],
            "baseline": Baseline.of(self.version),
            "datasets": self.paged(rows),
            "sources": Source.objects.filter(version=self.version),
        }


class DataPage(VersionFormPage):
    tab = TAB
    action: ClassVar[Action] = "edit"


class UploadReference(DataPage):
    title = "Upload reference data"
    button = "Continue"
    intro = REFERENCE_INTRO
    form_class: type[Any] = FileForm
    done = ""

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.replacing = datasets.columns_are_settled(self.version)
        if self.replacing:
            self.title = self.button = "Replace the baseline"
            self.intro = "This changes what counts as normal, so it is recorded with your name and reason."
            self.form_class, self.done = NewBaselineForm, "The baseline is replaced."

    def submit(self, form: Any) -> Any:
        file = form.cleaned_data["file"]
        if self.replacing:
            datasets.set_reference(self.user, self.version, uploads.received(file), reason=form.cleaned_data["reason"])
            return self.back()
        return reverse(
            "monitoring:columns", args=[self.model.key, self.version.number, hold_for_confirming(self.request, file)]
        )


class ConfirmColumns(DataPage):
    template_name = "monitoring/columns.html"
    title = "Confirm the columns"
    form_class = ColumnsForm
    button = "Save the reference"
    done = "The reference is saved. Next, upload a batch."

    def form_options(self) -> dict[str, Any]:
        self.upload = uploads.held(self.request, self.kwargs["ticket"])
        return {"preview": preview(self.upload.path, self.upload.name)}

    def submit(self, form: ColumnsForm) -> Any:
        datasets.set_reference(self.user, self.version, self.upload, form.schema(), form.values)
        uploads.release(self.request, self.kwargs["ticket"])
        if form.cleaned_data["propose_checks"]:
            checks.add_proposed_checks(self.user, self.version)
        return self.version.url("monitoring:tab")


class FeedPage(DataPage):
    """A page that makes sense only once the version has reference data."""

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not datasets.columns_are_settled(self.version):
            return redirect(self.version.url("monitoring:reference"))
        return super().get(request, *args, **kwargs)

    @property
    def feed(self) -> Feed:
        if feed := Feed.of(self.version):
            return feed
        raise Http404


class UploadData(FeedPage):
    title = "Upload data"
    form_class = DataForm
    button = "Upload"
    done = ""

    def form_options(self) -> dict[str, Any]:
        return {"schema": self.feed.schema}

    def submit(self, form: DataForm) -> Any:
        upload = uploads.received(form.cleaned_data["file"])
        dataset, is_new = datasets.add_data(self.user, self.version, form.cleaned_data["kind"], upload)
        is_checked = dataset.kind in (Dataset.Kind.BATCH, *Dataset.ADDITIONS)
        if is_new:
            sequel = "The checks will run in a moment." if is_checked else "Diagnostics can now use them."
            messages.success(self.request, f"{dataset.rows:,} rows are stored. {sequel}")
        else:
            messages.info(self.request, f"These rows are already here, as {dataset}. Nothing was added.")
        return self.version.url("monitoring:tab") if is_checked else self.back()


class EditFeed(FeedPage):
    title = "How the data arrives"
    form_class = FeedForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.feed}

    def submit(self, form: FeedForm) -> Any:
        datasets.change_feed(self.user, self.feed, form.values, form.seen_revision)
        return self.back()


class EditSource(FeedPage):
    title = "Pull data on a schedule"
    form_class = SourceForm
    record_type = Source

    def form_options(self) -> dict[str, Any]:
        try:
            locations = sources.locations_for(self.model)
        except Refused as refusal:
            locations = {}
            messages.error(self.request, f"The list of locations cannot be read. Tell an administrator: {refusal}")
        if not locations and not self.record:
            self.intro = (
                "No folder, S3 prefix or SQL query is open to this model yet. Ask an administrator to add one to "
                f"sources.toml, with “{self.model.key}” among its models."
            )
        return {"record": self.record, "locations": locations}

    def submit(self, form: SourceForm) -> Any:
        if self.record:
            sources.change_source(self.user, self.record, form.values, form.seen_revision)
        else:
            sources.add_source(self.user, self.version, form.cleaned_data["location"], form.values)
        return self.back()


class WithdrawDataset(DataPage):
    form_class = ReasonForm
    record_type = Dataset
    intro = "Results that used the file become void, and their periods are judged again without it. Findings stay open."
    button = "Withdraw"
    done = "The file is withdrawn."
    dangerous = True

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.title = f"{self.button} {self.record}"

    def submit(self, form: ReasonForm) -> Any:
        datasets.withdraw_dataset(self.user, self.record, form.cleaned_data["reason"])
        return self.back()


class EraseDataset(WithdrawDataset):
    action = "administer"
    intro = "The file is withdrawn and its rows are destroyed for good. Its name and hash stay on record."
    button = "Erase"
    done = ""

    def submit(self, form: ReasonForm) -> Any:
        if datasets.erase_dataset(self.user, self.record, form.cleaned_data["reason"]):
            messages.success(self.request, "The rows are erased.")
        else:
            text = "Erased here, but the same rows stay on disk because another upload holds them. Erase that one too."
            messages.warning(self.request, text)
        return self.back()


class DownloadDataset(VersionPage):
    action = "download_rows"
    record_type = Dataset

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if self.record.erased_at:
            raise Http404
        return files.download(self.record.original, self.record.name)
