"""What a version consists of. Signed evidence holds for as long as that stays the same."""

from django.db.models import Exists, OuterRef, QuerySet

from registry.hooks import CONFIGURATION_PARTS
from registry.models import ChangeReview, Snapshot, Version
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tenure_core.models.governed import fingerprint


def configuration_of(version: Version) -> dict[str, str]:
    parts = {name: " ".join(getattr(version, name).split()) for name in Version.TRAINING_RECORD}
    for provide in CONFIGURATION_PARTS:
        parts |= provide(version)
    return parts


def configuration_digest(*versions: Version) -> str:
    return fingerprint([{name: text for name, text in configuration_of(each).items() if text} for each in versions])


def take_snapshot(version: Version, gate: str) -> None:
    """It keeps the text itself. With a hash, striking out a name would outdate the audit."""
    with writing(SYSTEM, "administer") as write:
        write.add(Snapshot(version=version, gate=gate, make_up=configuration_of(version)), "snapshot_taken")


def changed_since_signed(version: Version, gate: str) -> dict[str, str]:
    snapshot = version.snapshots.filter(gate=gate).first()
    return changed_since(snapshot.make_up, version) if snapshot else {}


def changed_since(then: dict[str, str], version: Version) -> dict[str, str]:
    """Each part as it is now. Recording something that was blank then is no change."""
    now = configuration_of(version)
    return {name: now.get(name, "") for name, text in then.items() if text and now.get(name) != text}


def valid_change_review(version: Version) -> ChangeReview | None:
    review = version.change_reviews.first() if version.number > 1 else None
    return review if review and review.version_digest == configuration_digest(version, review.predecessor) else None


def inherits_from(version: Version) -> list[Version]:
    """The earlier versions whose audit and FMEA hold for this one, nearest first."""
    review = valid_change_review(version)
    return [review.predecessor, *inherits_from(review.predecessor)] if review else []


def lineages(versions: QuerySet[Version]) -> dict[int, list[int]]:
    """For the id of each version, that id and then those of the versions whose audit and FMEA it inherits."""
    reviewed = versions.filter(Exists(ChangeReview.objects.filter(version=OuterRef("pk"))))
    earlier = {version.pk: [each.pk for each in inherits_from(version)] for version in reviewed}
    return {pk: [pk, *earlier.get(pk, [])] for pk in versions.values_list("pk", flat=True)}
