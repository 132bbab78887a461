from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_logged_out


class CoreConfig(AppConfig):
    name = "tenure_core"
    verbose_name = "Administration"

    def ready(self) -> None:
        from .accounts import sessions
        from .jobs.housekeeping import Housekeeping
        from .jobs.kinds import JOBS
        from .mail.job import SendMail, mail_troubles
        from .operations.troubles import TROUBLES
        from .webhooks.delivery import PostToWebhooks, webhook_troubles

        JOBS.add(SendMail(), PostToWebhooks(), order=20)
        JOBS.add(Housekeeping(), order=90)
        TROUBLES.add(mail_troubles, webhook_troubles, order=10)
        user_logged_in.connect(sessions.note_start)
        user_logged_out.connect(sessions.note_sign_out)
