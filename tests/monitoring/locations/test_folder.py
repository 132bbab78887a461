import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from monitoring.locations.passing import passed_over
from tenure.errors import Refused
from tenure.tables import limits, preview


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def feed(feed_from, inbox):
    return feed_from(kind="folder", path=str(inbox))


def put(folder, name, text="x\n1\n", modified=None):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if modified:
        os.utime(path, (modified, modified))
    return path


def test_files_come_oldest_first_as_private_copies_ready_to_read(feed, inbox):
    put(inbox, "a.csv", modified=2_000)
    put(inbox, "2026/b.CSV", modified=1_000)
    pulled = list(feed.each())
    assert [file.name for file in pulled] == ["2026/b.CSV", "a.csv"]
    assert all(file.path.parent == feed.scratch and file.path.stat().st_mode & 0o077 == 0 for file in pulled)
    assert preview(pulled[0].path, name=pulled[0].name).rows == 1


def test_a_file_is_taken_again_only_when_it_has_changed(feed, inbox):
    put(inbox, "a.csv")
    put(inbox, "b.csv")
    assert len(feed.contents()) == 2
    assert feed.contents() == {}
    put(inbox, "b.csv", "x\n22\n")
    assert feed.contents() == {"b.csv": "x\n22\n"}


def test_a_pull_that_stops_halfway_resumes_with_the_next_file(feed, inbox):
    put(inbox, "a.csv", modified=1_000)
    put(inbox, "b.csv", modified=2_000)
    next(feed.each())
    assert list(feed.contents()) == ["b.csv"]


def test_the_state_forgets_files_that_are_gone(feed, inbox):
    old = put(inbox, "a.csv")
    feed.contents()
    old.unlink()
    put(inbox, "b.csv")
    feed.contents()
    assert list(feed.state["seen"]) == ["b.csv"]


def test_temporary_hidden_empty_and_foreign_files_are_left_and_reported(feed, inbox):
    for name in (
        ".a.csv",
        "~$a.xlsx",
        "a.csv.part",
        "a.tmp.csv",
        "_temporary/0/a.csv",
        ".git/a.csv",
        "a.pdf",
        "ok.csv",
    ):
        put(inbox, name)
    put(inbox, "empty.csv", "")
    os.mkfifo(inbox / "pipe.csv")
    put(inbox, "NOTES")
    for _ in range(2):
        assert set(feed.contents()) <= {"ok.csv"} == set(feed.state["seen"])
        assert {each["reason"]: each["names"] for each in passed_over(feed.state)} == {
            "format": ["NOTES", "a.pdf"],
            "temporary": ["a.csv.part", "a.tmp.csv"],
            "hidden": [".a.csv", ".git/", "~$a.xlsx"],
            "empty": ["empty.csv"],
            "link": ["pipe.csv"],
        }
    assert len(list(feed.scratch.iterdir())) == 1


def test_parts_are_bundled_by_table_and_date_and_other_files_come_alone(feed, inbox):
    alone = ["events/day=3/scores.csv", "log/part-0-1.csv", "marked/other.csv"]
    parts = [
        "marked/part-0.csv",
        "marked/part-1.csv",
        *(f"events/site={s}/day={d}/part-0.csv" for s in "ab" for d in "12"),
    ]
    for name in [*alone, *parts, "marked/_SUCCESS"]:
        put(inbox, name)
    previews = {pulled.name: preview(pulled.path, pulled.name) for pulled in feed.each()}
    bundles = ["marked.zip", "events/day=1.zip", "events/day=2.zip"]
    assert {name: each.rows for name, each in previews.items()} == dict.fromkeys(alone, 1) | dict.fromkeys(bundles, 2)
    assert previews["events/day=2.zip"].examples == {"x": ["1"], "site": ["a", "b"], "day": ["2"]}
    assert previews["events/day=3/scores.csv"].examples == {"x": ["1"], "day": ["3"]}
    assert feed.contents() == {}


def test_parts_that_were_taken_one_by_one_are_not_taken_again(feed, inbox):
    put(inbox, "out/part-0.csv")
    assert list(feed.contents()) == ["out/part-0.csv"]
    put(inbox, "out/part-1.csv")
    put(inbox, "out/_SUCCESS", "")
    assert [(each.name, preview(each.path, each.name).rows) for each in feed.each()] == [("out.zip", 1)]
    assert feed.contents() == {}


