"""Whether a dossier is as it was signed, and, as a separate question, whether the reader trusts who signed it."""

import io
import json
import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from asn1crypto import cms, x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate, load_der_x509_certificate
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.validation import EmbeddedPdfSignature, validate_pdf_signature
from pyhanko.sign.validation.settings import KeyUsageConstraints
from pyhanko_certvalidator import ValidationContext

from .extract import EVIDENCE_NAME, EXTRACT_NAME, BrokenChain, Extract, check_extract
from .keys import fingerprint

LARGEST_ATTACHMENT = 1024**3
SIGNING_USES = KeyUsageConstraints(key_usage={"digital_signature", "non_repudiation"})

# pyHanko logs a traceback for each certificate that it does not trust, and here that is an ordinary answer.
for _library in ("pyhanko", "pyhanko_certvalidator"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


@dataclass
class Verification:
    # Why it is not intact.
    problems: list[str] = field(default_factory=list)
    # None if the reader named no certificate.
    trusted: bool | None = None
    signer: str = ""
    fingerprint: str = ""
    # By the signer's own clock.
    signed_at: datetime | None = None
    title: str = ""
    extract: Extract | None = None

    @property
    def intact(self) -> bool:
        return not self.problems


def verify_dossier(pdf: bytes, trust: Sequence[Certificate] = ()) -> Verification:
    """`trust` holds the signer's own certificate, or that of an authority above it. Revocation is not looked up."""
    found = Verification(trusted=False if trust else None)
    try:
        reader = PdfFileReader(io.BytesIO(pdf))
        if not reader.embedded_signatures:
            found.problems.append("It carries no signature.")
            return found
        # The first is the issuer's. Any later one is an addition.
        signature = reader.embedded_signatures[0]
        _check_signature(
            pdf, signature, [x509.Certificate.load(each.public_bytes(Encoding.DER)) for each in trust], found
        )
        if found.intact:
            _check_attachments(reader, found)
    except BrokenChain as broken:
        found.problems.append(str(broken))
    except Exception:  # A damaged file can make the parser raise anything.
        found.problems.append("It cannot be read as a signed PDF.")
    return found


def signers_certificate(pdf: Path) -> Certificate | None:
    """The one that the PDF carries, which is no reason to trust it."""
    with pdf.open("rb") as stream:
        try:
            return load_der_x509_certificate(PdfFileReader(stream).embedded_signatures[0].signer_cert.dump())
        except Exception:  # A damaged file can make the parser raise anything.
            return None


def _check_signature(
    pdf: bytes, signature: EmbeddedPdfSignature, trust: list[x509.Certificate], found: Verification
) -> None:
    certificate = signature.signer_cert
    found.signer, found.fingerprint = certificate.subject.human_friendly, fingerprint(certificate.dump())
    found.signed_at = signature.self_reported_timestamp
    # Judged at the time of signing, since a dossier outlives the certificate that signed it.
    context = ValidationContext(trust_roots=trust, allow_fetching=False, moment=found.signed_at)
    status = validate_pdf_signature(signature, context, context, key_usage_settings=SIGNING_USES, skip_diff=True)
    start, gap_start, gap_end, rest = signature.byte_range
    if not (status.intact and status.valid):
        found.problems.append("Its content was changed after it was signed.")
    elif gap_end + rest != len(pdf):
        found.problems.append("Something was added to it after it was signed.")
    elif start or pdf[gap_start:gap_end] != _as_written(signature, gap_end - gap_start):
        found.problems.append("The part that holds its signature was changed.")
    if trust:
        # A root is matched by its name and key alone, and the signer's own certificate should be the very same.
        is_own_root = status.validation_path is not None and status.validation_path.pkix_len == 0
        found.trusted = status.trusted and (not is_own_root or certificate.dump() in [each.dump() for each in trust])


def _as_written(signature: EmbeddedPdfSignature, length: int) -> bytes:
    """The one stretch that no signature can cover: itself, in hexadecimal, padded with zeros.

    A few fields of its envelope are neither signed nor checked by pyHanko, so they are set to what Tenure writes.
    """
    envelope, sha256 = cms.ContentInfo.load(signature.pkcs7_content), {"algorithm": "sha256"}
    signed, [signer] = envelope["content"], envelope["content"]["signer_infos"]
    signer["version"], signer["digest_algorithm"] = "v1", sha256
    signed["version"], signed["digest_algorithms"], signed["signer_infos"] = "v1", [sha256], [signer]
    message = cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()
    return b"<" + message.hex().upper().encode().ljust(length - 2, b"0") + b">"


def _check_attachments(reader: PdfFileReader, found: Verification) -> None:
    attached = _attachments(reader)
    if not {EVIDENCE_NAME, EXTRACT_NAME} <= attached.keys():
        found.problems.append("It is not a dossier: the evidence or the ledger extract is not attached.")
        return
    evidence = json.loads(_content(attached[EVIDENCE_NAME]))
    found.title, found.extract = evidence["title"], check_extract(_content(attached[EXTRACT_NAME]))
    if evidence["checkpoint"] != found.extract.checkpoint:
        found.problems.append("Its evidence and its ledger extract name different checkpoints.")
    if found.extract.models and not _is_evidence_of(found.extract, evidence):
        found.problems.append("Its ledger extract is not of the models and the date that its evidence is.")


def _is_evidence_of(extract: Extract, evidence: dict[str, Any]) -> bool:
    """Otherwise the whole history of one model, or of its first day, could stand in for another."""
    as_of = datetime.fromisoformat(evidence["as_of"])
    is_cut_short = extract.as_of is not None and extract.as_of < as_of
    return sorted(evidence["models"]) == extract.models and not is_cut_short


def _attachments(reader: PdfFileReader) -> dict[str, Any]:
    try:
        names_and_files = reader.root["/Names"]["/EmbeddedFiles"]["/Names"]
    except KeyError:
        return {}
    files = (each.get_object() for each in list(names_and_files)[1::2])
    return {str(file["/UF"]): file["/EF"]["/F"] for file in files}


def _content(stream: Any) -> bytes:
    return zlib.decompressobj().decompress(stream.encoded_data, LARGEST_ATTACHMENT)
