"""From a template to PDF/A-3b, with no access to files or the network."""

import base64
import contextlib
import gc
import io
import re
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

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
OBJECTS_BETWEEN_COLLECTIONS = 200_000
# WeasyPrint does not promise that two documents can be laid out at once.
_laying_out = threading.Lock()
# People's text cannot match, since its angle brackets are escaped.
_CHART = re.compile(r'(?<=<img src="data:image/svg\+xml;base64,)([^"]+)')
_UNUSUAL = re.compile("[^\t\n\r -~\xa0-\xff‘’“”–…→−]")  # noqa: RUF001
# A block whose first letter is Hebrew or Arabic. WeasyPrint does not know dir="auto".
_RIGHT_TO_LEFT = re.compile(r"<(?:dd|div|li|p|td)\b(?=[^<>]*>[\s\d(“]{0,20}[\u0590-\u08ff])")

Folders = Path | Sequence[Path] | None


class Attachment(NamedTuple):
    name: str
    description: str
    content: bytes


def render_pdf(
    template: str,
    context: dict[str, Any],
    templates: Folders = None,
    attachments: Sequence[Attachment] = (),
) -> bytes:
    """`template` is looked for in `templates` and then among Tenure's own, so it can extend `base.html`."""
    return typeset(render_html(template, context, templates), attachments)


def typeset(html: str, attachments: Sequence[Attachment] = ()) -> bytes:
    with _laying_out, _seldom_collecting():
        weasyprint, now = _weasyprint(), datetime.now(UTC)
        attached = [
            weasyprint.Attachment(
                file_obj=io.BytesIO(content), name=name, description=why, created=now, modified=now, relationship="Data"
            )
            for name, why, content in attachments
        ]
        return _page(_RIGHT_TO_LEFT.sub(r'\g<0> dir="rtl"', _drawable(html))).write_pdf(
            pdf_variant="pdf/a-3b", attachments=attached
        )


@contextlib.contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Nearly all of a layout's objects live until its end, and searching them for garbage took a third of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _page(html: str) -> Any:
    weasyprint = _weasyprint()
    return weasyprint.HTML(string=html, url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"}))


def _drawable(html: str) -> str:
    """A character that no installed font has becomes its code point, since PDF/A forbids the usual empty box."""
    charts = {found[1]: base64.b64decode(found[1]).decode() for found in _CHART.finditer(html)}
    unusual = {char for text in (html, *charts.values()) for char in _UNUSUAL.findall(text)}
    if not unusual:
        return html
    trial = _page(f'<p style="font-family: sans-serif">{" ".join(sorted(unusual))}</p>').render()
    trial.write_pdf()
    spelling = {code: f"[U+{code:04X}]" for font in trial.fonts.values() for code in font.missing}

    def respelled(found: re.Match[str]) -> str:
        return base64.b64encode(charts[found[1]].translate(spelling).encode()).decode()

    return _CHART.sub(respelled, html).translate(spelling)


def render_html(template: str, context: dict[str, Any], templates: Folders = None) -> str:
    folders = [templates] if isinstance(templates, Path) else templates or []
    return _environment(*folders).get_template(template).render(context)


@lru_cache(maxsize=16)
def _environment(*folders: Path) -> Environment:
    """Kept, so that each template is compiled once."""
    environment = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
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
        metrics_table=formats.metrics_table,
        pooled_periods=formats.pooled_periods,
        chart_uri=_chart_uri,
        described=formats.described,
    )
    return environment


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
