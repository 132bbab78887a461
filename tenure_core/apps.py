from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "tenure_core"
    verbose_name = "Administration"

    def ready(self) -> None:
        from .jobs.housekeeping import Housekeeping
        from .jobs.kinds import JOBS
        from .mail.job import SendMail, mail_troubles
        from .operations.troubles import TROUBLES
        from .webhooks.delivery import PostToWebhooks, webhook_troubles

        JOBS.add(SendMail(), PostToWebhooks(), order=20)
        JOBS.add(Housekeeping(), order=90)
        TROUBLES.add(mail_troubles, webhook_troubles, order=10)
