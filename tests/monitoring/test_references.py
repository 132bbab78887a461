"""What checks learn from a reference is kept for later jobs, and for nothing else."""

import os
import pickle
import time

import pytest

from monitoring import references
from monitoring.models import Baseline, Feed
from monitoring.references import reference_of
from monitoring.services import datasets
from tenure.checks.columns.references import KnownNumbers
from tenure.tables import propose_schema
from tenure_core import derived, files
from tenure_core.derived import derived_folder
from tenure_core.operations.tidying import KEEP_DERIVED_SECONDS, tidy_this_machine
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload, verdicts, work_on_data


@pytest.fixture(autouse=True)
def check(version, monkeypatch):
    monkeypatch.setattr(derived, "LEAST_FREE_BYTES", 0)
    return start_monitoring(version, "drift")[0]


def answer(version, fresh, feed=None, baseline=None):
    """What a new job learns, where working it out would give `fresh`."""
    reference = reference_of(feed or Feed.of(version), baseline or Baseline.of(version))
    found = reference.learn("answer", lambda: fresh)
    reference.keep()
    return found


def kept_files():
    return [path for path in derived_folder().rglob("*") if path.is_file()]


def test_a_later_upload_does_not_learn_the_reference_again(version, check, monkeypatch):
    send(version, loans("2025-01"))
    work_on_data()
    monkeypatch.delattr(KnownNumbers, "__init__")
    send(version, loans("2025-02"))
    work_on_data()
    assert list(verdicts(check).values()) == ["pass", "pass"]


def test_it_is_learned_again_when_anything_that_it_depends_on_changes(version, monkeypatch):
    assert [answer(version, "first"), answer(version, "second")] == ["first", "first"]
    feed, baseline = Feed.of(version), Baseline.of(version)
    feed.threshold = 0.4
    assert answer(version, "threshold", feed) == "threshold"
    baseline.seed += 1
    assert answer(version, "seed", baseline=baseline) == "seed"
    with monkeypatch.context() as patch:
        patch.setattr(Feed, "schema", feed.schema.changed(zone="Asia/Tokyo"))
        assert answer(version, "layout") == "layout"
    monkeypatch.setattr(references, "LIBRARY_VERSION", "later")
    assert answer(version, "code") == "code"


@pytest.mark.parametrize("content", [b"", b"cut short", pickle.dumps("not written by Tenure")])
def test_a_file_that_is_not_as_it_was_written_is_passed_over(version, content):
    answer(version, "first")
    (file,) = kept_files()
    file.write_bytes(content)
    assert [answer(version, "second"), answer(version, "third")] == ["second", "second"]


def test_nothing_is_kept_on_a_disk_that_is_nearly_full(version, check, monkeypatch):
    monkeypatch.setattr(derived, "LEAST_FREE_BYTES", 2**70)
    send(version, loans("2025-01"))
    work_on_data()
    assert list(verdicts(check).values()) == ["pass"]
    assert not kept_files()


@pytest.mark.parametrize("elsewhere", [False, True])
def test_it_goes_when_the_reference_is_erased(version, cast, monkeypatch, elsewhere):
    answer(version, "first")
    old, file = Baseline.of(version).dataset, upload(loans("2024-11", 2000))
    datasets.set_reference(version.model.owner, version, file, propose_schema(file.path, **ROLES), {}, "Newer.")
    if elsewhere:
        monkeypatch.setattr(files, "erase_derived", lambda digest: None)
    assert datasets.erase_dataset(cast.admin, old, "A customer asked.")
    assert bool(kept_files()) == elsewhere
    tidy_this_machine()
    assert not list(derived_folder().iterdir())


def test_it_goes_when_it_is_no_longer_used(version):
    answer(version, "first")
    (file,) = kept_files()
    long_ago = time.time() - KEEP_DERIVED_SECONDS - 1
    os.utime(file.parent, (long_ago, long_ago))
    answer(version, "second")
    tidy_this_machine()
    assert kept_files()
    os.utime(file.parent, (long_ago, long_ago))
    tidy_this_machine()
    assert not kept_files()
