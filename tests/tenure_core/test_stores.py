"""Stored files behave alike in a folder and in a bucket, and a bucket needs no shared disk."""

import os
import socket
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from monitoring.services.datasets import withdraw_dataset
from registry.findings.services import comment_on_finding
from tenure.errors import Refused
from tenure_core import files
from tenure_core.erasing import erase_files
from tenure_core.models.operations import Fingerprint
from tenure_core.operations import agreement
from tenure_core.operations.tidying import tidy_this_machine
from tenure_core.storage import stores
from tests.support.cast import work
from tests.support.governance import raise_finding
from tests.support.portfolio import loans, send, start_monitoring
from tests.support.servers import new_bucket


@pytest.fixture
def bucket(home, settings, s3):
    settings.TENURE_BUCKET = new_bucket(s3)


@pytest.fixture(params=["folder", "bucket"])
def store(request, home):
    if request.param == "bucket":
        request.getfixturevalue("bucket")
    return stores.file_store()


@pytest.fixture
def move_to(settings, tmp_path):
    def machine(name):
        settings.TENURE_HOME = tmp_path / name
        settings.TENURE_HOME.mkdir(exist_ok=True)

    return machine


def evidence(cast, version, content):
    return comment_on_finding(
        cast.owner, raise_finding(cast, version), "See", SimpleUploadedFile("a.txt", content)
    ).file


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_a_file_is_read_back_and_erased(store):
    digest = files.store_bytes(b"rows")
    assert (files.path(digest).read_bytes(), files.exists(digest), files.fault_of(digest)) == (b"rows", True, "")
    assert erase_files(digest)
    assert (files.exists(digest), files.fault_of(digest)) == (False, "is missing")


def test_a_file_that_a_record_names_is_not_erased(store, cast, version):
    digest = evidence(cast, version, b"kept")
    assert not erase_files(digest) and files.exists(digest)


def test_what_killed_work_left_goes_after_half_a_day_and_nothing_else_does(store, cast, version, clock):
    named, orphan, strangers = evidence(cast, version, b"kept"), files.store_bytes(b"left"), "ab" * 32
    for key in (files.key_of(strangers), "held/ticket"):
        with stores.draft_of(SimpleUploadedFile("x", b"x")) as draft:
            store.put(key, draft)
    clock(hours=11)
    work()
    assert files.exists(orphan) and store.exists("held/ticket")
    clock(hours=2)
    work()
    assert [files.exists(each) for each in (named, strangers, orphan)] == [True, True, False]
    assert not store.exists("held/ticket")


def test_a_large_file_goes_in_parts_and_another_machine_reads_it(bucket, move_to):
    content = os.urandom(9 * 2**20)
    digest, store = files.store_bytes(content), stores.file_store()
    assert store.client.head_object(Bucket=store.name, Key=f"tenure/{files.key_of(digest)}")["ETag"].endswith('-2"')
    move_to("other")
    assert files.path(digest).read_bytes() == content


def test_verification_reads_the_bucket_and_not_the_copy(bucket):
    digest, store = files.store_bytes(b"true"), stores.file_store()
    store.client.put_object(Bucket=store.name, Key=f"tenure/{files.key_of(digest)}", Body=b"false")
    assert files.fault_of(digest) == "was replaced"


def test_another_machine_drops_its_copy_of_an_erased_file(bucket, cast, version, move_to):
    named, erased = evidence(cast, version, b"kept"), files.store_bytes(b"private")
    move_to("other")
    copies = [files.path(named), files.path(erased)]
    move_to("home")
    erase_files(erased)
    move_to("other")
    for copy in copies:
        age(copy, 1000)
    tidy_this_machine()
    assert [copy.exists() for copy in copies] == [True, False]


def test_a_bucket_that_is_down_is_an_outage_and_not_a_missing_file(bucket, settings, monkeypatch, client):
    digest = files.store_bytes(b"rows")
    assert client.get("/readyz").json()["files"] == "ok"
    monkeypatch.setattr("tenure_core.storage.s3.ATTEMPTS", 1)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        settings.TENURE_BUCKET = settings.TENURE_BUCKET | {"url": f"http://127.0.0.1:{unanswered.getsockname()[1]}/b"}
        with pytest.raises(stores.StoreUnavailable):
            files.fault_of(digest)
        assert (client.get("/readyz").status_code, client.get("/healthz").status_code) == (503, 200)


def test_a_process_without_the_bucket_or_with_another_database_is_refused(bucket, settings):
    agreement.require_same_store()
    shared, settings.TENURE_BUCKET = settings.TENURE_BUCKET, ""
    with pytest.raises(Refused, match="does not hold the files"):
        agreement.require_same_store()
    settings.TENURE_BUCKET = shared
    Fingerprint.objects.all().delete()
    with pytest.raises(Refused, match="another database"):
        agreement.require_same_store()


def test_a_data_file_whose_bytes_were_lost_can_still_be_withdrawn(cast, version):
    start_monitoring(version)
    batch = send(version, loans("2025-01"))
    files.path(batch.table).unlink()
    assert withdraw_dataset(cast.owner, batch, "It is lost.").withdrawn_at
