"""Django's secret key, which sessions, calendar addresses and authenticator apps rest on."""

from django.conf import settings
from django.utils.crypto import salted_hmac

from tenure_core.accounts import second_factor
from tenure_core.models import SYSTEM, User
from tenure_core.operations.keys import Files, Key
from tenure_site import environment
from tenure_site.home import KEY_FILE, create_home, home, secret_key


class SecretKey(Key):
    name = noun = "secret key"
    file_names = (KEY_FILE,)

    def place(self) -> str:
        return "TENURE_SECRET_KEY" if environment.text("TENURE_SECRET_KEY") else str(home() / KEY_FILE)

    def exists(self) -> bool:
        return bool(secret_key())

    def create_if_absent(self) -> None:
        if not self.exists():
            create_home()
            settings.SECRET_KEY = secret_key()

    def fingerprint(self) -> str:
        return _fingerprint(settings.SECRET_KEY)

    def files(self, is_encrypted: bool) -> Files:
        return {KEY_FILE: settings.SECRET_KEY.encode()}

    def fingerprint_in(self, files: Files) -> str | None:
        return _fingerprint(files[KEY_FILE]) if KEY_FILE in files else None

    def install(self, files: Files) -> list[str]:
        (home() / KEY_FILE).write_bytes(files[KEY_FILE])
        settings.SECRET_KEY = secret_key()
        return self._how_to_share()

    def replace(self, files: Files) -> list[str]:
        if self.exists():
            return []
        self.create_if_absent()
        return self._how_to_share()

    def forget_dependants(self) -> list[str]:
        # Their apps' codes came from the lost key, so none would ever be accepted again.
        people = list(User.objects.exclude(totp_seed="").order_by("username"))
        for person in people:
            second_factor.reset(SYSTEM, person)
        tasks = ["Everyone who uses a calendar address must subscribe to their new one, under My work."]
        if people:
            names = ", ".join(person.username for person in people)
            tasks.append(f"These people have only their password until they set up a second factor again: {names}.")
        return tasks

    def _how_to_share(self) -> list[str]:
        # Without a bucket, every process has this same folder.
        if not settings.TENURE_BUCKET:
            return []
        return [f"The secret key is in {self.place()}. Give it to every process as TENURE_SECRET_KEY."]


def _fingerprint(key: str | bytes) -> str:
    return salted_hmac("fingerprint", "", secret=key, algorithm="sha256").hexdigest()
