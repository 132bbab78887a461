"""Drafting and approving a version's guard. Fitting is done before the ledger is locked."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from diagnostics.cases import feed_with_outcomes, whole_files
from monitoring.models import Check, Dataset, Feed
from monitoring.services.checks import add_check, default_period, make_checks_due, taken_over
from monitoring.tables import table_of
from registry.inventory.configuration import changed_since, configuration_of
from registry.models import Version
from registry.work.recipients import responsible_for
from tenure.checks.withheld import Withheld
from tenure.guard import Guard
from tenure.guard.spec import Spec
from tenure_core import files
from tenure_core.access import require
from tenure_core.errors import Conflict
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Actor
from tenure_core.notices import notify
from tenure_core.signing import signing
from tenure_core.uploads import Upload

from .differences import differences
from .measuring import measure
from .models import GuardRevision

GATE = "guard"


def fitting_sets(version: Version) -> list[Dataset]:
    """The reference first. A model's errors on its training data are too small to set limits by."""
    return [each for each in whole_files(version) if each.kind != Dataset.Kind.TRAINING]


def fit_guard(
    actor: Actor,
    version: Version,
    dataset: Dataset | None = None,
    coverage: float = 0.9,
    rivals: Sequence[str] = (),
    ignore: Sequence[str] = (),
    reason: str = "",
) -> GuardRevision:
    """The limits and wording of the guard before it, or of the earlier version's, are kept as far as they apply."""
    from tenure.guard.fitting import fit_spec

    require(actor, "edit", version)
    version.refuse_if_retired()
    feed = feed_with_outcomes(version)
    offered = fitting_sets(version)
    schema = feed.schema
    if (dataset := dataset or offered[0]) not in offered:
        raise ValidationError({"dataset": "Choose this version’s reference, or one of its test or external sets."})
    if not set(rivals) <= {column.name for column in schema.having("aside")}:
        raise ValidationError({"rivals": "Another model’s predictions must be in a column that is set aside."})
    if not set(ignore) <= {column.name for column in schema.having("input", "group")}:
        raise ValidationError({"ignore": "Only inputs can be left unwatched."})
    table = table_of([dataset], schema)
    guard = Guard(fit_spec(table, list(dict.fromkeys(rivals)), coverage, feed.threshold, ignore=ignore))
    if earlier := GuardRevision.newest(version) or GuardRevision.before(version):
        guard = _with_choices_of(earlier.guard.spec, guard)
    return _draft(actor, version, guard, dataset, reason, "fitted")


def upload_guard(actor: Actor, version: Version, upload: Upload, reason: str = "") -> tuple[GuardRevision, bool]:
    """The flag is False if the same guard is already the draft, or is in force with no draft after it."""
    require(actor, "edit", version)
    guard = Guard.load(upload.path, upload.name)
    # Whether the model is suspended is for the registry to say.
    guard.resume()
    if feed := Feed.of(version):
        known = {column.name for column in feed.schema.columns}
        if absent := [name for name in guard.spec.columns if name not in known]:
            raise ValidationError(f"The guard reads {', '.join(absent[:5])}, which this version’s data does not have.")
    latest = GuardRevision.newest(version)
    if latest and latest.guard.spec == guard.spec and not changed_since(latest.make_up, version):
        return latest, False
    return _draft(actor, version, guard, None, reason, "uploaded"), True


def adjust_guard(
    actor: Actor,
    record: GuardRevision,
    limits: Mapping[str, Any] | None = None,
    wording: Mapping[str, Any] | None = None,
    reason: str = "",
    seen_revision: int | None = None,
) -> GuardRevision:
    """What is not given keeps its value. A signed guard stays as it is, and the result is a new draft."""
    require(actor, "edit", record)
    guard = record.guard.adjusted(**limits or {}).reworded(**wording or {})
    read = record.file
    content = _content(guard, record.version, record.dataset)
    with writing(actor, "edit", record) as write:
        draft = GuardRevision.draft(record.version)
        if record != (draft or GuardRevision.in_force(record.version)):
            later = f"Revision {draft.number} is being drafted" if draft else "This revision is no longer in use"
            raise ValidationError(f"{later}. Make your changes to the newest one.")
        if draft and (record.file != read or seen_revision not in (None, record.revision)):
            raise Conflict(record.revision, differences(record.guard.spec, guard.spec))
        return _save(write, record.version, content | {"make_up": record.make_up}, reason, "adjusted")


