"""The newest extract of a day stands for all of it, so no other rows of that day may come in by mistake."""

from datetime import date

from django.core.exceptions import ValidationError

from monitoring.models import Dataset, Feed
from monitoring.tables import table_of
from tenure.periods import Period
from tenure.tables.extracts import evenly_drawn
from tenure_core.dates import show_day


def refuse_to_hide_rows(new: Dataset) -> None:
    if new.kind != Dataset.Kind.BATCH or not new.days:
        return
    extracts = Dataset.in_use(new.version).filter(census__isnull=False)
    newest = {day: each for each in extracts.order_by("pk") for day in each.counted_days}
    for day in sorted(newest.keys() & map(date.fromisoformat, new.days)):
        old = newest[day]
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
    """A case keeps its hash, so those of the old sample that the new one's chance reaches must be there again."""
    schema = Feed.objects.get(version=new.version_id).schema
    ours, theirs = (table_of([each], schema).during(Period(day, "day", schema.zone)) for each in (new, old))
    expected = evenly_drawn(theirs, at_most=ours.census[day].chance)
    return 2 * expected.sharing_ids(ours).rows >= expected.rows
