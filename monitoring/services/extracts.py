"""The newest extract of a day stands for all of it, so no other rows of that day may come in by mistake."""

from datetime import date

from django.core.exceptions import ValidationError

from monitoring.models import Dataset, Feed
from monitoring.tables import table_of
from tenure.periods import Period
from tenure.tables.extracts import evenly_drawn
from tenure_core.dates import show_day

# A file of which fewer cases would be drawn cannot be told from one that the extract holds.
LEAST_DRAWN = 20


def refuse_to_hide_rows(new: Dataset) -> None:
    if new.kind != Dataset.Kind.BATCH or not new.days:
        return
    batches = Dataset.in_use(new.version).filter(kind=Dataset.Kind.BATCH).order_by("pk")
    newest = {day: each for each in batches.filter(census__isnull=False) for day in each.counted_days}
    replaced = [(day, newest[day]) for day in map(date.fromisoformat, new.days) if day in newest]
    # A source counts all of a day, and one that is held up by a file would bring no later day.
    if new.census and new.source_id is None:
        first_counted = new.counted_days.keys() - newest.keys()
        for file in batches.filter(census__isnull=True):
            replaced += [(day, file) for day in map(date.fromisoformat, file.days) if day in first_counted]
    for day, old in replaced:
        if not new.census:
            raise ValidationError(
                f"The rows of {show_day(day)} were counted in a warehouse. Correct them there, or withdraw {old}."
            )
        is_same_source = new.source_id is not None and new.source_id == old.source_id
        if not is_same_source and not _has_same_cases(new, old, day):
            raise ValidationError(
                f"{old} has other cases of {show_day(day)}, which these would replace. Send each day whole, from "
                "midnight in the model’s time zone, or withdraw that file first."
            )


def _has_same_cases(new: Dataset, old: Dataset, day: date) -> bool:
    """A case keeps its hash, so those of the old sample that the new one's chance reaches must be there again.

    Of an ordinary file, that share of its cases must be.
    """
    schema = Feed.objects.get(version=new.version_id).schema
    ours, theirs = (table_of([each], schema).during(Period(day, "day", schema.zone)) for each in (new, old))
    chance = ours.census[day].chance
    if not old.census:
        drawn = chance * theirs.rows
        return drawn < LEAST_DRAWN or 2 * theirs.sharing_ids(ours).rows >= drawn
    expected = evenly_drawn(theirs, at_most=chance)
    return 2 * expected.sharing_ids(ours).rows >= expected.rows
