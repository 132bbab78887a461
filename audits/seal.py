"""This installation's signing key, where the settings say it is."""

from pathlib import Path

from cryptography.x509 import Certificate
from django.conf import settings

from tenure.sealing import keys


def ensure_signing_key() -> None:
    """Makes a key and a self-signed certificate if there is neither. Any number of processes may call it at once."""
    keys.create_if_absent(Path(settings.TENURE_SIGNING_KEY), Path(settings.TENURE_SIGNING_CERTIFICATE))


def signing_identity() -> keys.Identity:
    ensure_signing_key()
    files = Path(settings.TENURE_SIGNING_KEY), Path(settings.TENURE_SIGNING_CERTIFICATE)
    return keys.load_identity(*files, settings.TENURE_SIGNING_PASSPHRASE)


def certificates() -> list[Certificate]:
    """The signer's, and then those of any authorities above it."""
    ensure_signing_key()
    return keys.read_certificates(Path(settings.TENURE_SIGNING_CERTIFICATE))


def signing_fingerprint() -> str:
    return keys.fingerprint_of(certificates()[0])
