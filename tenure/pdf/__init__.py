"""Archival PDFs, rendered from Jinja2 templates."""

from tenure.pdf.render import render_pdf
from tenure.pdf.results import results_pdf

__all__ = ["render_pdf", "results_pdf"]
