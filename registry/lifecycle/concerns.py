from collections.abc import Iterator
from functools import partial

from django.db.models import Exists, OuterRef

from registry.concerns.finders import ConcernFinder, Models
from registry.models import Concern, Kind, PredictiveModel, Severity, Stage, Version, Waiver
from tenure_core.dates import show_day

from .gates import blocking_gates, lapsing_waivers, outdated_evidence

at_release = partial(Kind, page="registry:release")


class LapsingWaivers(ConcernFinder):
    waived = partial(
        at_release,
        urgency=6,
        topic="Waiver",
        evidence="“{record.title}” is still missing. It was waived until {due_on}.",
        section="approvals",
    )
    gate_waived = waived(
        "The gate “{record.title}” is not met. Its waiver runs until {due_on}.", Severity.MISSING, label="Waived"
    )
    gate_waiver_expired = waived(
        "The gate “{record.title}” is not met. Its waiver expired after {due_on}.", Severity.WRONG, label="Expired"
    )
    live_on_waiver = at_release(
        key="waiver:{record.pk}",
        step="Meet the gate “{record.title}”, whose waiver {ends} on {due_on}",
        due="Waived gate “{record.title}”",
        group="Waiver",
    )

    def among(self, models: Models) -> Iterator[Concern]:
        waived = Version.objects.filter(Exists(Waiver.objects.filter(version=OuterRef("pk"))), model__in=models)
        for version in waived.exclude(stage=Stage.RETIRED).select_related("model"):
            for waiver in lapsing_waivers(version):
                kind = self.gate_waiver_expired if waiver.has_expired else self.gate_waived
                yield kind(version, waiver, due_on=waiver.expires_on)
                if version.stage == Stage.LIVE:
                    urgency, ends = (3, "expired") if waiver.has_expired else (15, "expires")
                    yield self.live_on_waiver(version, waiver, due_on=waiver.expires_on, urgency=urgency, ends=ends)


class StageProgress(ConcernFinder):
    in_development = Kind(
        page="registry:move", step="Move the version to validation when it is ready", action="propose", urgency=80
    )
    not_live = at_release(step="See what it needs to go live", urgency=80)
    may_resume = at_release(step="Sign it live again once the cause is mended", action="approve", urgency=7)
    may_retire = Kind(page="registry:retire", step="Or retire it", action="propose", urgency=8)
    changed_since_audit = at_release(
        step="It has changed since it was audited: sign the audit and FMEA afresh, or make it a new version", urgency=3
    )
    evidence_outdated = at_release(
        "{what}", Severity.WRONG, urgency=5, topic="Outdated evidence", section="history", label="Outdated"
    )
    suspended = Kind("It has been suspended{how}", Severity.GRAVE, urgency=1, section="approvals", label="Suspended")
    restricted = Kind(
        "Its use is restricted: {version.restrictions_in_force}",
        Severity.CAUTION,
        urgency=1,
        topic="Restrictions",
        evidence="{version.restrictions_in_force}",
        section="reviews",
    )

    def of_version(self, version: Version) -> Iterator[Concern]:
        if version.stage in (Stage.PROPOSED, Stage.DEVELOPMENT):
            yield self.in_development(version)
        elif version.stage in (Stage.VALIDATION, Stage.APPROVED):
            yield self.not_live(version)
        elif version.stage == Stage.SUSPENDED:
            move = version.stage_changes.filter(to_stage=Stage.SUSPENDED).first()
            yield self.suspended(
                version, how=f" since {show_day(move.created_at)}. Reason: {move.why}" if move else "."
            )
            yield self.may_resume(version)
            yield self.may_retire(version)
        if outdated := outdated_evidence(version):
            yield self.changed_since_audit(version)
            yield from (self.evidence_outdated(version, what=text) for text in outdated)
        if version.restrictions_in_force:
            yield self.restricted(version)


class Replacements(ConcernFinder):
    replaced = Kind(
        step="Retire version {number} once it is no longer wanted for a rollback", action="propose", urgency=90
    )
    may_roll_back = at_release(step="Or roll back to it", action="approve", urgency=91)

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        for old in model.versions.all():
            if old.is_replaced:
                yield self.may_roll_back(old)
                for version in (old, model.leading):
                    yield self.replaced(version, link=old.url("registry:retire"), number=old.number)


class Releases(ConcernFinder):
    ready_to_go_live = at_release(task="Sign version {version.number} live: no gate blocks it", task_for="approve")

    def among(self, models: Models) -> Iterator[Concern]:
        never_live = Version.objects.filter(model__in=models, deployed_on=None).select_related("model")
        for version in never_live.filter(stage__in=(Stage.VALIDATION, Stage.APPROVED)):
            if not any(blocking_gates(version)):
                yield self.ready_to_go_live(version)
