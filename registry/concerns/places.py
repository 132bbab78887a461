"""The concerns of one model that its page, its review and its dossier show. `work.queries` has the lists."""

from collections.abc import Callable, Collection
from datetime import datetime

from registry.models import Concern, Decision, PredictiveModel, Severity, Version

from .finders import FINDERS, Place, find, has_next_steps
from .table import current_marks


def next_steps(version: Version) -> list[Concern]:
    """From the table as far as that is current. It writes nothing, so the page never waits for the ledger's lock."""
    model = version.model
    marks = current_marks().filter(model=model).values_list("scope", flat=True)
    current = set() if model.leading.is_retired else set(marks)
    stored = Concern.objects.filter(model=model, scope__in=current).select_related("version", "owner")
    in_service = has_next_steps(version)
    fresh = _afresh(model, "step", lambda each: in_service and each == version, but=current)
    steps = [
        each.seen_from(version)
        for each in [*stored, *fresh]
        if each.kind.step and (each.version_id == version.pk or (each.version_id is None and in_service))
    ]
    return sorted(steps, key=lambda step: (step.urgency, step.as_step))


def period_start(version: Version) -> datetime:
    """A review weighs the time since then."""
    last = Decision.objects.filter(version__model=version.model, completes_review=True).first()
    return (last or version.model).created_at


def review_evidence(version: Version) -> list[Concern]:
    found = _afresh(version.model, "topic", lambda each: each == version)
    return [each.seen_from(version) for each in found if each.version_id in (None, version.pk)]


def period_evidence(version: Version) -> list[dict[str, str]]:
    return [each.as_evidence for each in review_evidence(version)]


def dossier_summary(model: PredictiveModel) -> list[Concern]:
    """The gravest first, and then by version: the one that leads, the newest, and last the model as a whole."""
    found = _afresh(model, "section", lambda each: not each.is_retired)
    if model.leading.is_retired:
        found = [each for each in found if each.version]
    has_several = model.versions.count() > 1
    for each in found:
        if each.version and has_several:
            state = " (retired)" if each.version.is_retired else ""
            each.text = f"Version {each.version.number}{state}: {each.text}"
        # What a version in preparation still lacks must not crowd out the one in use.
        if each.severity == Severity.MISSING and each.version not in (None, model.leading):
            each.label = each.words(each.kind.label) or "Missing"
            each.severity = Severity.CAUTION

    def place_of(each: Concern) -> tuple[int, ...]:
        return each.severity, each.version != model.leading, -each.version.number if each.version else 0, each.urgency

    return sorted(found, key=place_of)


def _afresh(
    model: PredictiveModel, place: Place, covers: Callable[[Version], bool], but: Collection[str] = ()
) -> list[Concern]:
    finders = [finder for finder in FINDERS if finder.serves(place) and finder.scope not in but]
    found = find(PredictiveModel.objects.filter(pk=model.pk), finders, covers) if finders else ()
    return [each for each in found if getattr(each.kind, place)]
