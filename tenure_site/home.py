"""The folder that holds an installation's database, files and keys."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path

from tenure.errors import Refused
from tenure_site import environment

KEY_FILE = "secret-key"
DATABASE_FILE = "tenure.sqlite3"
# These point outside the folder, so whatever must keep to a folder of its own clears them.
OUTSIDE_SETTINGS = (
    *("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL", "TENURE_URL"),
    *("TENURE_SOURCES", "TENURE_ENDPOINTS", "TENURE_WEBHOOKS", "TENURE_MLFLOW", "TENURE_BUCKET_URL"),
    *("TENURE_OIDC_ISSUER", "TENURE_SECRET_KEY", "TENURE_BACKUP_PASSPHRASE"),
    *("TENURE_SIGNING_KEY", "TENURE_SIGNING_CERTIFICATE", "TENURE_SIGNING_PASSPHRASE"),
)


def home() -> Path:
    return Path(os.environ.get("TENURE_HOME") or user_data_path("tenure", appauthor=False)).expanduser().absolute()


def demo_home() -> Path:
    return user_data_path("tenure-demo", appauthor=False)


def forget_outside_settings() -> None:
    for name in OUTSIDE_SETTINGS:
        os.environ.pop(name, None)
        os.environ.pop(f"{name}_FILE", None)


def secret_key() -> str:
    """The configured one, or else the one made at the first start. Empty if there is neither."""
    made = home() / KEY_FILE
    return environment.text("TENURE_SECRET_KEY") or (made.read_bytes().decode() if made.exists() else "")


def create_home(with_key: bool = True) -> None:
    folder = home()
    try:
        if not (folder / "scratch").is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
            (folder / "scratch").mkdir(mode=0o700, exist_ok=True)
        if with_key and not secret_key():
            (folder / KEY_FILE).touch(0o600)
            (folder / KEY_FILE).write_text(secrets.token_urlsafe(50))
    except OSError as error:
        raise Refused(f"Cannot set up {folder}: {error.strerror}.") from None


def has_installation() -> bool:
    """With the key and the database both configured, the folder is only a place to work in, and may be new."""
    has_database = environment.text("DATABASE_URL") or (home() / DATABASE_FILE).exists()
    return bool(secret_key() and has_database)


def require_home() -> None:
    if not has_installation():
        raise Refused(
            f"There is no Tenure installation in {home()}. Check TENURE_HOME, or create one with `tenure serve`."
        )
    create_home()
