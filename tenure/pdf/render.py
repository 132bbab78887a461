"""From a template to PDF/A-3b, with no access to files or the network."""

import contextlib
import shutil
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tenure import formats
from tenure.errors import Refused
from tenure.results import Chart

TEMPLATES = Path(__file__).parent / "templates"
PANGO_COMMANDS = {
    "apt-get": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "dnf": "sudo dnf install pango",
    "zypper": "sudo zypper install libpango-1_0-0",
    "apk": "sudo apk add pango font-liberation",
    "pacman": "sudo pacman -S pango" if sys.platform != "win32" else "pacman -S mingw-w64-ucrt-x86_64-pango",
    "brew": "brew install pango",
}
# WeasyPrint does not promise that two documents can be laid out at once.
_laying_out = threading.Lock()


def render_pdf(template: str, context: dict[str, Any], templates: Path | None = None) -> bytes:
    """`template` is looked for in `templates` and then among Tenure's own, so it can extend `base.html`."""
    with _laying_out:
        weasyprint = _weasyprint()
        fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
        document = weasyprint.HTML(string=render_html(template, context, templates), url_fetcher=fetcher)
        return document.write_pdf(pdf_variant="pdf/a-3b")


def render_html(template: str, context: dict[str, Any], templates: Path | None = None) -> str:
    environment = Environment(
        loader=FileSystemLoader([templates, TEMPLATES] if templates else TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["STATUS_LABELS"] = formats.STATUS_LABELS
    environment.filters.update(
        cell=formats.format_cell,
        value=formats.format_value,
        interval=formats.format_interval,
        counted=formats.counted,
        numeric_columns=formats.numeric_columns,
        chart_uri=_chart_uri,
    )
    return environment.get_template(template).render(context)


def _chart_uri(chart: Chart) -> str:
    from tenure.charts import chart_uri

    return chart_uri(chart)


def _weasyprint() -> ModuleType:
    if loaded := sys.modules.get("weasyprint"):
        return loaded
    try:
        # Without Pango the import prints advice of its own, and standard output may be reserved for JSON.
        with contextlib.redirect_stdout(sys.stderr):
            import weasyprint
    except OSError as error:
        raise Refused(f"PDFs need the Pango library, which is missing. Install it with: {pango_command()}") from error
    return weasyprint


def pango_command() -> str:
    usual = {"darwin": "brew", "win32": "pacman"}.get(sys.platform, "apt-get")
    return PANGO_COMMANDS[next(filter(shutil.which, PANGO_COMMANDS), usual)]
