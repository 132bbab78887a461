"""A copy of today's code is given a later release's changes to a signed record, and opens what was stored."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.pdfs import text_of
from tests.support.stored import FULL, SMALL, empty_installation

PROJECT = Path(__file__).parents[2]
PACKAGES = [
    "tenure",
    "tenure_core",
    "registry",
    "monitoring",
    "diagnostics",
    "retraining",
    "guards",
    "fmea",
    "audits",
    "tenure_site",
]
NAMED = '    record_name = "registry.agreement"\n'
UPGRADES = '    upgrades = (Renamed("retrain_when", "other_triggers"), Added("notice_days", 30))\n'
MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("registry", "{last}")]
    operations = [
        migrations.RenameField("agreement", "retrain_when", "other_triggers"),
        migrations.AddField("agreement", "notice_days", models.IntegerField(default=30)),
    ]
"""


def later_release(folder, upgrades):
    for package in PACKAGES:
        shutil.copytree(PROJECT / package, folder / package)
    for file in (*folder.rglob("*.py"), *folder.rglob("*.html")):
        if file.parent.name != "migrations" and "retrain_when" in (text := file.read_text()):
            file.write_text(re.sub(r"\bretrain_when\b", "other_triggers", text))
    [model] = [file for file in (folder / "registry").rglob("*.py") if NAMED in file.read_text()]
    fields = "    notice_days = models.IntegerField(default=30)\n"
    source = model.read_text().replace(NAMED, NAMED + upgrades + fields)
    model.write_text(f"from tenure.upgrades import Added, Renamed\n{source}")
    last = max((folder / "registry/migrations").glob("0*.py"))
    last.with_name("9000_later.py").write_text(MIGRATION.format(last=last.stem))
    return str(folder)


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    return later_release(tmp_path_factory.mktemp("later"), UPGRADES)


@pytest.mark.parametrize(("stored", "key"), [(SMALL, "loan-default"), (FULL, "sepsis-alert")], ids=["small", "full"])
def test_stored_records_verify_and_print_after_a_field_is_renamed_and_one_is_added(tmp_path, later, stored, key):
    [model] = [row["id"] for row in stored.rows("registry.predictivemodel") if row["key"] == key]
    [signed] = [row for row in stored.rows("registry.agreement") if row["model_id"] == model and row["signature_id"]]
    tenure = stored.upgraded(tmp_path, PYTHONPATH=later)
    read = "from registry.models import Agreement; print(*Agreement.objects.values_list('notice_days').first())"
    assert tenure.python(read) == "30"

    tenure.run("verify", "--ledger", "--checkpoint", stored.checkpoints[-1])
    tenure.run("report", key, "--out", "later.pdf")
    assert f"Other reasons to retrain {signed['retrain_when']}" in text_of((tmp_path / "later.pdf").read_bytes())
    found = json.loads(tenure.run("verify", "later.pdf", "--json").stdout)
    assert found["whole_history"] and found["attested_at"]


def test_the_same_change_with_no_upgrade_is_not_passed_over(tmp_path):
    tenure = empty_installation(tmp_path, PYTHONPATH=later_release(tmp_path / "later", ""))
    assert "retraining agreement with id 1 differs" in tenure.run("restore", SMALL.backup, expect=1).stderr
