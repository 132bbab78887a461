"""Collects what the audit PDF shows."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.db.models import Count, OuterRef, Subquery
from django.utils import formats, timezone

from audits.models import Audit
from diagnostics.models import Assessment, Reply
from diagnostics.reports import provenance
from fmea.models import Worksheet
from monitoring.models import Baseline, Check, Dataset, Feed, Run
from monitoring.reports import trend_chart
from registry import facts
from registry.keeping import clauses_of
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
from registry.observed import inherits_from
from tenure.diagnostics.presenting import not_run_notes
from tenure.results import WORST_FIRST, Chart
from tenure_core.ledger.history import by_people, describe, with_previous_body
from tenure_core.models import Actor, Entry, Governed, Head, Installation, Notice, Outbox

from .concerns import concerns

LISTED_PERIODS = 36
LISTED_EVENTS = 150
# Each of these is printed in its own section, so the history leaves out the steps by which it was typed in.
DETAIL_TYPES = (
    "audits.answer",
    "audits.evidence",
    "diagnostics.reply",
    "fmea.failuremode",
    "fmea.control",
    "registry.stagechange",
)


@dataclass
class CheckRecord:
    check: Check
    counts: dict[str, int]
    runs: list[Run]
    trend: Chart | None
    # Shown in full: the first failure, which is when trouble began, and the latest result.
    detailed: dict[str, Run]
    set_aside: int


@dataclass
class VersionRecord:
    version: Version
    inherits: bool
    audits: list[Audit]
    worksheet: Worksheet | None
    feed: Feed | None
    baselines: list[Baseline]
    withdrawn: list[Dataset]
    checks: list[CheckRecord]
    assessments: list[Assessment]
    assessment_count: int
    replies: list[Reply]


def gather(model: PredictiveModel, actor: Actor) -> dict[str, Any]:
    model = PredictiveModel.objects.get(pk=model.pk)
    installation, now = Installation.get(), timezone.now()
    entries = by_people(Entry.objects.filter(subject_id=model.pk)).exclude(record_type__in=DETAIL_TYPES)
    findings = Finding.objects.filter(version__model=model).order_by("pk").prefetch_related("notes__author")

    def of_the_model(kind: Any) -> list[Governed]:
        return list(kind.objects.filter(version__model=model).order_by("pk"))

    return {
        "heading": f"{model.name}: model audit report",
        "footer": f"{installation.organisation}. Issued {show_time(now)}.",
        "installation": installation,
        "issued_at": now,
        "issued_by": actor,
        "model": model,
        "concerns": concerns(model),
        "versions": [_version_record(version) for version in model.versions.all()],
        "findings": list(findings),
        "told": _told_of_findings(model),
        "agreements": list(model.agreements.all()),
        "keeping": clauses_of(model),
        "tasks": of_the_model(RetrainingTask),
        "change_reviews": of_the_model(ChangeReview),
        "waivers": of_the_model(Waiver),
        "impacts": list(model.impacts.order_by("pk")),
        "dependencies": list(model.dependencies.filter(removed=False)),
        "listed_users": list(model.listed_users.filter(removed=False)),
        "letters": _letters_sent(model),
        "facts": facts,
        "decisions": of_the_model(Decision),
        "retirements": list(model.retirements.filter(withdrawn=False).order_by("pk")),
        "moves": of_the_model(StageChange),
        "events": describe(with_previous_body(entries)[:LISTED_EVENTS])[::-1],
        "event_count": entries.count(),
        "checkpoint": Head.objects.get().checkpoint,
        "provenance": provenance,
        "not_run_notes": not_run_notes,
        "show_time": show_time,
        "show_day": show_day,
    }


def show_time(moment: datetime) -> str:
    return formats.date_format(timezone.localtime(moment), "DATETIME_FORMAT")


def show_day(day: date) -> str:
    return formats.date_format(timezone.localdate(day) if isinstance(day, datetime) else day)


def _told_of_findings(model: PredictiveModel) -> dict[str, list[Notice]]:
    mailed_at = Subquery(Outbox.objects.filter(notice=OuterRef("pk")).values("sent_at"))
    notices = Notice.objects.filter(subject_id=model.pk, key__startswith="finding:").annotate(mailed_at=mailed_at)
    told: dict[str, list[Notice]] = defaultdict(list)
    for notice in notices.select_related("user").order_by("pk"):
        told[notice.key].append(notice)
    return told


def _letters_sent(model: PredictiveModel) -> dict[str, list[str]]:
    sent = defaultdict(list)
    for letter in Outbox.objects.filter(subject_id=model.pk, notice=None).order_by("pk"):
        sent[letter.key].append(f"{letter.address}, {show_time(letter.sent_at) if letter.sent_at else 'not sent yet'}")
    return sent


def _version_record(version: Version) -> VersionRecord:
    return VersionRecord(
        version=version,
        inherits=bool(inherits_from(version)),
        audits=list(Audit.objects.filter(version=version)),
        worksheet=Worksheet.in_force(version),
        feed=Feed.of(version),
        baselines=list(Baseline.objects.filter(version=version).order_by("pk")),
        withdrawn=list(Dataset.objects.filter(version=version).exclude(withdrawn_at=None).order_by("pk")),
        checks=[_check_record(check) for check in Check.objects.filter(version=version)],
        assessments=Assessment.latest_of_each(version),
        assessment_count=Assessment.objects.filter(version=version).count(),
        replies=list(Reply.objects.filter(version=version)),
    )


def _check_record(check: Check) -> CheckRecord:
    current = check.current_runs()
    counts = Counter(dict(current.order_by().values_list("verdict").annotate(Count("pk"))))
    runs = list(current[:LISTED_PERIODS])
    detailed = {}
    if (first_failure := current.filter(verdict="fail").last()) and first_failure != runs[0]:
        detailed["First failure"] = first_failure
    if runs:
        detailed["Latest result"] = runs[0]
    return CheckRecord(
        check=check,
        counts={verdict: counts[verdict] for verdict in WORST_FIRST if counts[verdict]},
        runs=runs[::-1],
        trend=trend_chart(check),
        detailed=detailed,
        set_aside=check.runs.exclude(state=Run.State.CURRENT).count(),
    )
