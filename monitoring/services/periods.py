"""What people say of the period of a batch that has no times, when it is sent and afterwards."""

from itertools import islice

from django.core.exceptions import ValidationError

from monitoring.cohorts.forgetting import take_in_again_from
from monitoring.models import Check, Dataset, Feed
from monitoring.placing import is_still_to_come, places_among
from monitoring.tables import table_of
from tenure.errors import Refused
from tenure.period_labels import Doubt, Label, read_label
from tenure.tables.sketches import sketches_of
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.ledger.write import writing
from tenure_core.models import Actor

from .checks import make_checks_due
from .oversight import require_may_change, stake_in_file, stake_in_health, tell_reviewers


def refuse_impossible_place(batch: Dataset) -> None:
    if batch.is_placed and is_still_to_come(batch.covers, batch.created_at):
        arrival = show_day(batch.created_at)
        text = f"“{batch.covers}” had not begun on {arrival}, when the batch came. It would hide every later one."
        raise ValidationError({"covers": text})
    if (old := batch.replaces) is None:
        return
    if not batch.is_placed:
        raise ValidationError({"replaces": "Only a batch without times takes another’s place. Leave this out."})
    if old.version_id != batch.version_id or not old.is_placed or old.created_at >= batch.created_at:
        raise ValidationError({"replaces": "Choose one of this version’s batches that came before this one."})


def refuse_another_place(again: Dataset, stored: Dataset) -> None:
    """The same rows are stored once, so what is said of them the second time would be lost."""
    has_new_label = again.covers not in ("", stored.covers)
    if not stored.is_placed or (not has_new_label and again.replaces in (None, stored.replaces)):
        return
    place = places_among(list(Dataset.without_times(stored.version_id)))[stored.pk]
    label = read_label(again.covers)
    meant = label.spans_begun_by(again.created_at.date()) if isinstance(label, Label) else ()
    replaced = place.replacement.old if place.replacement else None
    if (has_new_label and place.span not in list(islice(meant, 2))) or again.replaces not in (None, replaced):
        raise ValidationError(
            f"These rows are already here, as {stored} (file {stored.pk}), placed at {place.when}. If that is wrong, "
            "use “Correct the period”, under Data. If these should be new rows, check the export."
        )


def stake_in_period(batch: Dataset) -> str:
    """A failing batch could be moved back, or a sound one moved past it."""
    stakes = (stake_in_health(check) for check in Check.enabled_for(batch.version))
    return stake_in_file(batch) or next(filter(None, stakes), "")


def correct_period(actor: Actor, batch: Dataset, covers: str, reason: str, replaces: Dataset | None = None) -> Dataset:
    """A label with no year is still counted from the batch's arrival."""
    with writing(actor, "view", batch) as write:
        version = batch.version
        require_may_change(actor, version, stake_in_period(batch))
        version.refuse_if_retired()
        refuse_if_fixed(batch)
        if not reason.strip():
            raise ValidationError({"reason": "Say why."})
        if (covers, replaces) == (batch.covers, batch.replaces):
            raise ValidationError("That is what it has now.")
        if covers and covers != batch.covers and isinstance(doubt := read_label(covers), Doubt):
            raise ValidationError({"covers": f"“{covers}” {doubt}. Write it like March 2026, or 2026-03-04."})
        batch.covers = covers
        batch.replaces = replaces
        refuse_impossible_place(batch)
        write.change(batch, {"covers": covers, "replaces": replaces}, "period_corrected", reason)
        # Whether it repeats another batch's cases depends on their periods.
        take_in_again_from(batch)
        make_checks_due(version)
        tell_reviewers(write, version, f"corrected the period of {batch}")
    return batch


def refuse_if_fixed(batch: Dataset) -> None:
    if not batch.is_placed:
        raise Refused("Only a batch whose rows have no times has a period to correct.")
    if batch.withdrawn_at:
        raise Refused("This file is withdrawn.")
    if batch.erased_at:
        raise Refused("Its rows were purged, so it cannot be judged again in another place.")


def stake_in_withdrawal(dataset: Dataset) -> str:
    """Beside the file's own results: a batch that is then taken for its replacement moves back, with its failure."""
    if (stake := stake_in_file(dataset)) or not dataset.is_placed:
        return stake
    records = list(Dataset.without_times(dataset.version_id))
    before = places_among(records)
    for record in (each for each in records if each == dataset):
        record.withdrawn_at = clock.now()
    after = places_among(records)
    moved = (each for each in records if not each.withdrawn_at and after[each.pk].order < before[each.pk].order)
    failing = next(filter(stake_in_file, moved), None)
    return f"A check failed on {failing}, which would move back to this file’s place" if failing else ""


def sketch_older_batches(feed: Feed) -> None:
    """Those that an earlier release stored. Any other is sketched as it is read."""
    for batch in Dataset.without_times(feed.version_id).filter(sketch__isnull=True):
        try:
            sketch = {} if batch.erased_at else sketches_of(table_of([batch], feed.schema))
        except (Refused, FileNotFoundError):
            # It was withdrawn before the columns changed, or has just been erased.
            sketch = {}
        Dataset.objects.filter(pk=batch.pk).update(sketch=sketch)
