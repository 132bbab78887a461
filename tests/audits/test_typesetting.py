"""Whole dossiers, as they are issued."""

import io
import json

import pytest
import weasyprint
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from pypdf import PdfReader

from audits.auditing import services
from audits.dossier import seal
from audits.dossier.cover import change_cover
from audits.dossier.services import issue_dossier
from registry.findings import services as findings
from registry.inventory import services as inventory
from tenure.sealing.verifying import verify_dossier
from tenure_core import files
from tests.support import governance
from tests.support.cast import work
from tests.support.pdfs import assert_archival_and_signed, pages_of
from tests.support.portfolio import loans, send, start_monitoring

# The last character is unassigned, so no font has it.
SCRIPTS = "Zoë Łukasz Đặng Ελληνικά Кириллица \u0378"


def picture(kind="JPEG", mode="CMYK"):
    saved = io.BytesIO()
    Image.new(mode, (300, 100)).save(saved, kind)
    return saved.getvalue()


def test_a_dossier_is_typeset_signed_and_verifies(cast, model):
    dossier = issue_dossier(cast.viewer, scope="inventory")
    pdf = files.path(dossier.file).read_bytes()
    found = verify_dossier(pdf, [seal.certificate()])
    assert (found.problems, found.trusted, found.extract.checkpoint) == ([], True, dossier.checkpoint)
    assert "Not rated for risk: 1 model (Loan default)" in pages_of(pdf)[1]


@pytest.mark.slow
def test_an_awkward_record_comes_out_whole_archival_and_signed_and_fetches_nothing(
    cast, model, version, tmp_path, monkeypatch
):
    (tmp_path / "own.png").write_bytes(picture("PNG", "RGB"))
    address = (tmp_path / "own.png").as_uri()
    markup = f'"><img src="{address}"><link rel="attachment" href="{address}"><style>@import "{address}";</style>'
    change_cover(cast.admin, {"confidentiality": "Restricted <b>", "logo": SimpleUploadedFile("logo.jpg", picture())})
    inventory.change_model(cast.owner, model, {"name": f"<i>{SCRIPTS}</i>", "purpose": markup + " Long." * 200})
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", worse_by=2), name="<img src=x>.csv")
    work()
    audit = services.start_audit(cast.validator, version, "vendor")
    notes = " ".join(f"word{number}" for number in range(1200))
    services.answer_question(cast.validator, audit.answers.first(), {"notes": f"{markup} {{{{ 7*7 }}}} {notes}"})
    for number in range(9):
        finding = governance.raise_finding(cast, version, title=f"Gap {number} {markup} {'wide ' * 40}"[:300])
    for number in range(300):
        findings.comment_on_finding(cast.owner, finding, f"row{number}")

    fetched, fetch = [], weasyprint.URLFetcher.fetch
    monkeypatch.setattr(weasyprint.URLFetcher, "fetch", lambda self, url: fetched.append(url) or fetch(self, url))
    dossier = issue_dossier(cast.viewer, model, framework="e-23")
    pdf = files.path(dossier.file).read_bytes()
    reader, pages = PdfReader(io.BytesIO(pdf)), pages_of(pdf)
    words = set(" ".join(pages).split())

    assert {url.partition(":")[0] for url in fetched} == {"data"}
    assert set(reader.attachments) == {"evidence.json", "ledger-extract.jsonl"}
    assert json.loads(reader.attachments["evidence.json"][0])["checkpoint"] == dossier.checkpoint
    assert {*notes.split(), *(f"row{number}" for number in range(300)), "7*7"} <= words
    assert {*SCRIPTS.split()[1:-1], "<i>Zoë", "[U+0378]</i>"} <= words

    assert "Test organisation" in pages[0] and all("Restricted <b>" in page for page in pages)
    assert [image.image.size for image in reader.pages[0].images] == [(300, 100)]
    assert "These are the first" in pages[1] and pages[2].count("Verifying this document") == 1
    for mark in (each for each in reader.outline[2:] if not isinstance(each, list)):
        page, title = reader.get_destination_page_number(mark), mark.title.partition(" ")[2]
        assert title in pages[page] and pages[2].split(title, 1)[1].replace(".", " ").split()[0] == str(page + 1)
    watermarked = [b"/Pattern cs" in page.get_contents().get_data() for page in reader.pages]
    assert all(watermarked[at] for at, page in enumerate(pages) if " word600 " in page) and not watermarked[0]

    found = verify_dossier(pdf, [seal.certificate()])
    assert (found.problems, found.trusted, found.extract.checkpoint) == ([], True, dossier.checkpoint)
    (tmp_path / "dossier.pdf").write_bytes(pdf)
    assert_archival_and_signed(tmp_path / "dossier.pdf")


@pytest.mark.parametrize(
    "content", [b"<svg xmlns='http://www.w3.org/2000/svg'/>", picture("PNG", "RGB")[:60]], ids=["svg", "cut"]
)
def test_a_logo_that_is_not_a_whole_picture_is_refused(cast, content):
    with pytest.raises(ValidationError, match="Send a whole PNG"):
        change_cover(cast.admin, {"logo": SimpleUploadedFile("logo.png", content)})
