import io
import subprocess

from pypdf import PdfReader

from tests.support.servers import program


def pages_of(pdf):
    """Each page's text, with every run of white space as one space."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def text_of(pdf):
    return " ".join(pages_of(pdf))


def assert_archival_and_signed(file):
    """As veraPDF and Poppler judge it. Poppler is told to look up no revocation."""
    verapdf, pdfsig = program("verapdf"), program("pdfsig")
    judged = subprocess.run(
        [verapdf, "--flavour", "3b", "--format", "text", "-v", file], capture_output=True, text=True
    )
    assert judged.stdout.startswith("PASS"), judged.stdout + judged.stderr
    said = subprocess.run([pdfsig, "-nocert", "-no-ocsp", file], capture_output=True, text=True).stdout
    assert "Signature is Valid." in said and "Total document signed" in said, said