def discard_guard(actor: Actor, record: GuardRevision) -> GuardRevision:
    with writing(actor, "edit", record) as write:
        record.version.refuse_if_retired()
        return write.change(record, {"discarded": True}, "discarded")


def approve_guard(actor: Actor, record: GuardRevision, password: str, seen_digest: str | None = None) -> GuardRevision:
    with signing(actor, "approve", record, password) as write:
        version = write.sign(record, seen_digest).version
        _watch(write, record)
        notify(
            set(responsible_for(version.model)) - {write.user},
            record,
            key=f"guard:{record.pk}",
            title=f"{version}: revision {record.number} of its guard is in force",
            body=f"{record.trade_sentence}\n\n{record.signature}",
            link=record.get_absolute_url(),
        )
    return record


def _watch(write: Write, record: GuardRevision) -> None:
    """A new edition of the check applies from its newest period, so earlier ones keep the guard that they had."""
    version = record.version
    checks = list(Check.objects.filter(version=version, kind=Withheld.key))
    for check in checks:
        write.change(check, {"edition": check.edition + 1}, reason=f"{record.citation} was approved.")
    if not checks and (feed := Feed.of(version)):
        earlier = [(method.model_dump(), period) for method, period in taken_over(feed) if isinstance(method, Withheld)]
        for parameters, period in earlier or [({}, default_period(feed))]:
            add_check(SYSTEM, version, Withheld.key, parameters, period)
    make_checks_due(version)


def _draft(
    actor: Actor, version: Version, guard: Guard, dataset: Dataset | None, reason: str, event: EventCode
) -> GuardRevision:
    content = _content(guard, version, dataset)
    with writing(actor, "edit", version) as write:
        return _save(write, version, content | {"make_up": configuration_of(version)}, reason, event)


def _content(guard: Guard, version: Version, dataset: Dataset | None) -> dict[str, Any]:
    """Runs the guard and stores its file, so call it before the ledger is locked."""
    measured = measure(guard, version, dataset)
    return {
        "file": files.store_bytes(guard.to_json().encode()),
        "dataset": dataset,
        "limits": guard.limits.to_stored(),
        "wording": guard.wording.to_stored(),
        "measures": measured.trades.to_stored() if measured else None,
        "measured_on": measured.dataset if measured else None,
    }


def _save(write: Write, version: Version, content: dict[str, Any], reason: str, event: EventCode) -> GuardRevision:
    version.refuse_if_retired()
    draft = GuardRevision.draft(version)
    number = GuardRevision.objects.filter(version=version).count() + 1
    if draft is None and (in_force := GuardRevision.in_force(version)):
        if not reason.strip():
            raise ValidationError({"reason": "A guard is already in force. Say why it is to change."})
        # Added as a copy, so that the history shows what is changed.
        copied = {name: getattr(in_force, name) for name in content}
        draft = write.add(GuardRevision(version=version, number=number, **copied), "began")
    if draft is None:
        return write.add(GuardRevision(version=version, number=number, reason=reason, **content), event, reason)
    return write.change(draft, content | {"reason": reason or draft.reason}, event, reason)


def _with_choices_of(earlier: Spec, guard: Guard) -> Guard:
    spec = guard.spec
    limits = earlier.limits.model_dump()
    kinds = {each.name: each.kind for each in spec.inputs}
    limits["required"] = [name for name in limits["required"] if name in kinds]
    limits["ranges"] = {name: ends for name, ends in limits["ranges"].items() if kinds.get(name) == "number"}
    if earlier.error_name != spec.error_name:
        del limits["most_error"], limits["error_ratio"]
    names = {name: called for name, called in earlier.wording.names.items() if name in spec.columns}
    return guard.adjusted(**limits).reworded(**earlier.wording.model_dump() | {"names": names})
