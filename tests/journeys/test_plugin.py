"""The sample plugin is installed with pip, used from the command line and in a browser, and then broken."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tenure import Client
from tests.support.installation import Installation
from tests.support.manual import SET_UP_ALONE
from tests.support.pdfs import text_of
from tests.support.portfolio import loans
from tests.support.servers import HOST, wait_until
from tests.support.visitor import Visitor

SAMPLE = Path(__file__).resolve().parents[2] / "examples" / "plugin"
ROLES = {"target": "defaulted", "prediction": "risk", "time": "applied", "id": "loan_id"}
OPTIONS = [f"--{role}={column}" for role, column in ROLES.items()]
CHECK = "Whole numbers in income"


@pytest.fixture
def tenure(tmp_path, monkeypatch):
    """Only its own processes see the plugin."""
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", site, SAMPLE], check=True)
    monkeypatch.setenv("NO_PROXY", HOST)
    paths = filter(None, [str(site), os.environ.get("PYTHONPATH")])
    return Installation(tmp_path, PYTHONPATH=os.pathsep.join(paths))


def rounded(month):
    return loans(month).assign(income=lambda rows: rows.income.round())


def break_the_plugin(tenure):
    (tenure.folder / "site" / "tenure_rounding.py").write_text("import a_package_that_is_gone")


def test_the_commands_run_its_check_and_its_diagnostic(tenure, tmp_path):
    loans("2024-12").to_csv(tmp_path / "reference.csv", index=False)
    rounded("2025-01").to_csv(tmp_path / "current.csv", index=False)
    (tmp_path / "checks.toml").write_text("defaults = false\n[whole_numbers]\ncolumn = 'income'")

    checking = ["check", "reference.csv", "current.csv", *OPTIONS, "--checks=checks.toml", "--json"]
    [result] = json.loads(tenure.run(*checking, "--pdf=check.pdf", expect=1).stdout)["results"]
    assert (result["check"], result["verdict"]) == ("whole_numbers", "fail")
    assert result["summary"] in text_of((tmp_path / "check.pdf").read_bytes())

    chosen = ["--only=tied_predictions", "--set=tied_predictions.most_share=0.1"]
    [result] = json.loads(tenure.run("diagnose", "reference.csv", *OPTIONS, *chosen, "--json").stdout)["results"]
    assert (result["verdict"], result["metrics"]["tied_share"]["guides"]) == ("pass", {"Limit": 0.1})

    break_the_plugin(tenure)
    assert "tenure-rounding 1.0" in tenure.run(*checking, expect=2).stderr


def add_its_check(me, version):
    me.page.goto(f"{version.url}monitoring/add/")
    me.follow("Whole numbers")
    me.page.get_by_label("Column").select_option("income")
    me.fill(largest_share="0.04")
    me.picture("check-form")
    me.press("Save")
    me.sees(CHECK)
    for month in ("2025-01", "2025-02", "2025-03", "2025-04"):
        version.send(loans(month))
    assert version.wait().checks[CHECK] == "pass"
    return next(each for each in version.client.each("checks") if each["kind"] == "whole_numbers")


def drill_its_fault(me, version, check):
    client = version.client
    worksheet = client.post("worksheets", version=version.name)
    row = client.post("failure-modes", worksheet=worksheet["id"], failure_mode="The feed drops decimals")
    client.post("controls", failure_mode=row["id"], check=check["id"], reaction="Ask the feed’s owner.")
    me.page.goto(f"{client.connection.url}/failure-modes/{row['id']}/fault/")
    me.page.get_by_label("Fault").select_option(label="Decimals lost")
    me.page.get_by_label("Column").select_option("income")
    me.picture("fault-form")
    me.press("Save")
    me.sees("income is rounded")
    drill = f"drills/{client.post('drills', failure_mode=row['id'], trials=20)['id']}"
    wait_until(lambda: client.get(drill)["state"] != "pending", "the drill")
    assert client.get(drill)["report"]["detection"]["value"] == 1
    me.page.goto(f"{client.connection.url}/worksheets/{worksheet['id']}/drills/")
    me.sees("income is rounded to a whole number in 20% of rows", "drill")
    return me.page.url


def see_its_check_fail_and_recover(me, version, keep):
    version.send(rounded("2025-05"))
    [run] = [each for each in version.wait().runs if (each.check, each.period) == (CHECK, "May 2025")]
    assert (run.result.verdict, run.result.metrics["whole_share"].guides) == ("fail", {"Limit": 0.04})
    me.page.goto(run.url)
    expect(me.page.get_by_alt_text("Chart: First decimal")).to_be_visible()
    me.sees(run.result.summary, "result")
    pdf = me.download(lambda: me.follow("Download the PDF"))
    keep("plugin-check.pdf", lambda: pdf)
    assert run.result.summary in text_of(pdf)
    version.send(loans("2025-06"))
    assert version.wait().checks[CHECK] == "pass"
    return run.url


def run_its_diagnostic(me, version, keep):
    me.page.goto(f"{version.url}diagnostics/limits/")
    me.follow("Tied predictions")
    me.fill(largest_share="0.1")
    me.picture("diagnostic-form")
    me.press("Save")
    me.sees("Diagnose this version")
    [result] = [each for each in version.run_diagnostics().results if each.check == "tied_predictions"]
    assert (result.verdict, result.metrics["tied_share"].guides) == ("pass", {"Limit": 0.1})
    newest = max(each["id"] for each in version.client.each("assessments"))
    me.page.goto(f"{version.client.connection.url}/assessments/{newest}/results/tied_predictions/")
    me.sees(result.summary, "diagnosis")
    pdf = me.page.request.get(f"{me.page.url}pdf/").body()
    keep("plugin-diagnostic.pdf", lambda: pdf)
    assert result.summary in text_of(pdf)
    return me.page.url


def test_the_server_runs_each_kind_and_keeps_their_records_once_it_is_broken(tenure, tmp_path, page, picture, keep):
    me = Visitor(page, picture, tmp_path)
    client = Client(tenure.address, tenure.python(SET_UP_ALONE))
    reference = pd.concat(loans(f"2024-{month:02}") for month in range(7, 13))
    with tenure.running():
        version = client.register("Loan default", reference, outcome_days=0, **ROLES)
        me.sign_in(version.url, "owner")
        check = add_its_check(me, version)
        drills = drill_its_fault(me, version, check)
        result = see_its_check_fail_and_recover(me, version, keep)
        diagnosis = run_its_diagnostic(me, version, keep)

    break_the_plugin(tenure)
    with tenure.running():
        assert client.get(f"checks/{check['id']}")["health"] == "error"
        assert client.version(version.name).wait().checks[CHECK] == "error"
        for address, words in {
            drills: "no longer has the fault",
            result: "100% of the values of income are whole",
            diagnosis: "share the commonest prediction",
            tenure.address: "The plugin whole_numbers of tenure-rounding 1.0 is not in use",
        }.items():
            me.page.goto(address)
            me.sees(words, "broken")
        assert "tied_predictions" in version.run_diagnostics().not_run
        dossier = version.dossier(tmp_path).read_bytes()
    keep("plugin-dossier.pdf", lambda: dossier)
    assert CHECK in text_of(dossier) and "no longer has this method" in text_of(dossier)
    tenure.run("verify", "--ledger")
