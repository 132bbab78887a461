from typing import Any

from django.http import Http404, HttpRequest
from django.urls import reverse

from monitoring import reports
from monitoring.forms.checks import CheckForm, ValueForm
from monitoring.forms.searching import RunFinder
from monitoring.models import METHODS, Baseline, Check, Feed, Run, kind_of
from monitoring.months.pages import months_context
from monitoring.placements import placement_of
from monitoring.services import checks, runs
from monitoring.services.oversight import stake_in_check
from monitoring.status import checks_are_working
from monitoring.unchecked import checks_with_latest_run, not_checked
from monitoring.unmatched import lately_unmatched
from registry.findings.alarms import open_findings_with
from registry.findings.failure_modes import distinct, links_watched_by, read_links
from registry.pages import VersionButton, VersionFormPage, VersionPage
from tenure.checks.typed_metric import TypedMetric

from .base import ChangePage, may_change

TAB = "monitoring:tab"
RECENT_PERIODS = 24


class MonitoringTab(VersionPage):
    template_name = "monitoring/tab.html"
    title = "Monitoring"
    tab = TAB

    def context(self) -> dict[str, Any]:
        feed = Feed.of(self.version)
        baseline = Baseline.of(self.version)
        rows = checks_with_latest_run(self.version)
        return {
            "baseline": baseline,
            "checks": [(check, run, list(check.current_runs()[:RECENT_PERIODS])[::-1]) for check, run in rows],
            "proposals": [method for method, _ in checks.missing_proposals(feed)] if feed and baseline else [],
            "gaps": not_checked(self.version),
            "unmatched": lately_unmatched(self.version),
            "working": checks_are_working(self.version),
            **months_context(self),
        }


class ChooseCheck(VersionPage):
    template_name = "monitoring/choose.html"
    title = "Add a check"
    tab = TAB
    action = "edit"

    def context(self) -> dict[str, Any]:
        has_data = Baseline.of(self.version) is not None
        place = [self.model.key, self.version.number]
        return {
            "kinds": [
                (
                    kind.title,
                    kind.purpose,
                    (has_data or kind is TypedMetric) and reverse("monitoring:add-check", args=[*place, key]),
                )
                for key, kind in METHODS.items()
            ]
        }


class CheckFormPage(VersionFormPage):
    tab = TAB
    form_class = CheckForm
    record_type = Check

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.kind = self.record.kind if self.record else kwargs["kind"]
        if self.kind not in METHODS and self.record is None:
            raise Http404
        kind = kind_of(self.kind)
        self.title = kind.title
        self.intro = kind.purpose

    def form_options(self) -> dict[str, Any]:
        feed = Feed.of(self.version)
        has_times = feed is not None and feed.schema.named("time") is not None
        period = self.record.period if self.record and has_times else checks.default_period(feed)
        return {"kind": self.kind, "schema": feed and feed.schema, "period": period, "check": self.record}


class AddCheck(CheckFormPage):
    action = "edit"

    def submit(self, form: CheckForm) -> Any:
        return checks.add_check(self.user, self.version, self.kind, form.parameters, form.cleaned_data["period"])


class EditCheck(ChangePage, CheckFormPage):
    def stake(self) -> str:
        return stake_in_check(self.record)

    def submit(self, form: CheckForm) -> Any:
        given = form.cleaned_data
        values = {"parameters": form.parameters, "period": given["period"], "enabled": given["enabled"]}
        return checks.change_check(self.user, self.record, values, given["revision"], given["reason"])


class AddProposedChecks(VersionButton):
    tab = TAB
    action = "edit"
    done = "The checks are set up."

    def submit(self, form: Any) -> Any:
        checks.add_proposed_checks(self.user, self.version)


class ShowCheck(VersionFormPage):
    template_name = "monitoring/check.html"
    tab = TAB
    record_type = Check
    form_class = ValueForm
    done = "The value is recorded."

    def context(self) -> dict[str, Any]:
        check = self.record
        everything = "all" in self.request.GET
        finder = RunFinder(self.request.GET)
        return {
            "title": check.name,
            "can_change": may_change(self),
            "purpose": kind_of(check.kind).purpose,
            "trend": reports.trend_chart(check),
            "runs": self.paged(finder.among(check.runs.all() if everything else check.current_runs())),
            "finder": finder,
            "everything": everything,
            "failure_modes": distinct(read_links(links_watched_by(check))),
            "findings": open_findings_with(check.alarm_source),
            "latest": check.health_run(),
        }

    def submit(self, form: ValueForm) -> Any:
        runs.enter_value(self.user, self.record, **form.cleaned_data)
        return self.record


class ShowRun(VersionPage):
    template_name = "monitoring/run.html"
    tab = TAB
    record_type = Run

    def context(self) -> dict[str, Any]:
        run = self.record
        return {
            "title": str(run),
            "result": run.result,
            "provenance": reports.provenance(run),
            "placement": placement_of(run),
            "pooled_runs": run.pooled_runs(),
            "mark": reports.mark_of(run),
            "successor": run.of_check.current_runs().filter(period_key=run.period_key).exclude(pk=run.pk).first(),
        }


class DownloadRunPdf(VersionPage):
    record_type = Run

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return reports.pdf_download(self.record)
