"""When reminders fall due, and when they go further up."""

from datetime import date, timedelta

from registry.models import Concern

DAYS_BEFORE = (30, 7, 1)
OVERDUE_EVERY_DAYS = 7
# Days overdue. Each falls on a weekly reminder.
TO_MODEL_OWNER_AFTER = 8
TO_APPROVERS_AFTER = 15


def horizon(today: date) -> date:
    """The last due date of which anyone has been reminded."""
    return today + timedelta(days=max(DAYS_BEFORE))


def latest_step(item: Concern, today: date) -> date:
    """The last day, up to today, on which a reminder fell due. After an outage only this one is sent."""
    assert item.due_on
    late = (today - item.due_on).days
    if late > 0:
        return today - timedelta(days=(late - 1) % OVERDUE_EVERY_DAYS)
    return item.due_on - timedelta(days=min(days for days in DAYS_BEFORE if days >= -late))
