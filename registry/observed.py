"""What the apps above know of a version, gathered from their observers."""

from datetime import datetime

from tenure_core.models.governed import canonical_json, sha256

from .hooks import Reading, observers
from .models import ChangeReview, Version


def check_names(version: Version) -> list[str]:
    return [name for observer in observers() for name in observer.check_names(version)]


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


def make_up_digest(version: Version) -> str:
    return sha256(canonical_json({name: text for name, text in make_up(version).items() if text}))


def valid_change_review(version: Version) -> ChangeReview | None:
    review = version.change_reviews.first()
    return review if review and review.version_digest == make_up_digest(version) else None


def inherits_from(version: Version) -> list[Version]:
    """The earlier versions whose audit and FMEA hold for this one, nearest first."""
    review = valid_change_review(version)
    return [review.predecessor, *inherits_from(review.predecessor)] if review else []
