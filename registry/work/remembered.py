"""Answers that cost many queries for each version, kept so that a page about thousands of them need not ask again.

An answer holds until the model's history or a policy gains an entry, the version's health changes, or the day
ends. The reminders job asks after each of these, so a page seldom has any to work out. No gate relies on them.
"""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet, Subquery

from registry.inventory.configuration import inherits_from
from registry.models import ChangeReview, RememberedAnswer, Version
from registry.models.health import health_now
from tenure_core import clock
from tenure_core.models import Entry


def remembered(question: str, versions: QuerySet[Version], work_out: Callable[[Version], Any]) -> dict[int, Any]:
    """By the id of each version. `work_out` returns something that JSON can hold, other than None."""
    if not versions.exists():
        return {}
    policies = (
        Entry.objects.filter(record_type__in=settings.TENURE_POLICY_RECORDS).values_list("sequence", flat=True).first()
    )
    last_entry = Subquery(Entry.objects.filter(subject_id=OuterRef("model")).values("sequence")[:1])
    states = versions.annotate(last_entry=last_entry, now=health_now("")).values_list("pk", "last_entry", "now")
    today = clock.today()
    stamps = {pk: f"{today} {policies} {entry} {health}" for pk, entry, health in states}
    kept = RememberedAnswer.objects.filter(question=question, version__in=versions.values("pk"))
    answers = {each.version_id: each.answer for each in kept if each.stamp == stamps.get(each.version_id)}
    new = [
        RememberedAnswer(question=question, version=version, stamp=stamps[version.pk], answer=work_out(version))
        for version in Version.objects.filter(pk__in=stamps.keys() - answers).select_related("model").order_by("pk")
    ]
    RememberedAnswer.objects.bulk_create(
        new, update_conflicts=True, unique_fields=["question", "version"], update_fields=["stamp", "answer"]
    )
    return answers | {each.version_id: each.answer for each in new}


def lineages(versions: QuerySet[Version]) -> dict[int, list[int]]:
    """For the id of each version, that id and then those of the versions whose audit and FMEA it inherits."""
    reviewed = versions.filter(Exists(ChangeReview.objects.filter(version=OuterRef("pk"))))
    earlier = remembered("inherits from", reviewed, lambda version: [each.pk for each in inherits_from(version)])
    return {pk: [pk, *earlier.get(pk, [])] for pk in versions.values_list("pk", flat=True)}
