"""One certifying PAdES signature over the whole file."""

import io

from asn1crypto import keys, x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers
from pyhanko_certvalidator.registry import SimpleCertificateStore

from .keys import Identity


def sign_pdf(pdf: bytes, identity: Identity, reason: str) -> bytes:
    """The time in it is this machine's own, since a timestamping service would be a request to the outside."""
    own, *chain = (
        x509.Certificate.load(each.public_bytes(Encoding.DER)) for each in (identity.certificate, *identity.chain)
    )
    key = keys.PrivateKeyInfo.load(identity.key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()))
    terms = signers.PdfSignatureMetadata(
        field_name="Seal",
        md_algorithm="sha256",
        reason=reason,
        subfilter=fields.SigSeedSubFilter.PADES,
        certify=True,
        docmdp_permissions=fields.MDPPerm.NO_CHANGES,
    )
    signer = signers.SimpleSigner(own, key, SimpleCertificateStore.from_certs(chain))
    return signers.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf)), terms, signer).getvalue()
