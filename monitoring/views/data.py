from typing import Any, ClassVar

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from monitoring.column_changes import column_changes
from monitoring.column_words import KINDS, ROLES
from monitoring.forms.data import DataForm, FeedForm, PeriodForm
from monitoring.forms.searching import FileFinder
from monitoring.models import Baseline, Dataset, Feed
from monitoring.placements import Placements
from monitoring.pulling.memory import other_holders
from monitoring.pulling.spans import spans_of
from monitoring.services import datasets, periods, sources
from monitoring.unmatched import unmatched_in
from registry.pages import VersionFormPage, VersionPage
from tenure.formats import listed
from tenure_core import files, uploads
from tenure_core.forms import ReasonForm
from tenure_core.roles import Action

from .base import ChangePage, may_change

TAB = "monitoring:data"
MOST_VACANCIES = 3


class DataTab(VersionPage):
    template_name = "monitoring/data.html"
    title = "Data"
    tab = TAB

    def context(self) -> dict[str, Any]:
        feed = Feed.of(self.version) if datasets.columns_are_settled(self.version) else None
        columns = feed.schema.columns if feed else ()
        rows = Dataset.objects.filter(version=self.version).select_related("sent_by", "source")
        changes = column_changes(self.version)
        chosen = Baseline.objects.filter(version=self.version).exclude(pk__in=[each.baseline.pk for each in changes])
        placements = Placements(self.version.pk)
        finder = FileFinder(self.request.GET)
        page = self.paged(finder.among(rows, placements))
        is_timeless = feed is not None and not feed.schema.named("time")
        return {
            "feed": feed,
            "chosen": chosen.first(),
            "column_change": changes[-1] if changes else None,
            "read_again": {pk for change in changes for pk in change.files},
            "can_change": may_change(self),
            "columns": [(column.name, dict(KINDS)[column.kind], dict(ROLES)[column.role]) for column in columns],
            "baseline": Baseline.of(self.version),
            "finder": finder,
            "datasets": page,
            "files": [(each, placements.of(each), unmatched_in(each)) for each in page],
            "vacant": placements.vacant if is_timeless else [],
            "vacated": placements.lately_vacated[:MOST_VACANCIES] if is_timeless else [],
            "spans": spans_of(self.version),
            "can_revise_sources": sources.may_revise(self.user, self.version),
        }


class FeedPage(VersionFormPage):
    """A page that makes sense only once the version has reference data."""

    tab = TAB
    action: ClassVar[Action] = "edit"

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
        chosen = self.request.POST.get("replaces") or self.request.GET.get("replaces", "")
        replaceable = Placements(self.version.pk).replaceable(chosen)
        return {"schema": self.feed.schema, "replaceable": replaceable, "replaces": chosen}

    def submit(self, form: DataForm) -> Any:
        given = form.cleaned_data
        upload = uploads.received(given["file"])
        said = {"covers": given.get("covers", ""), "replaces": given.get("replaces")}
        dataset, is_new = datasets.add_data(self.user, self.version, given["kind"], upload, **said)
        if is_new:
            messages.success(self.request, f"{dataset.rows:,} rows are stored.{_sequel(dataset)}")
        else:
            messages.info(self.request, f"These rows are already here, as {dataset}. Nothing was added.")
            if later := dataset.later_corrections().first():
                messages.warning(self.request, f"{later} came later and prevails. To go back, withdraw that file.")
        return self.version.url("monitoring:tab") if dataset.is_monitored else self.back()


def _sequel(dataset: Dataset) -> str:
    if not dataset.is_monitored:
        return " Diagnostics can now use them."
    if dataset.kind in Dataset.ADDITIONS:
        return " Their ids are matched with cases next, and this page says if any are unknown."
    placements = Placements(dataset.version_id)
    if (placement := placements.of(dataset)) is None:
        return ""
    behind = " Other batches stand after it." if placements.is_behind(dataset) else " It is the newest batch."
    return f" {placement.in_words}{behind}"


class CorrectPeriod(ChangePage):
    tab = TAB
    form_class = PeriodForm
    record_type = Dataset
    done = ""

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        periods.refuse_if_fixed(self.record)
        self.placements = Placements(self.version.pk)
        self.title = f"Correct the period of {self.record}"
        placement = self.placements.of(self.record)
        assert placement
        self.intro = f"{placement.in_words}\nThe newest batch sets the health, so moving one can change that."

    def stake(self) -> str:
        return periods.stake_in_period(self.record)

    def form_options(self) -> dict[str, Any]:
        batch = self.record
        return {"batch": batch, "replaceable": self.placements.replaceable(str(batch.replaces_id), batch.created_at)}

    def submit(self, form: PeriodForm) -> Any:
        batch = periods.correct_period(self.user, self.record, **form.cleaned_data)
        messages.success(self.request, f"The period is corrected.{_sequel(batch)}")


class EditFeed(ChangePage, FeedPage):
    title = "The threshold, and how the data arrives"
    form_class = FeedForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.feed}

    def submit(self, form: FeedForm) -> Any:
        datasets.change_feed(self.user, self.feed, form.values, form.seen_revision)


class RemovalPage(VersionFormPage):
    tab = TAB
    form_class = ReasonForm
    record_type = Dataset
    dangerous = True

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.title = f"{self.button} {self.record}"


class WithdrawDataset(ChangePage, RemovalPage):
    intro = "Results that used the file become void, and their periods are judged again without it. Findings stay open."
    button = "Withdraw"
    done = "The file is withdrawn."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        if self.record.is_placed:
            self.intro += "\nThe Data tab then offers to send a corrected file in its place."

    def stake(self) -> str:
        return periods.stake_in_withdrawal(self.record)

    def submit(self, form: ReasonForm) -> Any:
        datasets.withdraw_dataset(self.user, self.record, form.cleaned_data["reason"])


class EraseDataset(RemovalPage):
    action = "administer"
    intro = "The file is withdrawn and its rows are destroyed for good. Its name and hash stay on record."
    button = "Erase"
    done = ""

    def submit(self, form: ReasonForm) -> Any:
        others = [f"{each} (version {each.version.number})" for each in other_holders(self.record)]
        if datasets.erase_dataset(self.user, self.record, form.cleaned_data["reason"]):
            messages.success(self.request, "The rows are erased.")
        elif others:
            messages.warning(
                self.request, f"Erased here, but some of its cases are also in {listed(others)}. Erase those too."
            )
        else:
            text = "Erased here, but the same rows stay on disk because another upload holds them. Erase that one too."
            messages.warning(self.request, text)


class DownloadDataset(VersionPage):
    action = "download_rows"
    record_type = Dataset

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if self.record.erased_at:
            raise Http404
        return files.download(self.record.original, self.record.name)
