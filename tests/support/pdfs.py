import io

from pypdf import PdfReader


def text_of(pdf):
    """All of a PDF's text, with every run of white space as one space."""
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())
