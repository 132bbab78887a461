"""The folder that holds an installation's database, files and keys."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path

from tenure.errors import Refused

KEY_FILE = "secret-key"
# These point outside the folder, so whatever must keep to a folder of its own clears them.
OUTSIDE_SETTINGS = (
    *("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL", "TENURE_URL"),
    *("TENURE_SOURCES", "TENURE_ENDPOINTS", "TENURE_WEBHOOKS"),
)


def home() -> Path:
    return Path(os.environ.get("TENURE_HOME") or user_data_path("tenure", appauthor=False)).expanduser().absolute()


def demo_home() -> Path:
    return user_data_path("tenure-demo", appauthor=False)


def create_home() -> None:
    folder = home()
    if not (folder / KEY_FILE).exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
            (folder / KEY_FILE).touch(0o600)
            (folder / KEY_FILE).write_text(secrets.token_urlsafe(50))
        except OSError as error:
            raise Refused(f"Cannot set up {folder}: {error.strerror}.") from None
    (folder / "scratch").mkdir(mode=0o700, exist_ok=True)


def require_home() -> None:
    if not (home() / KEY_FILE).exists():
        raise Refused(
            f"There is no Tenure installation in {home()}. Check TENURE_HOME, or create one with `tenure serve`."
        )
