"""The key that signs, and its certificate."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asn1crypto import pem
from charset_normalizer import from_bytes
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import NameOID

from tenure.errors import Refused

# A dossier is kept for ten years after a model that may itself serve for twenty.
OWN_CERTIFICATE_LIFE = timedelta(days=30 * 365)
CLOCK_SKEW = timedelta(days=1)
LEAST_RSA_BITS = 2048
LARGEST_FILE = 1024**2

Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


@dataclass(frozen=True)
class Identity:
    key: Key
    certificate: x509.Certificate
    # Those of the authorities above it.
    chain: list[x509.Certificate]

    def require_in_date(self) -> None:
        first, last = self.certificate.not_valid_before_utc, self.certificate.not_valid_after_utc
        if not first <= datetime.now(UTC) <= last:
            raise Refused(f"The signing certificate is valid only from {first:%Y-%m-%d} to {last:%Y-%m-%d}.")


def fingerprint(der: bytes) -> str:
    """SHA-256, written as OpenSSL and PDF readers show it."""
    return hashlib.sha256(der).digest().hex(":").upper()


def fingerprint_of(certificate: x509.Certificate) -> str:
    return fingerprint(certificate.public_bytes(Encoding.DER))


def pem_of(*certificates: x509.Certificate) -> bytes:
    return b"".join(certificate.public_bytes(Encoding.PEM) for certificate in certificates)


def pem_of_key(key: Key, passphrase: str = "") -> bytes:
    lock = BestAvailableEncryption(os.fsencode(passphrase)) if passphrase else NoEncryption()
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, lock)


def create_if_absent(key_file: Path, certificate_file: Path, passphrase: str = "") -> None:
    """Processes may race here. The key's file also holds its certificate, so whoever wins has made both."""
    if certificate_file.exists():
        return
    if not key_file.exists():
        key = ec.generate_private_key(ec.SECP256R1())
        write_once(key_file, pem_of_key(key, passphrase) + pem_of(_self_signed(key)))
    if b"BEGIN CERTIFICATE" not in _read(key_file):
        raise Refused(f"There is a signing key in {key_file}, but no certificate in {certificate_file}.")
    write_once(certificate_file, pem_of(*read_certificates(key_file)))


def read_certificates(file: Path) -> list[x509.Certificate]:
    return certificates_in(_read(file), str(file))


def certificates_in(content: bytes, source: str) -> list[x509.Certificate]:
    # PowerShell saves what is redirected to a file as UTF-16.
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    try:
        if text is not None and pem.detect(text.output()):
            return x509.load_pem_x509_certificates(text.output())
        return [x509.load_der_x509_certificate(content)]
    except ValueError:
        raise Refused(f"{source} holds no X.509 certificate in PEM or DER form.") from None


def key_in(content: bytes, source: str, passphrase: str = "") -> Key:
    try:
        key = load_pem_private_key(content, os.fsencode(passphrase) or None)
    except TypeError:
        lack = "has no passphrase, but one is set" if passphrase else "needs a passphrase"
        raise Refused(f"The signing key in {source} {lack}.") from None
    except (ValueError, UnsupportedAlgorithm):
        raise Refused(f"{source} holds no private key in PEM form, or its passphrase is wrong.") from None
    if not isinstance(key, Key) or (isinstance(key, rsa.RSAPrivateKey) and key.key_size < LEAST_RSA_BITS):
        raise Refused(f"The signing key must be ECDSA, or RSA of at least {LEAST_RSA_BITS} bits.")
    return key


def load_identity(key_file: Path, certificate_file: Path, passphrase: str = "") -> Identity:
    """Refuses a pair whose signatures nobody could accept."""
    key = key_in(_read(key_file), str(key_file), passphrase)
    certificate, *chain = read_certificates(certificate_file)
    if certificate.public_key() != key.public_key():
        raise Refused(f"The first certificate in {certificate_file} is not that of the key in {key_file}.")
    with suppress(x509.ExtensionNotFound):
        usage = certificate.extensions.get_extension_for_class(x509.KeyUsage).value
        if not (usage.digital_signature or usage.content_commitment):
            raise Refused(f"The certificate in {certificate_file} was not issued for signing.")
    return Identity(key, certificate, chain)


def _self_signed(key: Key) -> x509.Certificate:
    # Readers index certificates by name, so no two installations may share one.
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"Tenure installation {secrets.token_hex(4)}")])
    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - CLOCK_SKEW)
        .not_valid_after(now + OWN_CERTIFICATE_LIFE)
        .add_extension(usage, critical=True)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(LARGEST_FILE)
    except OSError as error:
        raise Refused(f"Cannot read {file}: {error.strerror}.") from None


def write_once(file: Path, content: bytes) -> None:
    """The file appears whole and private, and never takes the place of one that is there."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, file)
    except OSError as error:
        raise Refused(f"Cannot create {file}: {error.strerror}.") from None
