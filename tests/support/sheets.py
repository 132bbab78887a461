"""Inventories as small files, imported through the service."""

import csv
import io
from pathlib import Path
from tempfile import mkdtemp

import xlsxwriter
from django.conf import settings

from registry.importing.services import import_models, inventory_importer
from tenure_core.uploads import Upload


def planned(actor, content, name="models.csv", fields=(), values=(), **options):
    path = Path(mkdtemp(dir=settings.TENURE_HOME.parent)) / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return inventory_importer(actor).plan_typed(Upload(path, name), map=fields, value=values, **options)


def imported(actor, content, **options):
    plan = planned(actor, content, **options)
    import_models(actor, plan)
    return plan


def workbook_of(rows, merges=()):
    """`merges` are ranges such as "A1:B1"."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for cells in merges:
            sheet.merge_range(cells, "")
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return file.getvalue()


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def as_submitted(page):
    """What a browser posts when Import is pressed on a preview that nobody has touched."""
    selects = [row["select"] for name in ("mapped", "others", "questions") for row in page.context[name]]
    return {each["name"]: each["value"] for each in selects} | {"import": page.context["preview"].digest}
