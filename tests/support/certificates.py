"""Certificates as an organisation's own authority would issue them."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes


def certified(key, name, by=None, is_authority=False):
    """Its revocation list is at a loopback address, where a look-up would be seen."""
    subject, now = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
    signer, above = by or (key, None)
    revocations = x509.DistributionPoint([x509.UniformResourceIdentifier("http://127.0.0.1:9/crl")], None, None, None)
    builder = x509.CertificateBuilder(above.subject if above else subject, subject, key.public_key())
    builder = builder.serial_number(x509.random_serial_number())
    builder = builder.not_valid_before(now - timedelta(1)).not_valid_after(now + timedelta(365))
    builder = builder.add_extension(x509.BasicConstraints(is_authority, None), True)
    signs = [not is_authority, *[False] * 4, is_authority, is_authority, False, False]
    builder = builder.add_extension(x509.KeyUsage(*signs), True)
    return key, builder.add_extension(x509.CRLDistributionPoints([revocations]), False).sign(signer, hashes.SHA256())