def test_each_job_is_a_file_of_its_own_whatever_becomes_of_the_others(feed, inbox):
    jobs = [f"{digit * 8}-aaaa-4bbb-8ccc-0123456789ab" for digit in "123"]
    mark = put(inbox, "out/_SUCCESS", "")
    for job in jobs:
        parts = [put(inbox, f"out/part-0000{number}-{job}-c000.csv") for number in "01"]
        taken = [(each.name, preview(each.path, each.name).rows) for each in feed.each()]
        assert taken == [(f"out ({job}).zip", 2)]
    for path in (*parts, mark):
        path.unlink()
    assert feed.contents() == {}


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/0.commit", "metadata/v1.metadata.json"])
def test_a_table_with_a_log_is_named_and_not_taken(feed, inbox, log):
    for name in (f"lake/{log}", "lake/data/dt=1/part-0.csv", "lakeside.csv"):
        put(inbox, name)
    with pytest.raises(Refused, match="lake/ is a Delta, Iceberg or Hudi table"):
        feed.contents()
    assert set(feed.state["seen"]) == {"lakeside.csv"}


def test_a_pattern_narrows_the_files(feed_from, inbox):
    put(inbox, "scores-1.csv")
    put(inbox, "outcomes-1.csv")
    assert list(feed_from(kind="folder", path=str(inbox), pattern="scores-*").contents()) == ["scores-1.csv"]


def test_a_file_waits_until_it_has_been_left_alone(feed, inbox):
    put(inbox, "a.csv")
    assert feed.contents(after=timedelta(seconds=30)) == {}
    assert list(feed.contents(after=timedelta(seconds=90))) == ["a.csv"]


def test_a_file_that_grows_while_being_copied_waits_for_the_next_pull(feed, inbox, monkeypatch):
    path = put(inbox, "a.csv")
    real_open = Path.open

    def open_and_write_more(self, mode="r", *args, **kwargs):
        file = real_open(self, mode, *args, **kwargs)
        if mode == "wb":
            real_write = file.write
            file.write = lambda data: (path.write_text("x\n1\n2\n"), real_write(data))
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_and_write_more)
        assert feed.contents() == {}
    assert list(feed.scratch.iterdir()) == []
    assert feed.contents() == {"a.csv": "x\n1\n2\n"}


def test_links_do_not_lead_out_of_the_folder(feed, inbox, tmp_path):
    private = put(tmp_path, "private/pay.csv")
    (inbox / "file.csv").symlink_to(private)
    (inbox / "folder").symlink_to(private.parent)
    assert feed.contents() == {}


def test_a_link_put_in_after_the_listing_is_not_followed(feed, inbox, tmp_path):
    private = put(tmp_path, "private/b.csv", modified=2_000)
    put(inbox, "a.csv", modified=1_000)
    put(inbox, "sub/b.csv", modified=2_000)
    swapped = put(inbox, "c.csv", modified=3_000)
    pulling = feed.each()
    next(pulling)
    shutil.rmtree(inbox / "sub")
    (inbox / "sub").symlink_to(private.parent)
    swapped.unlink()
    swapped.symlink_to(private)
    assert list(pulling) == []


def test_the_folder_itself_may_be_a_link(feed_from, inbox, tmp_path):
    put(inbox, "a.csv")
    (tmp_path / "mount").symlink_to(inbox)
    assert list(feed_from(kind="folder", path=str(tmp_path / "mount")).contents()) == ["a.csv"]


def test_an_oversized_file_is_reported_without_holding_up_the_rest(feed, inbox, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    put(inbox, "big.csv", "x\n" * 10, modified=1_000)
    put(inbox, "small.csv", modified=2_000)
    with pytest.raises(Refused, match=r"big\.csv is larger than the limit"):
        feed.contents()
    assert list(feed.state["seen"]) == ["small.csv"]


def test_a_missing_folder_is_refused_without_its_path(feed, inbox):
    inbox.rmdir()
    with pytest.raises(Refused, match="nightly has a folder that cannot be read") as refusal:
        feed.contents()
    assert str(inbox) not in str(refusal.value)
