"""This installation's signing key, where the settings say it is, and the certificates of its dossiers."""

from pathlib import Path

from cryptography.x509 import Certificate
from django.conf import settings

from audits.models import Dossier
from tenure.errors import Refused
from tenure.sealing import keys
from tenure_core import files as stored
from tenure_core.operations.keys import Files, Key

KEY_FILE = "signing-key.pem"
CERTIFICATE_FILE = "signing-certificate.pem"


def signing_identity() -> keys.Identity:
    return keys.load_identity(*_paths(), settings.TENURE_SIGNING_PASSPHRASE)


def certificate() -> Certificate:
    """The signer's alone. Whoever trusted the authorities above it would trust all that they certify."""
    return keys.read_certificates(Path(settings.TENURE_SIGNING_CERTIFICATE))[0]


def certificate_of(dossier: Dossier) -> Certificate:
    """The stored PDF carries it and the ledger names it, so it outlasts any change of key."""
    from tenure.sealing.verifying import signers_certificate

    if not dossier.file:
        raise Refused(dossier.problem or "The dossier is still being prepared.")
    if dossier.fingerprint == keys.fingerprint_of(present := certificate()):
        return present
    found = signers_certificate(stored.path(dossier.file)) if stored.exists(dossier.file) else None
    if found is None or keys.fingerprint_of(found) != dossier.fingerprint:
        raise Refused("The stored PDF is missing or altered, so the certificate that signed it cannot be given.")
    return found


class SigningKey(Key):
    name = "signing certificate"
    noun = "signing key"
    file_names = (KEY_FILE, CERTIFICATE_FILE)

    def place(self) -> str:
        return str(settings.TENURE_SIGNING_KEY)

    def exists(self) -> bool:
        return Path(settings.TENURE_SIGNING_KEY).exists()

    def create_if_absent(self) -> None:
        keys.create_if_absent(*_paths(), settings.TENURE_SIGNING_PASSPHRASE)

    def fingerprint(self) -> str:
        # A certificate that has expired stops dossiers, and must not stop the rest of Tenure.
        return _digest(signing_identity().certificate)

    def files(self, is_encrypted: bool) -> Files:
        identity = signing_identity()
        # An encrypted backup needs no second passphrase. In the clear, a locked key stays locked.
        lock = "" if is_encrypted else settings.TENURE_SIGNING_PASSPHRASE
        return {
            KEY_FILE: keys.pem_of_key(identity.key, lock),
            CERTIFICATE_FILE: keys.pem_of(identity.certificate, *identity.chain),
        }

    def complete(self, files: Files) -> None:
        key_file, certificate_file = _paths()
        if not certificate_file.exists():
            key = keys.key_in(key_file.read_bytes(), str(key_file), settings.TENURE_SIGNING_PASSPHRASE)
            if chain := _chain_for(key, files):
                keys.write_once(certificate_file, keys.pem_of(*chain))
        self.create_if_absent()

    def fingerprint_in(self, files: Files) -> str | None:
        if KEY_FILE not in files:
            return None
        try:
            chain = _chain_for(_key_among(files), files)
        except Refused:
            if self.exists():
                return None
            raise Refused(
                "The backup’s signing key is locked. Set TENURE_SIGNING_PASSPHRASE as it was. If that is lost, "
                "restore without the keys file, or with another key in TENURE_SIGNING_KEY."
            ) from None
        return _digest(chain[0]) if chain else None

    def install(self, files: Files) -> list[str]:
        key = _key_among(files)
        chain = _chain_for(key, files)
        key_file, certificate_file = _paths()
        notes = _set_certificate_aside() if certificate_file.exists() and certificate() != chain[0] else []
        # With its certificates, since the two settings may name one file.
        keys.write_once(key_file, keys.pem_of_key(key, settings.TENURE_SIGNING_PASSPHRASE) + keys.pem_of(*chain))
        self.create_if_absent()
        return notes

    def replace(self, files: Files) -> list[str]:
        notes = [] if self.exists() else _set_certificate_aside()
        self.create_if_absent()
        if CERTIFICATE_FILE in files:
            notes += _keep(keys.certificates_in(files[CERTIFICATE_FILE], "The backup"))
        return list(dict.fromkeys(notes))

    def forget_dependants(self) -> list[str]:
        return [
            "Whoever verifies new dossiers needs the new certificate, from `tenure certificate`. "
            "Earlier dossiers still verify, and `tenure certificate --dossier ID` prints theirs."
        ]


def _key_among(files: Files) -> keys.Key:
    is_locked = b"ENCRYPTED" in files[KEY_FILE]
    return keys.key_in(files[KEY_FILE], "the backup", settings.TENURE_SIGNING_PASSPHRASE if is_locked else "")


def _chain_for(key: keys.Key, files: Files) -> list[Certificate]:
    """The backup's or this machine's, whichever is that of the key. A backup may hold only one of the pair."""
    file = Path(settings.TENURE_SIGNING_CERTIFICATE)
    chains = [keys.certificates_in(files[CERTIFICATE_FILE], "The backup")] if CERTIFICATE_FILE in files else []
    if file.exists():
        chains.append(keys.read_certificates(file))
    return next((chain for chain in chains if chain[0].public_key() == key.public_key()), [])


def _set_certificate_aside() -> list[str]:
    """One whose key is not here."""
    file = Path(settings.TENURE_SIGNING_CERTIFICATE)
    if not file.exists():
        return []
    notes = _keep(keys.read_certificates(file))
    file.unlink()
    return notes


def _keep(chain: list[Certificate]) -> list[str]:
    file = Path(settings.TENURE_HOME) / f"earlier-certificate-{_digest(chain[0])[:16]}.pem"
    keys.write_once(file, keys.pem_of(*chain))
    return [f"The earlier certificate is kept in {file}."]


def _digest(certificate: Certificate) -> str:
    return keys.fingerprint_of(certificate).replace(":", "")


def _paths() -> tuple[Path, Path]:
    return Path(settings.TENURE_SIGNING_KEY), Path(settings.TENURE_SIGNING_CERTIFICATE)
