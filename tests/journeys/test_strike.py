"""Names that were typed under the first release are struck out after the upgrade."""

import json
import re
import subprocess
import zipfile

from pypdf import PdfReader

from tests.support.cast import PASSWORD
from tests.support.pdfs import text_of
from tests.support.searching import holds_the_name
from tests.support.servers import program
from tests.support.stored import FULL, PATIENT, STRUCK_PATIENT, empty_installation
from tests.support.visitor import Visitor

BOTH = f"{PATIENT}\n{STRUCK_PATIENT}"
STRIKE = f"""
from registry.models import PredictiveModel
from registry.strikes import services as strikes
from tenure_core.models import User

validator, approver = (User.objects.get(username=name) for name in ("validator", "approver"))
strike = strikes.request_strike(validator, PredictiveModel.objects.get(key="sepsis-alert"), {BOTH!r})
strikes.sign_strike(approver, strike, {PASSWORD!r})
print(*(each.file for each in strikes.files_out_of_reach(strike)))
"""


def holds_either(content):
    return holds_the_name(content) or bool(re.search(rb"(?i)barnaby", content))


def assert_gone(tenure, listed=()):
    """From the store, a new backup and a new dossier, with every old checkpoint still good."""
    tenure.run("backup", "after.zip")
    with zipfile.ZipFile(tenure.folder / "after.zip") as backup:
        holders = {name.removeprefix("files/") for name in backup.namelist() if holds_either(backup.read(name))}
    holders |= {file.name for file in tenure.home.glob("files/*/*") if holds_either(file.read_bytes())}
    assert holders <= set(listed)
    for checkpoint in (FULL.checkpoints[0], FULL.checkpoints[-1]):
        verified = tenure.run("verify", "--ledger", "--checkpoint", checkpoint).stdout
    assert "Approver struck words from earlier entries" in verified

    tenure.run("report", "sepsis-alert", "--out", "after.pdf")
    pdf = tenure.folder / "after.pdf"
    contents = [text_of(pdf.read_bytes()).encode(), *(each for [each] in PdfReader(pdf).attachments.values())]
    assert len(contents) == 3 and not any(map(holds_either, contents))
    assert b"Missed sepsis in [struck out]" in contents[0]
    found = json.loads(tenure.run("verify", pdf, "--json").stdout)
    held = [row for row in FULL.rows("tenure_core.entry") if holds_either(row["body"].encode())]
    # Entries that keep a digest of that text change too.
    assert found["whole_history"] and found["struck_entries"] >= len(held) > 0 and found["withheld_entries"] == 0
    return pdf


def test_two_people_strike_a_name_in_a_browser(tmp_path, page, picture, keep):
    tenure = FULL.upgraded(tmp_path)
    assert holds_either((tenure.home / "tenure.sqlite3").read_bytes())
    me, model = Visitor(page, picture, tmp_path), f"{tenure.address}/models/sepsis-alert/v1/"
    with tenure.running():
        me.sign_in(model, "validator")
        me.tab("Findings")
        me.follow("Missed sepsis")
        finding = page.url
        me.follow("Strike out a name")
        me.fill(names=BOTH)
        picture("request")
        me.press("Find the words")
        me.sees("Nothing is struck yet", "waiting")

        me.sign_in(f"{tenure.address}/work/", "approver")
        me.follow("Sign a strike of a name")
        me.fill(your_password=PASSWORD)
        picture("preview")
        page.get_by_role("button", name="Sign, and strike them out").dblclick()
        me.sees("Where the words may still be", "done")
        database = list(tenure.home.glob("tenure.sqlite3*"))
        assert database and not any(holds_either(file.read_bytes()) for file in database)

        me.follow("Erase files")
        for box in page.get_by_role("checkbox").all():
            box.check()
        picture("erase")
        me.press("Erase them")
        me.sees("Erased", "erased")
        page.goto(finding)
        me.sees("Words struck out by Approver", "finding")
        for reader in ("owner", "regulator"):
            me.sign_in(model, reader)
            for tab in page.locator(".t-tabs a").all_inner_texts():
                me.tab(tab)
                assert not holds_either(page.content().encode()), tab
                if reader == "owner" and tab in ("Decisions", "History"):
                    picture(tab.lower())
            page.goto(f"{tenure.address}/inbox/")
            assert not holds_either(page.content().encode())
    keep("struck-dossier.pdf", assert_gone(tenure).read_bytes)


def test_on_postgresql_no_dump_holds_it(tmp_path, postgres):
    tenure = FULL.upgraded(tmp_path, postgres)
    dump = [program("pg_dump"), tenure.environment["DATABASE_URL"]]
    assert holds_either(subprocess.run(dump, capture_output=True, check=True).stdout)
    listed = tenure.python(STRIKE).split()
    assert not holds_either(subprocess.run(dump, capture_output=True, check=True).stdout)
    assert_gone(tenure, listed)


# Just after the rebuild, another connection's checkpoint holds the checkpoint lock while it waits for a reader.
SCRUB_BESIDE_A_CHECKPOINT = """
import sqlite3, threading, time
from django.db import connection
from tenure_core.striking.scrubbing import scrub_database

def connect():
    return sqlite3.connect(connection.settings_dict["NAME"], timeout=60, check_same_thread=False)

reader, other = connect(), connect()
reader.execute("BEGIN").execute("SELECT * FROM tenure_core_head").fetchall()

def interfere(execute, statement, *rest):
    result = execute(statement, *rest)
    if statement == "VACUUM":
        threading.Thread(target=other.execute, args=["PRAGMA wal_checkpoint(FULL)"]).start()
        threading.Timer(1.5, reader.rollback).start()
        time.sleep(0.5)
    return result

with connection.execute_wrapper(interfere):
    print(scrub_database())
"""


def test_the_log_is_emptied_although_another_connection_is_checkpointing_it(tmp_path):
    tenure = empty_installation(tmp_path)
    tenure.run("manage", "migrate")
    assert tenure.python(SCRUB_BESIDE_A_CHECKPOINT) == "True"
