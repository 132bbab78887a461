"""Verifies the ledger on a schedule, and mails its checkpoint, so that copies exist outside the database."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings

from tenure.formats import counted
from tenure_core import clock
from tenure_core.access import people_who_can
from tenure_core.dates import show_day
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.verify import strikes_since, verify_ledger, verify_since
from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor, Head, Installation
from tenure_core.notices import send_letter

from .models import LedgerCheck

LISTED_PROBLEMS = 20


def request_check(actor: Actor) -> LedgerCheck:
    with writing(actor, "administer"):
        return LedgerCheck.objects.filter(finished_at=None, is_whole=True).first() or LedgerCheck.objects.create()


def ledger_troubles() -> list[str]:
    check = LedgerCheck.finished().first()
    if check is None or not check.problem_count:
        return []
    found = f"{counted(check.problem_count, 'problem')} on {show_day(check.finished_at)}"
    return [f"The ledger’s verification found {found}. The first: {check.problems[0]} See Dossier settings."]


def _waiting() -> LedgerCheck | None:
    """The oldest."""
    return LedgerCheck.objects.filter(finished_at=None).last()


def _whole_is_due(now: datetime) -> bool:
    """The whole grows with the years, so between two of them only what is new is verified."""
    whole = LedgerCheck.last_whole()
    if whole is None or whole.problem_count:
        return True
    return whole.requested_at + timedelta(days=settings.TENURE_VERIFY_WHOLE_DAYS) <= now


class VerifyLedger(JobKind):
    name = "verify-ledger"
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        last = LedgerCheck.finished().first()
        since = last.requested_at if last else Installation.get().created_at
        is_due = since + timedelta(hours=settings.TENURE_VERIFY_HOURS) <= now
        return [Due(0, f"after {last.pk if last else 0}")] if is_due or _waiting() else []

    def scheduled(self, due: Due, now: datetime) -> None:
        if not _waiting():
            LedgerCheck.objects.create(requested_at=now, is_whole=_whole_is_due(now))

    def run(self, target: int, lease: Lease) -> None:
        if (check := _waiting()) is None:
            return
        sound = LedgerCheck.finished().filter(problem_count=0).first()
        # Read first, so that the checkpoint covers no entry that was not verified.
        checkpoint = Head.objects.get().checkpoint
        kept = sound.checkpoint if sound else None
        # Whatever is wrong with the news, the whole says how far it goes.
        is_whole = check.is_whole or kept is None or bool(verify_since(kept))
        problems = verify_ledger(kept) if is_whole else []
        strikes = [] if problems else strikes_since(kept)
        with lease.writing():
            _finish(checkpoint, problems, strikes, is_whole)

    def give_up(self, write: Write, target: int) -> None:
        _finish("", ["The verification could not be finished. The server’s log has the cause."])


def _finish(checkpoint: str, problems: list[str], strikes: Iterable[str] = (), is_whole: bool = True) -> None:
    check = _waiting()
    installation = Installation.get()
    if check is None:
        return
    check.finished_at = clock.now()
    check.checkpoint = "" if problems else checkpoint
    check.problem_count = len(problems)
    check.problems = problems[:LISTED_PROBLEMS]
    check.is_whole = is_whole
    check.save()
    if problems:
        title = f"The ledger failed its verification: {counted(len(problems), 'problem')}"
        advice = "Run `tenure verify --ledger` for the whole list, and keep your backups from before today."
        body = "\n".join([*check.problems, "", advice])
    else:
        title = f"Ledger checkpoint of {show_day(check.finished_at)}"
        body = (
            f"{_what_agrees(check, installation)}\n\n"
            + "".join(f"{strike}\n\n" for strike in strikes)
            + "Keep this mail. At any later time, this shows whether anything up to now was altered or removed:\n\n"
            f"tenure verify --ledger --checkpoint {checkpoint}"
        )
    for address in people_who_can("administer").exclude(email="").values_list("email", flat=True):
        send_letter(address, installation, key=f"ledger-check:{check.pk}", title=title, body=body)


def _what_agrees(check: LedgerCheck, installation: Installation) -> str:
    whole = LedgerCheck.last_whole()
    if whole is None or whole == check:
        return f"The ledger, records and files of {installation} agree."
    return (
        f"The entries of {installation} since the last checkpoint agree with their records and files. "
        f"The whole ledger was last verified on {show_day(whole.finished_at)}."
    )
