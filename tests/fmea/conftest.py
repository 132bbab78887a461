import pytest

from fmea import services


@pytest.fixture
def worksheet(cast, version):
    return services.start_worksheet(cast.owner, version)
