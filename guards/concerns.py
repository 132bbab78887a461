from collections.abc import Iterator
from functools import partial

from django.urls import reverse

from monitoring.column_changes import files_read_again
from monitoring.models import Baseline, Check, Feed
from registry.concerns.finders import ConcernFinder, Models
from registry.inventory.configuration import changed_since
from registry.models import Concern, Kind, Stage, Version
from tenure.checks.withheld import Withheld
from tenure.guard import Guard
from tenure.schema import Schema
from tenure_core.models.governed import fingerprint

from .models import GuardRevision
from .summary import summary_of

to_guard = partial(Kind, page="guards:tab", action="edit", urgency=30)


class Guarding(ConcernFinder):
    guard_to_refit = to_guard(step="Fit the guard again")
    guard_to_approve = to_guard(step="Approve the guard", action="approve", urgency=45)
    guard_unmonitored = to_guard(step="Monitor the share of cases that the guard withholds")
    guard_to_fit = to_guard(step="Fit a guard, as version {number} has")

    def of_version(self, version: Version) -> Iterator[Concern]:
        draft = GuardRevision.draft(version)
        if draft and outdated(draft):
            yield self.guard_to_refit(version, link=draft.get_absolute_url())
        elif draft:
            yield self.guard_to_approve(version, draft, link=reverse("guards:approve", args=[draft.pk]))
        elif record := GuardRevision.in_force(version):
            if outdated(record):
                yield self.guard_to_refit(version)
            if Baseline.of(version) and not Check.objects.filter(version=version, kind=Withheld.key).exists():
                link = reverse("monitoring:add-check", args=[version.model.key, version.number, Withheld.key])
                yield self.guard_unmonitored(version, link=link)
        elif before := GuardRevision.before(version):
            yield self.guard_to_fit(version, number=before.version.number)


class DraftGuards(ConcernFinder):
    guard_unapproved = Kind(task="Approve the guard of version {version.number}", task_for="approve", priority=40)

    def among(self, models: Models) -> Iterator[Concern]:
        drafts = GuardRevision.objects.filter(version__model__in=models, signature=None, discarded=False)
        for draft in drafts.exclude(version__stage=Stage.RETIRED).select_related("version__model"):
            link = reverse("guards:approve", args=[draft.pk])
            yield self.guard_unapproved(draft.version, draft, link=link, since=draft.created_at)


class GuardInForce(ConcernFinder):
    guarded = Kind("{summary}", topic="Guard")

    def of_version(self, version: Version) -> Iterator[Concern]:
        if summary := summary_of(version):
            said = [summary.text, *(each.text for each in outdated(summary.revision))]
            yield self.guarded(version, summary.revision, summary=" ".join(said))


class OutdatedGuard:
    guard_data_withdrawn = Kind("The data that the guard was fitted on has been withdrawn.", key="data:{record.pk}")
    guard_columns_changed = Kind(
        "Since the guard was fitted, this version’s columns have changed.", key="data:{record.pk}"
    )
    changed_since_fitted = Kind(
        "Since the guard was fitted, this version has changed in its {parts}.", key="changed:{digest}"
    )
    guard_threshold_differs = Kind(
        lambda each: "The guard was fitted at a threshold of {own:g}, and this version’s is {now:g}.".format(
            **each.facts
        ),
        key="threshold:{record.pk}:{now}",
    )
    guard_classes_differ = Kind(
        "The guard takes the columns of probabilities for other classes than this version does. Fit it again.",
        key="classes:{record.pk}",
    )


def outdated(record: GuardRevision) -> list[Concern]:
    """Why a guard may no longer describe its version. Only fitting it again cures that, and not other limits."""
    version = record.version
    found = []
    if record.dataset and record.lost_its_data:
        was_read_again = record.dataset.pk in files_read_again(record.dataset.version)
        kind = OutdatedGuard.guard_columns_changed if was_read_again else OutdatedGuard.guard_data_withdrawn
        found.append(kind(version, record))
    if changed := changed_since(record.make_up, version):
        parts = ", ".join(name.replace("_", " ") for name in changed)
        found.append(OutdatedGuard.changed_since_fitted(version, record, parts=parts, digest=fingerprint(changed)))
    own = record.guard.spec.threshold
    feed = Feed.of(version)
    # Uploading the same file again renews the record of what it was fitted to, but not its threshold.
    if "threshold" not in changed and own is not None and feed and feed.threshold not in (None, own):
        found.append(OutdatedGuard.guard_threshold_differs(version, record, own=own, now=feed.threshold))
    if feed and _pairs_otherwise(record.guard, feed.schema):
        found.append(OutdatedGuard.guard_classes_differ(version, record))
    return found


def _pairs_otherwise(guard: Guard, schema: Schema) -> bool:
    """The first release dealt columns to classes in order, and an uploaded guard may have been told otherwise."""
    own = dict(zip(guard.spec.predictors[0].columns, guard.spec.classes, strict=False))
    stated = zip(schema.class_columns, schema.classes, strict=False)
    return any(own.get(column, label) != label for column, label in stated)
