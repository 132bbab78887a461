"""Backing up, restoring, moving to PostgreSQL and upgrading, with the commands that an administrator types."""

import sqlite3
import zipfile
from contextlib import closing

from tests.support.installation import Installation
from tests.support.servers import new_bucket
from tests.support.stored import SMALL, empty_installation

# Writes go on in another thread for as long as the backup takes.
BACK_UP_WHILE_WRITING = """
import threading
from pathlib import Path
from registry.models import PredictiveModel
from registry.inventory.services import add_version
from tenure_core.backups.taking import take_backup

model, done, written = PredictiveModel.objects.first(), threading.Event(), []
def write():
    while not done.wait(0.01):
        written.append(add_version(model.owner, model))
writer = threading.Thread(target=write)
writer.start()
try:
    print(take_backup(Path("busy.zip")).problems, len(written) > 1)
finally:
    done.set()
    writer.join()
"""


def installation(folder, name, **environment):
    return empty_installation(folder, TENURE_HOME=str(folder / name), **environment)


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return target


def test_an_installation_in_use_moves_to_postgresql_and_a_bucket_and_back(tmp_path, postgres, s3):
    bucket = {f"TENURE_BUCKET_{name.upper()}": value for name, value in new_bucket(s3).items()}
    first, last = installation(tmp_path, "first"), installation(tmp_path, "last")
    moved = installation(tmp_path, "moved", DATABASE_URL=postgres.new_database(), **bucket)
    first.run("restore", SMALL.backup)
    for source, target in ((first, moved), (moved, last)):
        (tmp_path / "busy.zip").unlink(missing_ok=True)
        assert source.python(BACK_UP_WHILE_WRITING) == "[] True"
        assert "agree" in target.run("restore", "busy.zip").stdout
    assert "in use" in moved.run("restore", "busy.zip", expect=2).stderr


def test_a_backup_carries_the_keys_and_a_damaged_one_restores_nothing(tmp_path):
    source, target = (Installation(tmp_path, TENURE_HOME=str(tmp_path / name)) for name in ("source", "target"))
    source.python(
        "from tenure_core.services import set_up; set_up('A', dict(username='me', name='Me'), 'x' * 20, True)"
    )
    checkpoint = source.run("backup", "a.zip").stdout.split()[-1]
    assert (tmp_path / "a.zip").stat().st_mode & 0o077 == 0
    assert "exists already" in source.run("backup", "a.zip", expect=2).stderr

    edited = rewritten(
        tmp_path / "a.zip", tmp_path / "b.zip", "tables/tenure_core.user.jsonl", lambda text: text.replace(b"Me", b"He")
    )
    newer = rewritten(
        tmp_path / "a.zip",
        tmp_path / "c.zip",
        "manifest.json",
        lambda text: text.replace(b"0002_ledger", b"9999_ledger"),
    )
    (tmp_path / "d.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:-100])
    for backup, cause in ((edited, "is not what was saved"), (newer, "newer release"), ("d.zip", "is damaged")):
        assert cause in target.run("restore", backup, expect=2).stderr
    assert [path.name for path in (tmp_path / "target").iterdir()] == ["scratch"]

    target.run("restore", "a.zip")
    target.run("verify", "--ledger", "--checkpoint", checkpoint)

    heir = Installation(tmp_path, TENURE_HOME=str(tmp_path / "source"), DATABASE_URL=f"sqlite:///{tmp_path}/heir")
    assert "--take-over-files" in heir.run("restore", "a.zip", expect=2).stderr
    assert "tenure resume" not in heir.run("restore", "a.zip", "--take-over-files").stderr
    assert "does not hold the files" in source.run("tick", expect=2).stderr


def test_a_restore_that_finds_a_problem_still_says_that_the_copy_is_held(tmp_path):
    source, target = installation(tmp_path, "source"), Installation(tmp_path, TENURE_HOME=str(tmp_path / "target"))
    source.python(
        "from tenure_core.services import set_up; set_up('A', dict(username='me', name='Me'), 'x' * 20, True)"
    )
    with closing(sqlite3.connect(tmp_path / "source" / "tenure.sqlite3")) as database, database:
        database.execute("UPDATE tenure_core_team SET name = 'Altered'")
    source.run("backup", "a.zip")
    restored = target.run("restore", "a.zip", expect=1)
    assert "tenure resume" in restored.stderr and (tmp_path / "target" / "secret-key").read_text() == "stored"


def test_an_upgrade_keeps_a_copy_of_sqlite_as_it_was(tmp_path):
    tenure = Installation(tmp_path)
    tenure.run("manage", "migrate", "sessions", "zero")
    assert "not up to date" in tenure.run("tick", expect=2).stderr
    stranger = Installation(
        tmp_path, TENURE_HOME=str(tmp_path / "other"), DATABASE_URL=f"sqlite:///{tenure.home}/tenure.sqlite3"
    )
    assert "sessions.0001_initial" in stranger.run("manage", "migrate", "--plan").stdout
    assert "does not hold the files" in stranger.run("manage", "migrate", expect=2).stderr
    copy = tenure.run("manage", "migrate").stderr.split()[-1].rstrip(".")
    with closing(sqlite3.connect(copy)) as before:
        tables = {name for (name,) in before.execute("SELECT name FROM sqlite_master")}
    assert "tenure_core_entry" in tables and "django_session" not in tables
