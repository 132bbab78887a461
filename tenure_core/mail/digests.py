"""Each person has one digest a day. In the inbox it grows as reminders fall due, and it is mailed once."""

from collections.abc import Collection, Sequence
from datetime import datetime, time

from django.conf import settings
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from tenure_core import clock
from tenure_core.access import visible_subjects
from tenure_core.dates import show_day
from tenure_core.models import Notice, Outbox, Reminder, User
from tenure_core.notices import gets_mail

# Beyond this a mail is no longer read, and some servers refuse it.
MOST_LINES_IN_A_MAIL = 200


def add_to_digest(person: User, reminders: Sequence[Reminder]) -> None:
    """Give it unsaved reminders, inside a transaction."""
    today = clock.today()
    first = reminders[0]
    digest, is_new = Notice.objects.get_or_create(user=person, key=f"digest:{today}")
    if is_new and len(reminders) == 1:
        digest.subject_id = first.subject_id
        digest.title = str(first)
        digest.body = first.why
        digest.link = first.link
    else:
        digest.subject_id = None
        digest.title = f"Reminders of {show_day(today)}"
        digest.body = ""
        digest.link = reverse("core:notice", args=[digest.pk])
        # It has something new in it, so it returns to the top of the inbox.
        digest.read_at = None
        digest.created_at = clock.now()
    digest.save()
    for reminder in reminders:
        reminder.digest = digest
        reminder.user = person
        reminder.awaits_mail = gets_mail(person)
    Reminder.objects.bulk_create(reminders)


def queue_digest_mails(still_due: Collection[str]) -> None:
    """Whoever has had today's mail finds later reminders in tomorrow's, unless the item is done by then."""
    unmailed = Reminder.objects.filter(awaits_mail=True, mail=None)
    done = [pk for pk, item in unmailed.values_list("pk", "item") if item not in still_due]
    unmailed.filter(pk__in=done).update(awaits_mail=False)
    midnight = timezone.make_aware(datetime.combine(clock.today(), time.min))
    served = Outbox.objects.filter(Q(due_at__isnull=False) | Q(sent_at__gte=midnight) | Q(given_up_at__gte=midnight))
    readers = unmailed.exclude(user__in=served.exclude(reader=None).values("reader"))
    Outbox.objects.bulk_create(Outbox(reader_id=pk) for pk in sorted(set(readers.values_list("user", flat=True))))


def lines_of(mail: Outbox) -> list[Reminder]:
    """A mail takes all that awaits its reader. It keeps those lines, and no others, if the attempt is cut off."""
    assert mail.reader
    lines = Reminder.objects.filter(mail=mail)
    if not lines.exists():
        Reminder.objects.filter(user=mail.reader, awaits_mail=True, mail=None).update(mail=mail)
    visible = lines.filter(subject_id__in=visible_subjects(mail.reader).values("pk"))
    # Mail that was held up may have gathered several reminders of one item.
    return list({line.item: line for line in visible}.values())


def digest_text(lines: Sequence[Reminder]) -> tuple[str, str]:
    """The subject and the body."""
    overdue = sum(line.is_overdue for line in lines)
    count = f"{len(lines)} reminders, {overdue} overdue" if overdue else f"{len(lines)} reminders"
    title = str(lines[0]) if len(lines) == 1 else count
    paragraphs = [
        "\n".join(filter(None, [f"{line}.", line.why, settings.TENURE_URL + line.link]))
        for line in lines[:MOST_LINES_IN_A_MAIL]
    ]
    if (rest := len(lines) - MOST_LINES_IN_A_MAIL) > 0:
        paragraphs.append(f"Your inbox has {rest} more: {settings.TENURE_URL}{reverse('core:inbox')}")
    return title, "\n\n".join(paragraphs)
