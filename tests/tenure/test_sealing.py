import io
import json
import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from pyhanko.pdf_utils.generic import TextStringObject
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter

from tenure.errors import Refused
from tenure.pdf.render import Attachment, render_pdf
from tenure.sealing import chain, extract, keys
from tenure.sealing.signing import sign_pdf
from tenure.sealing.verifying import verify_dossier
from tenure_site.cli import main
from tests.support.certificates import certified
from tests.support.pdfs import assert_archival_and_signed

CHECKPOINT = f"2:{chain.link_digest(2, chain.link_digest(1, '0', chain.sha256('ours')), 'theirs')}"
ENTRIES = [{"body": "ours"}, {"withheld": "theirs"}]


def new_identity(folder):
    keys.create_if_absent(folder / "key.pem", folder / "certificate.pem")
    return keys.load_identity(folder / "key.pem", folder / "certificate.pem")


def unsigned_pdf(entries=ENTRIES):
    evidence = json.dumps({"title": "A dossier", "checkpoint": CHECKPOINT}).encode()
    heading = {"format": extract.FIRST_FORMAT, "first": 1, "previous": "0", "checkpoint": CHECKPOINT}
    attachments = [
        Attachment(extract.EVIDENCE_NAME, "Evidence", evidence),
        Attachment(extract.EXTRACT_NAME, "Ledger", extract.write_extract([heading, *entries])),
    ]
    return render_pdf("base.html", {"heading": "A dossier", "footer": ""}, attachments=attachments)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("issuer")


@pytest.fixture(scope="module")
def issuer(folder):
    return new_identity(folder)


@pytest.fixture(scope="module")
def unsigned():
    return unsigned_pdf()


@pytest.fixture(scope="module")
def pdf(unsigned, issuer, folder):
    (folder / "dossier.pdf").write_bytes(sign_pdf(unsigned, issuer, "Test"))
    return (folder / "dossier.pdf").read_bytes()


def test_intact_and_trusted_are_separate_answers(pdf, issuer, tmp_path):
    answers = [verify_dossier(pdf, trust) for trust in ([], [issuer.certificate], [new_identity(tmp_path).certificate])]
    assert [(each.intact, each.trusted) for each in answers] == [(True, None), (True, True), (True, False)]
    assert answers[0].extract == extract.Extract(CHECKPOINT, shown={1}, withheld=1)


def test_a_changed_byte_is_caught_wherever_it_is(pdf):
    start = pdf.index(b"/Contents <") + len(b"/Contents <")
    end = pdf.index(b">", start)
    # The signature's own envelope and padding are what no signature covers.
    places = [0, len(pdf) - 1, end - 1, *range(start, start + 100), *random.Random(1).sample(range(len(pdf)), 150)]
    for place in places:
        changed = pdf[:place] + bytes([pdf[place] ^ 1]) + pdf[place + 1 :]
        assert not verify_dossier(changed).intact, place


def test_anything_appended_is_caught(pdf, issuer):
    writer, updated = IncrementalPdfFileWriter(io.BytesIO(pdf)), io.BytesIO()
    writer.root["/Lang"] = TextStringObject("fr")
    writer.update_root()
    writer.write(updated)
    for longer in (updated.getvalue(), pdf + b"\n"):
        found = verify_dossier(longer, [issuer.certificate])
        assert found.problems == ["Something was added to it after it was signed."]


def test_a_dossier_signed_again_with_another_key_is_not_trusted_even_under_the_same_name(pdf, unsigned, issuer):
    assert pdf.startswith(unsigned)
    name = issuer.certificate.subject.rfc4514_string().removeprefix("CN=")
    other = keys.Identity(*certified(ec.generate_private_key(ec.SECP256R1()), name), chain=[issuer.certificate])
    found = verify_dossier(sign_pdf(unsigned, other, "Test"), [issuer.certificate])
    assert (found.intact, found.trusted) == (True, False)


@pytest.mark.parametrize("entries", [[{"body": "edited"}, ENTRIES[1]], ENTRIES[:1], [{"other": 1}]])
def test_an_extract_that_does_not_lead_to_its_checkpoint_is_caught_though_it_is_signed(issuer, entries):
    [problem] = verify_dossier(sign_pdf(unsigned_pdf(entries), issuer, "Test")).problems
    assert "ledger extract" in problem


def test_what_is_not_a_signed_pdf_is_not_intact(pdf, unsigned):
    assert verify_dossier(unsigned).problems == ["It carries no signature."]
    assert not any(verify_dossier(content).intact for content in (b"", b"Text", pdf[:-200]))


def test_an_organisations_own_key_is_trusted_through_its_authority_offline_and_after_it_expires(
    unsigned, tmp_path, monkeypatch
):
    root = certified(ec.generate_private_key(ec.SECP256R1()), "Root", is_authority=True)
    middle = certified(ec.generate_private_key(ec.SECP256R1()), "Middle", root, is_authority=True)
    key, own = certified(rsa.generate_private_key(65537, 2048), "Bank", middle)
    locked = serialization.BestAvailableEncryption(b"words")
    files = tmp_path / "key.pem", tmp_path / "chain.pem"
    files[0].write_bytes(key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked))
    files[1].write_bytes(keys.pem_of(own, middle[1]).replace(b"\n", b"\r\n"))
    for passphrase, complaint in (("", "needs a passphrase"), ("other", "passphrase is wrong")):
        with pytest.raises(Refused, match=complaint):
            keys.load_identity(*files, passphrase)
    identity = keys.load_identity(*files, "words")
    pdf, attempts = sign_pdf(unsigned, identity, "Test"), []

    with monkeypatch.context() as patched, time_machine.travel(datetime.now(UTC) + timedelta(3000)):
        patched.setattr(socket.socket, "connect", lambda *asked: attempts.append(asked))
        answers = [verify_dossier(pdf, [trusted]) for trusted in (root[1], middle[1], own)]
        with pytest.raises(Refused, match="valid only from"):
            identity.require_in_date()
    assert [(each.intact, each.trusted) for each in answers] == [(True, True)] * 3 and attempts == []


