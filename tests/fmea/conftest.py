import pytest

from fmea.importing.services import worksheet_importer
from fmea.worksheets.services import start_worksheet
from tenure_core.uploads import Upload


@pytest.fixture
def worksheet(cast, version):
    return start_worksheet(cast.owner, version)


@pytest.fixture
def load(cast, version, tmp_path):
    def imported(content, name="fmea.csv", into=version, values=(), **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        importer = worksheet_importer(cast.owner, into)
        imported.plan = importer.plan_typed(Upload(tmp_path / name, name), value=values, **options)
        return list(importer.carry_out(imported.plan).rows())

    return imported
