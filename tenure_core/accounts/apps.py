from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_logged_out


class AccountsConfig(AppConfig):
    name = "tenure_core.accounts"

    def ready(self) -> None:
        from . import sessions

        user_logged_in.connect(sessions.note_start)
        user_logged_out.connect(sessions.note_sign_out)
