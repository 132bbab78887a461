import pytest

from tests.support.places import Bucket, Folder, Warehouse


@pytest.fixture
def make_place(request, tmp_path, home):
    def make(kind):
        if kind == "folder":
            return Folder(tmp_path / "drop").publish()
        if kind == "s3":
            return Bucket(request.getfixturevalue("s3")).publish()
        if kind == "sqlite":
            return Warehouse(f"sqlite:///{tmp_path}/warehouse.db").publish()
        return Warehouse(request.getfixturevalue("postgres").new_database()).publish()

    return make


@pytest.fixture(params=["folder", "s3", "sqlite", "postgres"])
def place(request, make_place):
    return make_place(request.param)


@pytest.fixture(params=["folder", "s3"])
def shelf(request, make_place):
    return make_place(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def warehouse(request, make_place):
    return make_place(request.param)


@pytest.fixture
def drop(make_place):
    return make_place("folder")
