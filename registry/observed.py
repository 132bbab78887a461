"""What the apps above know of a version, gathered from their observers."""

from datetime import datetime

from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Governed
from tenure_core.models.governed import fingerprint

from .hooks import EnabledCheck, Reading, observers
from .models import ChangeReview, Health, Snapshot, Version


def watches(version: Version) -> list[EnabledCheck]:
    return [watch for observer in observers() for watch in observer.watches(version)]


def failing(version: Version) -> list[EnabledCheck]:
    return [watch for watch in watches(version) if watch.failing_since] if version.health == Health.FAIL else []


def alarm_sources(version: Version) -> dict[str, Governed]:
    return {source: each for observer in observers() for source, each in observer.alarm_sources(version).items()}


def look_again(write: Write, version: Version) -> None:
    for observer in observers():
        observer.look_again(write, version)


def task(version: Version) -> str:
    return next(filter(None, (observer.task(version) for observer in observers())), "")


def typed_measures(version: Version) -> list[str]:
    return [name for observer in observers() for name in observer.typed_measures(version)]


def last_checked_at(version: Version) -> datetime | None:
    return max(filter(None, (observer.last_checked_at(version) for observer in observers())), default=None)


def series(version: Version, measure: str) -> list[Reading]:
    return next(filter(None, (observer.series(version, measure) for observer in observers())), [])


def validation(version: Version, measure: str) -> Reading | None:
    return next(filter(None, (observer.validation(version, measure) for observer in observers())), None)


def make_up(version: Version) -> dict[str, str]:
    parts = {name: " ".join(getattr(version, name).split()) for name in Version.TRAINING_RECORD}
    for observer in observers():
        parts |= observer.make_up(version)
    return parts


def make_up_digest(*versions: Version) -> str:
    return fingerprint([{name: text for name, text in make_up(each).items() if text} for each in versions])


def take_snapshot(version: Version, gate: str) -> None:
    with writing(SYSTEM, "administer") as write:
        write.add(Snapshot(version=version, gate=gate, make_up=make_up(version)), "snapshot_taken")


def changed_since_signed(version: Version, gate: str) -> dict[str, str]:
    snapshot = version.snapshots.filter(gate=gate).first()
    return changed_since(snapshot.make_up, version) if snapshot else {}


def changed_since(then: dict[str, str], version: Version) -> dict[str, str]:
    """Each part as it is now. Recording something that was blank then is no change."""
    now = make_up(version)
    return {name: now.get(name, "") for name, text in then.items() if text and now.get(name) != text}


def valid_change_review(version: Version) -> ChangeReview | None:
    review = version.change_reviews.first() if version.number > 1 else None
    return review if review and review.version_digest == make_up_digest(version, review.predecessor) else None


def inherits_from(version: Version) -> list[Version]:
    """The earlier versions whose audit and FMEA hold for this one, nearest first."""
    review = valid_change_review(version)
    return [review.predecessor, *inherits_from(review.predecessor)] if review else []
