"""Prints a worksheet with its control plan and drills, alone or as a part of the dossier."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from fmea import rating
from fmea.models import Worksheet
from fmea.status.records import WorksheetStatus
from fmea.status.worksheets import worksheet_status
from fmea.worksheets import charts
from registry.models import Version
from tenure_core import clock
from tenure_core.dates import show_day, show_time
from tenure_core.models import Installation

TEMPLATES = Path(__file__).parent / "templates"


def gather(version: Version) -> dict[str, Any] | None:
    """The version's own worksheet in force, as strict JSON. It reads only what the ledger holds, and writes nothing."""
    worksheet = Worksheet.in_force(version)
    return worksheet_status(worksheet).model_dump(mode="json") if worksheet else None


def section_html(data: dict[str, Any], heading: str = "") -> Markup:
    """What `gather` gave, for a landscape page."""
    return _section(WorksheetStatus.model_validate(data), heading)


def worksheet_pdf(worksheet: Worksheet) -> bytes:
    from tenure.pdf import render_pdf

    sheet = worksheet_status(worksheet)
    printed = show_time(clock.now())
    context = {
        "heading": f"{sheet.title} of {worksheet.version}",
        "footer": f"{Installation.get().organisation} · Revision {sheet.revision} · Printed {printed}",
        "concerns": sheet.unacceptable + sheet.concerns,
        "section": _section(sheet, ""),
    }
    return render_pdf("fmea.html", context, TEMPLATES)


def _section(sheet: WorksheetStatus, heading: str) -> Markup:
    from tenure.pdf.render import render_html

    context = {
        "sheet": sheet,
        "heading": heading,
        "pareto": charts.pareto(sheet),
        "matrices": charts.matrices(sheet),
        "written": rating.written,
        "day": show_day,
    }
    return Markup(render_html("fmea_section.html", context, TEMPLATES))
