"""Two years of reminders, compared with a timetable that is worked out here without Tenure's code."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytest

from fmea.rows.services import add_failure_mode, close_action
from fmea.worksheets.services import start_worksheet
from registry.findings.services import close_finding
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work
from tenure_core.models import Reminder
from tests.support import governance

pytestmark = pytest.mark.slow

ZONE = ZoneInfo("America/New_York")
FIRST, LAST = date(2030, 1, 1), date(2031, 12, 31)
CLOCK_CHANGES = [date(2030, 3, 10), date(2030, 11, 3), date(2031, 3, 9), date(2031, 11, 2)]
MONTH_ENDS = [
    date(year + month // 12, month % 12 + 1, 1) - timedelta(1) for year in (2030, 2031) for month in range(1, 13)
]


def days(first, last):
    return [first + timedelta(number) for number in range((last - first).days + 1)]


OUTAGE = days(date(2030, 6, 24), date(2030, 6, 30))
REFUSING = days(date(2030, 10, 28), date(2030, 11, 7)) + days(date(2031, 2, 27), date(2031, 3, 2))
# To keep the test short, Tenure runs daily only around these and at the turn of each month, and otherwise on Mondays.
EVENTFUL = {day + timedelta(offset) for day in [*CLOCK_CHANGES, *OUTAGE, *REFUSING] for offset in range(-2, 4)}
RUNNING = [
    day
    for day in days(FIRST, LAST)
    if day not in OUTAGE and (day in EVENTFUL or day in MONTH_ENDS or day.day == 1 or day.weekday() == 0)
]


class Item(NamedTuple):
    what: str
    owner: str
    due: date
    # It is dealt with before that day's reminders.
    done: date = date.max


def expected_in_inboxes(items):
    told = set()
    for item in items:
        for offset in (-30, -7, -1, *range(1, 730, 7)):
            step = item.due + timedelta(offset)
            day = next((each for each in RUNNING if each >= step), date.max)
            late = (day - item.due).days
            if step > FIRST and day < item.done:
                people = {item.owner, *["owner"] * (late >= 8), *["approver"] * (late >= 15)}
                told |= {(person, day, item) for person in people}
    return told


def expected_by_mail(told):
    """Whatever the server refused comes on the first day that it does not, unless it is done by then."""
    accepted = [day for day in RUNNING if day not in REFUSING]
    mailed = {(person, next(each for each in accepted if each >= day), item) for person, day, item in told}
    return {(person, day, item) for person, day, item in mailed if day < item.done}


def as_lines(told):
    return Counter((person, day, f"Loan default: {item.what}", item.due) for person, day, item in told)


def moments(day):
    """Just after midnight, or just before, when UTC has another date. Every few hours when the clocks change."""
    if day in CLOCK_CHANGES:
        times = [time(0, 10), time(1, 30), time(1, 30, fold=1), time(3, 30), time(23, 50)]
    else:
        times = [time(0, 10) if day.month % 2 else time(23, 50)]
    return [datetime.combine(day, each, ZONE) for each in times]


def plan(cast, model):
    """The items, and what people do on each day."""
    version, deeds = model.leading, defaultdict(list)
    governance.describe(cast, model)
    governance.agree(cast, model, review_months=6)
    governance.sign_audit(cast, version)
    worksheet = start_worksheet(cast.owner, version)
    action = {"action": "Add a rule", "action_owner": cast.validator, "action_due_on": date(2030, 6, 25)}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", **action})
    governance.waive(cast, version, "fmea", days=303)
    governance.go_live(cast, version)
    items = [
        Item("Periodic review", "owner", date(2030, 7, 1), done=date(2030, 8, 31)),
        Item("Periodic review", "owner", date(2031, 2, 28), done=date(2031, 3, 31)),
        Item("Periodic review", "owner", date(2031, 9, 30), done=date(2031, 10, 2)),
        Item("FMEA action “Add a rule”", "validator", date(2030, 6, 25), done=date(2030, 7, 20)),
        Item("Repeat audit", "owner", date(2031, 1, 1), done=date(2031, 1, 31)),
        Item("Waived gate “Approved FMEA”", "owner", date(2030, 10, 31)),
        Item("Waived gate “Diagnostics on held-out cases”", "owner", date(2031, 1, 1)),
        Item("Waived gate “Working monitoring”", "owner", date(2031, 1, 1)),
    ]
    for review in items[:3]:
        deeds[review.done].append(lambda: governance.review(cast, version))
    deeds[items[3].done].append(lambda: close_action(cast.validator, row, {"note": "Added."}))
    deeds[items[4].done].append(lambda: governance.sign_audit(cast, version))
    for number, due in enumerate([*MONTH_ENDS, *CLOCK_CHANGES, *(day + timedelta(1) for day in CLOCK_CHANGES)]):
        finding = governance.raise_finding(cast, version, title=f"Gap {number}", owner=cast.teammate, due_on=due)
        done = due + timedelta(number * 5 % 27 - 3)
        items.append(Item(f"Finding “Gap {number}”", "teammate", due, done))
        deeds[done].append(lambda finding=finding: close_finding(cast.validator, finding, "Mended.", "A slip."))
    return items, deeds


def test_two_years_with_month_ends_clock_changes_an_outage_and_refused_mail_lose_and_repeat_no_reminder(
    cast, model, clock, mail, settings
):
    settings.TIME_ZONE = ZONE.key
    clock(to=moments(FIRST)[0].timestamp())
    items, deeds = plan(cast, model)
    other_work = job_kinds().keys() - {"reminders", "mail"}
    arrived = []
    for day in days(FIRST, LAST):
        mail.refusing = day in REFUSING
        for moment in moments(day):
            clock(to=moment.timestamp() + 60)
            while deeds[day]:
                deeds[day].pop()()
            if day in RUNNING:
                assert {job.state for job in run_due_work(other_work)} <= {"done"}
        arrived += [(day, message) for message in mail.messages[len(arrived) :]]

    told = expected_in_inboxes(items)
    lines = Reminder.objects.values_list("user__username", "digest__created_at", "what", "due_on")
    assert Counter((who, at.astimezone(ZONE).date(), what, due) for who, at, what, due in lines) == as_lines(told)

    mailed, digests = Counter(), Counter()
    for day, message in arrived:
        person = message["To"].removesuffix("@example.org")
        found = re.findall(r"^(.+) (?:is|was) due on (.+)\.\r?$", message.get_content(), re.MULTILINE)
        mailed.update((person, day, what, datetime.strptime(due, "%d %b %Y").date()) for what, due in found)  # noqa: DTZ007
        digests[person, day] += bool(found)
    assert mailed == as_lines(expected_by_mail(told))
    assert max(digests.values()) == 1
    assert len({message["Message-ID"] for _, message in arrived}) == len(arrived)
    assert len(told) > mailed.total() > 200
