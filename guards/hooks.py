"""What guards give to the registry and to monitoring."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from django.urls import reverse

from monitoring.column_changes import files_read_again
from monitoring.models import Baseline, Check, Dataset, Feed
from registry.hooks import Card, Errand, Evidence, Gate, Obstacle, Section, Step
from registry.inventory.configuration import changed_since
from registry.models import PredictiveModel, Stage, Version
from registry.work.waiting import signable
from tenure.checks.withheld import InForce, Withheld
from tenure.errors import Refused
from tenure.guard import Guard
from tenure.methods import Method
from tenure.schema import Schema
from tenure_core.models import User
from tenure_core.models.governed import fingerprint

from .models import GuardRevision
from .services import GATE
from .serving import suspensions
from .summary import summary_of


class Guards(Section):
    label = "Guard"
    url_name = "guards:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        draft = GuardRevision.draft(version)
        if draft and outdated(draft):
            yield Step(30, "Fit the guard again", draft.get_absolute_url(), "edit")
        elif draft:
            yield Step(45, "Approve the guard", reverse("guards:approve", args=[draft.pk]), "approve")
        elif record := GuardRevision.in_force(version):
            if outdated(record):
                yield Step(30, "Fit the guard again", version.url(self.url_name), "edit")
            if Baseline.of(version) and not Check.objects.filter(version=version, kind=Withheld.key).exists():
                link = reverse("monitoring:add-check", args=[version.model.key, version.number, Withheld.key])
                yield Step(30, "Monitor the share of cases that the guard withholds", link, "edit")
        elif before := GuardRevision.before(version):
            yield Step(30, f"Fit a guard, as version {before.version.number} has", version.url(self.url_name), "edit")

    def cards(self, version: Version) -> Iterator[Card]:
        if summary := summary_of(version):
            yield Card("guards/card.html", {"guard_summary": summary})

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        if summary := summary_of(version):
            text = " ".join([summary.text, *(each.text for each in outdated(summary.revision))])
            yield Evidence(topic="Guard", text=text, link=summary.revision.get_absolute_url())


def outdated(record: GuardRevision) -> list[Obstacle]:
    """Why a guard may no longer describe its version. Only fitting it again cures that, and not other limits."""
    found, link = [], record.get_absolute_url()
    if record.dataset and record.lost_its_data:
        found.append(Obstacle(f"data:{record.pk}", _loss_of(record.dataset), link))
    if changed := changed_since(record.make_up, record.version):
        parts = ", ".join(name.replace("_", " ") for name in changed)
        text = f"Since the guard was fitted, this version has changed in its {parts}."
        found.append(Obstacle(f"changed:{fingerprint(changed)}", text, link))
    own, feed = record.guard.spec.threshold, Feed.of(record.version)
    # Uploading the same file again renews the record of what it was fitted to, but not its threshold.
    if "threshold" not in changed and own is not None and feed and feed.threshold not in (None, own):
        text = f"The guard was fitted at a threshold of {own:g}, and this version’s is {feed.threshold:g}."
        found.append(Obstacle(f"threshold:{record.pk}:{feed.threshold}", text, link))
    if feed and _pairs_otherwise(record.guard, feed.schema):
        text = "The guard takes the columns of probabilities for other classes than this version does. Fit it again."
        found.append(Obstacle(f"classes:{record.pk}", text, link))
    return found


def _pairs_otherwise(guard: Guard, schema: Schema) -> bool:
    """The first release dealt columns to classes in order, and an uploaded guard may have been told otherwise."""
    own = dict(zip(guard.spec.predictors[0].columns, guard.spec.classes, strict=False))
    stated = zip(schema.class_columns, schema.classes, strict=False)
    return any(own.get(column, label) != label for column, label in stated)


def _loss_of(dataset: Dataset) -> str:
    if dataset.pk in files_read_again(dataset.version):
        return "Since the guard was fitted, this version’s columns have changed."
    return "The data that the guard was fitted on has been withdrawn."


class ApprovedGuard(Gate):
    """Not inheritable: a guard describes one fitted model's errors."""

    key, title = GATE, "Approved guard"

    def binds(self, version: Version) -> bool:
        """A guarded version gives way to an unguarded one only by a waiver."""
        has_own = GuardRevision.objects.filter(version=version, discarded=False).exists()
        return has_own or GuardRevision.before(version) is not None

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        if record := GuardRevision.in_force(version):
            yield from outdated(record)
        else:
            yield Obstacle("guard", "No guard of this version is approved.", version.url("guards:tab"))


def unapproved_guards(models: QuerySet[PredictiveModel], user: User) -> Iterator[Errand]:
    drafts = GuardRevision.objects.filter(
        version__model__in=signable(models, user, "approve"), signature=None, discarded=False
    )
    for draft in drafts.exclude(version__stage=Stage.RETIRED).select_related("version__model"):
        what, link = f"Approve the guard of version {draft.version.number}", reverse("guards:approve", args=[draft.pk])
        yield Errand(what, draft.version.model, link, draft.created_at)


def equip_check(version: Version, method: Method) -> Method:
    if not isinstance(method, Withheld):
        return method
    if (record := GuardRevision.in_force(version)) is None:
        raise Refused("It needs an approved guard.")
    return method.under(InForce(record.guard, f"{record.citation} was applied to every row.", suspensions(version)))
