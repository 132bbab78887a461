"""Emptying the outbox. Each mail has a job of its own, so one that is refused holds up no other."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parseaddr
from smtplib import SMTPNotSupportedError, SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db import transaction

from tenure_core import clock
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.models import Outbox, Reminder
from tenure_core.notices import inbox
from tenure_core.quoting import body_of, title_of

from .digests import digest_text, lines_of

LONGEST_PAUSE = timedelta(hours=1)
# About a month of trying. Attempts are counted, not days, so that Tenure's own outage uses none of them up.
MOST_ATTEMPTS = 720
REPORT_FOR = timedelta(days=7)


def pause_after(failures: int) -> timedelta:
    return min(timedelta(minutes=failures**2), LONGEST_PAUSE)


class SendMail(JobKind):
    name = "mail"
    is_outward = True
    queue = "urgent"

    def due(self, now: datetime) -> Iterable[Due]:
        if not settings.TENURE_SENDS_MAIL:
            return []
        waiting = Outbox.objects.filter(due_at__lte=now).values_list("pk", "due_at")
        return [Due(pk, due_at.isoformat()) for pk, due_at in waiting if due_at]

    def scheduled(self, due: Due, now: datetime) -> None:
        # If the job is lost for good, the mail comes due again.
        Outbox.objects.filter(pk=due.target).update(due_at=now + LONGEST_PAUSE)

    def run(self, target: int, lease: Lease) -> None:
        mail = Outbox.objects.select_related("notice__user", "reader").get(pk=target)
        if mail.due_at is None:
            return
        lines = Reminder.objects.filter(mail=mail)
        # An earlier attempt that ended with no answer may have delivered these very lines.
        may_have_arrived = lines.exists()
        mail.attempts += 1
        mail.due_at = None
        if message := _message(mail):
            may_have_arrived |= _send(mail, message)
        else:
            mail.last_error = "Not sent: it is out of date, or the person has no address or may no longer see it."
        if mail.due_at is None and mail.key.startswith(Outbox.SECRET):
            mail.body = ""
        with transaction.atomic():
            mail.save()
            if mail.due_at is None:
                lines.update(awaits_mail=False)
            elif not may_have_arrived:
                # The next attempt then takes newer reminders too, so a backlog arrives as one digest.
                lines.update(mail=None)


def mail_troubles() -> list[str]:
    """What an administrator should put right."""
    troubles = []
    if stuck := Outbox.objects.exclude(due_at=None).exclude(last_error="").last():
        troubles.append(f"Mail is not getting through, and Tenure will keep trying. The last error: {stuck.last_error}")
    if lost := Outbox.objects.filter(given_up_at__gte=clock.now() - REPORT_FOR).last():
        troubles.append(f"Tenure has given up on a mail. Check the address. The error: {lost.last_error}")
    return troubles


def _send(mail: Outbox, message: EmailMessage) -> bool:
    """Notes the outcome on the mail, and says whether the server may have taken it."""
    connection = get_connection()
    connected = False
    try:
        connection.open()
        connected = True
        connection.send_messages([message])
    except (OSError, ValueError) as error:  # smtplib's errors are OSErrors, and a malformed address is a ValueError.
        mail.last_error = _plainly(error)
        if (connected and _faults_the_address(error)) or mail.attempts >= MOST_ATTEMPTS:
            mail.given_up_at = clock.now()
        else:
            mail.due_at = clock.now() + pause_after(mail.attempts)
        return connected and not isinstance(error, SMTPResponseException | SMTPRecipientsRefused)
    finally:
        # A server that takes the mail and then hangs up has still taken it.
        with suppress(OSError):
            connection.close()
    mail.sent_at = clock.now()
    return True


def _faults_the_address(error: Exception) -> bool:
    """Being denied relay (5.7.x) or asked to sign in (530) faults Tenure's settings, which someone can mend."""
    if isinstance(error, SMTPRecipientsRefused):
        [(code, text)] = error.recipients.values()
        return code in (501, 550, 551, 553) and not re.search(rb"^5\.7\.|relay(ing)? ", text.lower())
    return isinstance(error, SMTPNotSupportedError) or not isinstance(error, OSError)


def _plainly(error: Exception) -> str:
    if isinstance(error, SMTPRecipientsRefused):
        [(address, (code, text))] = error.recipients.items()
        return f"{address}: {code} {text.decode(errors='replace')}"
    if isinstance(error, SMTPResponseException) and isinstance(error.smtp_error, bytes):
        return f"{error.smtp_code} {error.smtp_error.decode(errors='replace')}"
    return str(error)


def _message(mail: Outbox) -> EmailMessage | None:
    address = mail.address
    title = title_of(mail)
    body = body_of(mail)
    if notice := mail.notice:
        if not inbox(notice.user).filter(pk=notice.pk).exists():
            return None
        address = notice.user.email
        title = title_of(notice)
        body = f"{body_of(notice)}\n\n{settings.TENURE_URL}{notice.link}"
    elif mail.reader:
        if not (lines := lines_of(mail)):
            return None
        address = mail.reader.email
        title, body = digest_text(lines)
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2] or "localhost"
    headers = {"Auto-Submitted": "auto-generated", "Message-ID": f"<{mail.message_id.hex}@{domain}>"}
    return EmailMessage(f"[Tenure] {title}", f"{body}\n", to=[address], headers=headers) if address else None
