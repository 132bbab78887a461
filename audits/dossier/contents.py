"""Collects what a dossier shows of one model."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import Count, OuterRef, Subquery

from audits.models import Audit
from audits.status import signed_audits
from diagnostics.models import Assessment, Reply
from fmea.exporting import pdf as printing
from fmea.status.controls import limit_of
from guards.summary import Summary, summary_of
from monitoring.column_changes import ColumnChange, column_changes
from monitoring.models import Baseline, Check, Dataset, Feed, Run
from monitoring.reports import TREND_POINTS, followed_metric, trend_chart
from monitoring.unchecked import CoverageGap, not_checked
from registry.inventory.configuration import inherits_from
from registry.models import (
    ChangeReview,
    Decision,
    Finding,
    PredictiveModel,
    RetrainingTask,
    StageChange,
    Version,
    Waiver,
)
from retraining.adherence import clauses_of
from tenure.errors import Refused
from tenure.formats import counted
from tenure.results import WORST_FIRST, Chart, Metric
from tenure_core import files
from tenure_core.dates import show_time
from tenure_core.ledger.history import by_people, describe, with_previous_body
from tenure_core.models import Entry, Notice, Outbox, Signed
from tenure_core.models.governed import governed_models

LISTED_PERIODS = 36
LISTED_EVENTS = 150
LISTED_FILES = 20
# Each of these is printed in its own section, so the history leaves out the steps by which it was typed in.
DETAIL_TYPES = (
    *("audits.answer", "audits.evidence", "audits.pin", "audits.raised", "diagnostics.reply"),
    *("fmea.failuremode", "fmea.control", "registry.stagechange", "registry.findingnote"),
)


@dataclass
class CheckRecord:
    check: Check
    limits: str
    counts: dict[str, int]
    runs: list[Run]
    trend: Chart | None
    # Shown in full: the first failure, which is when trouble began, and the latest result.
    detailed: dict[str, Run]
    later_periods: str
    set_aside: int
    # What the trend follows, which is the metric that failed and not always the first. By the run's id.
    measured: dict[int, Metric]

    @property
    def measure(self) -> str:
        return next((each.label for each in reversed(self.measured.values())), "")

    @property
    def is_pooled(self) -> bool:
        return any(self.measured[run.pk].pooled for run in self.runs if run.pk in self.measured)


@dataclass
class VersionRecord:
    version: Version
    inherits: bool
    audits: list[Audit]
    signed_audits: dict[str, Audit]
    worksheet: dict[str, Any] | None
    guard: Summary | None
    feed: Feed | None
    references: list[Baseline]
    withdrawn: list[Dataset]
    column_changes: list[ColumnChange]
    checks: list[CheckRecord]
    unchecked: list[CoverageGap]
    assessments: list[Assessment]
    assessment_count: int
    replies: list[Reply]


def gather(model: PredictiveModel) -> dict[str, Any]:
    entries = by_people(Entry.objects.filter(subject_id=model.pk)).exclude(record_type__in=DETAIL_TYPES)
    findings = Finding.objects.filter(version__model=model).select_related("version", "owner", "closed_by")

    def of_the_model(kind: Any) -> list[Any]:
        return list(kind.objects.filter(version__model=model).order_by("pk"))

    return {
        "model": model,
        "versions": [_version_record(version) for version in model.versions.all()],
        "dependencies": _dependencies(model),
        "listed_users": list(model.listed_users.filter(removed=False)),
        "moves": of_the_model(StageChange),
        "waivers": of_the_model(Waiver),
        "findings": list(findings.order_by("pk").prefetch_related("notes__author", "acceptances__signature")),
        "impacts": list(model.impacts.order_by("pk")),
        "agreements": list(model.agreements.all()),
        "keeping": clauses_of(model),
        "tasks": of_the_model(RetrainingTask),
        "change_reviews": of_the_model(ChangeReview),
        "decisions": of_the_model(Decision),
        "retirements": list(model.retirements.filter(withdrawn=False).order_by("pk")),
        "signed": _signed_records(model),
        "events": describe(with_previous_body(entries)[:LISTED_EVENTS])[::-1],
        "listed_files": LISTED_FILES,
        "event_count": entries.count(),
    }


def messages_sent(model_id: int, until: datetime) -> dict[str, Any]:
    """Who was told of what. This is no part of the ledger."""
    mailed_at = Subquery(Outbox.objects.filter(notice=OuterRef("pk"), sent_at__lte=until).values("sent_at"))
    notices = Notice.objects.filter(subject_id=model_id, key__startswith="finding:", created_at__lte=until)
    told = defaultdict(list)
    letters = defaultdict(list)
    for notice in notices.annotate(mailed_at=mailed_at).select_related("user").order_by("pk"):
        how = f"by mail on {show_time(notice.mailed_at)}" if notice.mailed_at else "in Tenure’s inbox"
        told[notice.key].append(f"{notice.user}, {how}")
    for letter in Outbox.objects.filter(subject_id=model_id, notice=None).order_by("pk"):
        when = show_time(letter.sent_at) if letter.sent_at and letter.sent_at <= until else "not sent yet"
        letters[letter.key].append(f"{letter.address}, {when}")
    return {"told": told, "letters": letters}


def _dependencies(model: PredictiveModel) -> list[str]:
    """A model that the dossier may not name is not among the records that it is drawn from."""
    links = list(model.dependencies.filter(removed=False))
    names = dict(PredictiveModel.objects.values_list("pk", "name"))
    named = [(each.source or names.get(each.upstream_id or 0), each.note) for each in links]
    listed = [f"{name} ({note})" if note else name for name, note in named if name]
    return [*listed, counted(len(links) - len(listed), "other model")] if len(links) > len(listed) else listed


def _signed_records(model: PredictiveModel) -> list[Signed]:
    kinds = (kind for kind in governed_models() if issubclass(kind, Signed) and kind.subject_path)
    signed = (kind.objects.filter(**{kind.subject_path or "": model}).exclude(signature=None) for kind in kinds)
    records = (each for of_kind in signed for each in of_kind.select_related("signature"))
    return sorted(records, key=attrgetter("signature_id"))


def _require_whole(digest: str, holder: Any) -> None:
    if digest and (fault := files.fault_of(digest)):
        raise Refused(f"The stored result of “{holder}” {fault}, so Tenure will not sign it. Restore it from a backup.")


def _version_record(version: Version) -> VersionRecord:
    assessments = Assessment.latest_of_each(version)
    guard = summary_of(version)
    for assessment in assessments:
        _require_whole(assessment.report_file, assessment)
    if guard:
        _require_whole(guard.revision.file, guard.revision)
    changes = column_changes(version)
    chosen = Baseline.objects.filter(version=version).exclude(pk__in=[each.baseline.pk for each in changes])
    withdrawn = Dataset.objects.filter(version=version).exclude(withdrawn_at=None)
    return VersionRecord(
        version=version,
        inherits=bool(inherits_from(version)),
        audits=list(Audit.objects.filter(version=version)),
        signed_audits=signed_audits(version),
        checks=[_check_record(check) for check in Check.objects.filter(version=version)],
        unchecked=[] if version.is_retired else not_checked(version),
        worksheet=printing.gather(version),
        guard=guard,
        feed=Feed.of(version),
        references=list(chosen.order_by("pk")),
        withdrawn=list(
            withdrawn.exclude(pk__in=[pk for each in changes for pk in each.files]).order_by("withdrawn_at")
        ),
        column_changes=changes,
        assessments=assessments,
        assessment_count=Assessment.objects.filter(version=version).count(),
        replies=list(Reply.objects.filter(version=version)),
    )


def _check_record(check: Check) -> CheckRecord:
    current = check.current_runs()
    counts = Counter(dict(current.order_by().values_list("verdict").annotate(Count("pk"))))
    runs = list(current[:LISTED_PERIODS])
    detailed = {}
    latest = check.health_run()
    if (first_failure := current.filter(verdict="fail").last()) and first_failure != latest:
        detailed["First failure"] = first_failure
    if latest:
        detailed["Latest result"] = latest
    for run in {*runs, *current[:TREND_POINTS], *detailed.values()}:
        _require_whole(run.result_file, run)
    return CheckRecord(
        check=check,
        limits=limit_of({"kind": check.kind, "parameters": check.parameters}, None),
        counts={verdict: counts[verdict] for verdict in WORST_FIRST if counts[verdict]},
        runs=runs[::-1],
        trend=trend_chart(check),
        measured={run.pk: metric for run, metric in followed_metric(check).items() if metric},
        detailed=detailed,
        later_periods=latest.later_periods if latest else "",
        set_aside=check.runs.exclude(state=Run.State.CURRENT).count(),
    )
