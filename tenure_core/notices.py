"""Telling people: a row in their inbox at once, and a mail once the worker gets to it."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import timezone

from .access import can, visible_subjects
from .jobs.kinds import Due, JobKind
from .jobs.lease import Lease
from .models import Governed, Notice, Outbox, User

LONGEST_RETRY_MINUTES = 60


def notify(people: Iterable[User], about: Governed, *, key: str, title: str, body: str, link: str) -> None:
    """Call it inside the write that causes it, so that both commit or neither does."""
    for person in people:
        if not can(person, "view", about):
            continue
        content = {"subject_id": about.subject_pk, "title": " ".join(title.split()), "body": body, "link": link}
        notice, created = Notice.objects.get_or_create(user=person, key=key, defaults=content)
        if created and settings.TENURE_SENDS_MAIL and person.email:
            Outbox.objects.create(notice=notice)


def send_letter(address: str, about: Governed, *, key: str, title: str, body: str) -> None:
    """To someone without an account, so it has no link. Call it inside the write that causes it."""
    if settings.TENURE_SENDS_MAIL:
        content = {"subject_id": about.subject_pk, "title": " ".join(title.split()), "body": body}
        Outbox.objects.get_or_create(key=key, address=address.lower(), defaults=content)


def inbox(user: User) -> QuerySet[Notice]:
    return Notice.objects.filter(user=user, subject_id__in=visible_subjects(user).values("pk"))


def mark_read(notices: QuerySet[Notice]) -> None:
    notices.filter(read_at=None).update(read_at=timezone.now())


class SendMail(JobKind):
    """Keeps trying for as long as the mail server refuses, waiting longer each time."""

    name = "mail"

    def due(self, now: datetime) -> Iterable[Due]:
        if not settings.TENURE_SENDS_MAIL:
            return []
        return [Due(mail.pk, mail.due_at.isoformat()) for mail in Outbox.objects.filter(due_at__lte=now) if mail.due_at]

    def scheduled(self, due: Due, now: datetime) -> None:
        # If the job is lost for good, the mail comes due again.
        Outbox.objects.filter(pk=due.target).update(due_at=now + timedelta(minutes=LONGEST_RETRY_MINUTES))

    def run(self, target: int, lease: Lease) -> None:
        mail = Outbox.objects.select_related("notice__user").get(pk=target)
        if mail.sent_at:
            return
        notice = mail.notice
        mail.attempts += 1
        mail.due_at = None
        if notice and not (notice.user.email and inbox(notice.user).filter(pk=notice.pk).exists()):
            mail.last_error = "Not sent: the person has no address or may no longer see the model."
        else:
            try:
                _message(mail).send()
                mail.sent_at = timezone.now()
            except OSError as error:  # smtplib's errors are OSErrors too.
                mail.last_error = str(error)
                mail.due_at = timezone.now() + timedelta(minutes=min(mail.attempts**2, LONGEST_RETRY_MINUTES))
        mail.save()


def _message(mail: Outbox) -> EmailMessage:
    address, title, body = mail.address, mail.title, mail.body
    if notice := mail.notice:
        address, title, body = notice.user.email, notice.title, f"{notice.body}\n\n{settings.TENURE_URL}{notice.link}"
    return EmailMessage(f"[Tenure] {title}", f"{body}\n", to=[address], headers={"Auto-Submitted": "auto-generated"})