def test_an_exported_chain_trusts_its_signer_and_nobody_else_under_that_authority(unsigned, tmp_path):
    root = certified(ec.generate_private_key(ec.SECP256R1()), "Root", is_authority=True)
    signers = {name: certified(ec.generate_private_key(ec.SECP256R1()), name, root) for name in ("Bank", "Other")}
    for name, signer in signers.items():
        (tmp_path / f"{name}.pdf").write_bytes(sign_pdf(unsigned, keys.Identity(*signer, chain=[root[1]]), "Test"))
    (tmp_path / "chain.pem").write_bytes(keys.pem_of(signers["Bank"][1], root[1]))
    (tmp_path / "root.pem").write_bytes(keys.pem_of(root[1]))

    def verified(name, *trusted):
        options = [f"--trust={tmp_path / file}" for file in trusted]
        return CliRunner().invoke(main, ["verify", str(tmp_path / f"{name}.pdf"), *options])

    assert verified("Bank", "chain.pem").exit_code == 0
    refused = verified("Other", "chain.pem")
    assert refused.exit_code == 1 and "you trust: NO" in refused.stdout and "Only the first" in refused.stderr
    assert verified("Other", "chain.pem", "root.pem").exit_code == 0


@pytest.mark.slow
def test_other_tools_accept_a_pdf_signed_with_an_rsa_key_under_an_authority(unsigned, tmp_path):
    root = certified(ec.generate_private_key(ec.SECP256R1()), "Root", is_authority=True)
    middle = certified(ec.generate_private_key(ec.SECP256R1()), "Middle", root, is_authority=True)
    identity = keys.Identity(*certified(rsa.generate_private_key(65537, 2048), "Bank", middle), chain=[middle[1]])
    (tmp_path / "own.pdf").write_bytes(sign_pdf(unsigned, identity, "Test"))
    assert_archival_and_signed(tmp_path / "own.pdf")


def test_processes_that_start_together_end_with_one_private_pair(tmp_path, folder, issuer):
    with ThreadPoolExecutor(8) as pool:
        assert len({each.certificate for each in pool.map(new_identity, [tmp_path] * 8)}) == 1
    assert [(each.name, each.stat().st_mode & 0o777) for each in sorted(tmp_path.iterdir())] == [
        ("certificate.pem", 0o600),
        ("key.pem", 0o600),
    ]
    with pytest.raises(Refused, match="is not that of the key"):
        keys.load_identity(tmp_path / "key.pem", folder / "certificate.pem")


def test_a_certificate_is_read_however_it_was_saved(issuer, tmp_path):
    text = keys.pem_of(issuer.certificate).decode().replace("\n", "\r\n")
    der = issuer.certificate.public_bytes(serialization.Encoding.DER)
    for content in (
        der,
        text.encode(),
        text.encode("utf-16"),
        f"Société\n{text}".encode("cp1252"),
        f"Our certificate\n{text}".encode("utf-8-sig"),
    ):
        (tmp_path / "saved").write_bytes(content)
        assert keys.read_certificates(tmp_path / "saved") == [issuer.certificate]


def test_the_command_needs_no_django_and_creates_nothing(pdf, folder, tmp_path):
    watch = "import atexit, sys; atexit.register(lambda: print({'django', 'celery'} & sys.modules.keys()))"
    command = [sys.executable, "-c", f"{watch}; from tenure_site.cli import main; main()", "verify"]
    arguments = [folder / "dossier.pdf", "--trust", folder / "certificate.pem"]
    environment = {"TENURE_HOME": str(tmp_path / "home"), "HOME": str(tmp_path)}
    ended = subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True)
    assert ended.stdout.startswith("Intact: yes.\nSigned by a certificate you trust: yes.\n")
    assert (ended.returncode, ended.stderr, ended.stdout.split()[-1], list(tmp_path.iterdir())) == (0, "", "set()", [])


def test_the_commands_exit_status(pdf, folder, tmp_path):
    new_identity(tmp_path)
    (tmp_path / "changed.pdf").write_bytes(pdf + b" ")
    dossier, stranger = folder / "dossier.pdf", tmp_path / "certificate.pem"
    cases = [
        ([dossier], 0, "not checked"),
        ([dossier], 0, "Whole history: not shown"),
        ([dossier, "--trust", stranger], 1, "you trust: NO"),
        ([dossier, "--trust", stranger, "--json"], 1, '"trusted": false'),
        ([tmp_path / "changed.pdf"], 1, "Intact: NO"),
        ([dossier, "--trust", dossier], 2, "holds no X.509 certificate"),
        ([tmp_path / "absent.pdf"], 2, "does not exist"),
        ([], 2, "either a PDF or --ledger"),
    ]
    for arguments, status, words in cases:
        ended = CliRunner().invoke(main, ["verify", *map(str, arguments)])
        assert (ended.exit_code, words in ended.output) == (status, True), arguments
