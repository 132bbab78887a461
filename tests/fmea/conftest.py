import pytest

from fmea.importing.fields import USUAL_HEADERS
from fmea.importing.plan import plan_import
from fmea.importing.services import import_worksheet
from fmea.worksheets.services import start_worksheet
from tenure_core.importing.mapping import typed_choices
from tenure_core.importing.sheet import read_sheet
from tenure_core.uploads import Upload


@pytest.fixture
def worksheet(cast, version):
    return start_worksheet(cast.owner, version)


@pytest.fixture
def load(cast, version, tmp_path):
    def imported(content, name="fmea.csv", into=version, values=(), **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        sheet = read_sheet(Upload(tmp_path / name, name), USUAL_HEADERS)
        imported.plan = plan_import(into, sheet, typed_choices((), values, (), None), **options)
        return list(import_worksheet(cast.owner, into, imported.plan).rows())

    return imported
