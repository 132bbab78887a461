"""The examples in docs/api/client.md and docs/api/README.md, run as they are written against a real installation.

scripts/check-client sets CLIENT_ENVIRONMENT, to run the client's in an environment that has only tenure-client.
"""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.installation import Api, Installation
from tests.support.manual import SET_UP_ALONE, examples
from tests.support.pdfs import text_of
from tests.support.portfolio import loans
from tests.support.servers import HOST, program
from tests.support.visitor import Visitor

PROGRAMS = Path(os.environ.get("CLIENT_ENVIRONMENT", sys.prefix)) / "bin"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("docs"))
    token = installation.python(SET_UP_ALONE)
    january = loans("2025-01", 1500)
    tables = {"reference": loans("2024-12", 2000), "batch": january.drop(columns="defaulted")}
    unscored = {"training": loans("2024-11", 3000), "validation": loans("2024-12", 600), "january": tables["batch"]}
    unscored["february"] = loans("2025-02", 1500, worse_by=1.5)
    tables |= {name: rows.drop(columns="risk") for name, rows in unscored.items()}
    for name, rows in (tables | {"outcomes": january[["loan_id", "defaulted"]]}).items():
        rows.to_csv(installation.folder / f"{name}.csv", index=False)

    def run(*command, status=0):
        environment = {
            "PATH": os.environ["PATH"],
            "NO_PROXY": HOST,
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        environment |= {"TENURE_URL": installation.address, "TENURE_TOKEN": token, "HOME": str(installation.folder)}
        ended = subprocess.run(
            command, env=environment, cwd=installation.folder, capture_output=True, text=True, timeout=900
        )
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended.stdout

    with installation.running():
        yield installation, Api(installation, token), run


def test_the_clients_examples(live):
    installation, api, run = live
    blocks = examples("api/client.md", "python")
    [whole_way] = [block for block in blocks if "dossier(" in block]
    assert len(whole_way.splitlines()) <= 10
    printed = run(PROGRAMS / "python", "-c", "\n".join(blocks))

    assert re.match(r"loan-default/1: \w+ \(1,500 rows\)", printed)
    assert re.search(r"^fail .*", printed, re.MULTILINE) and "400 {'due_on'" in printed
    assert "February 2025" in text_of((installation.folder / "calibration.pdf").read_bytes())
    dossier = text_of((installation.folder / "dossier.pdf").read_bytes())
    assert "LogisticRegression (sklearn)" in dossier and "January 2025" in dossier
    assessment, of_the_reference = api.all("assessments/?version=loan-default/2")
    assert not of_the_reference["supplied"]
    verdicts = {
        each["check"]: each["verdict"] for each in api.get(f"assessments/{assessment['id']}/")["report"]["results"]
    }
    assert assessment["supplied"] and {"importance", "learning_curve"} <= verdicts.keys()
    assert "error" not in verdicts.values()

    refusal = run(PROGRAMS / "tenure", "gate", "loan-default", "1", status=1)
    assert refusal.startswith("loan-default/1 may not be deployed:\n- Version 1 is in validation")
    assert installation.run("gate", "loan-default", "1", expect=1).stdout == refusal


def test_the_apis_examples(live):
    installation, api, run = live
    program("curl")
    [script], (listed, refused) = examples("api/README.md", "sh"), map(json.loads, examples("api/README.md", "json"))
    run("bash", "-euo", "pipefail", "-c", script)

    [calibration] = api.all("runs/?version=card-default&kind=calibration&state=current")
    assert calibration["rows_used"] == 1500
    with zipfile.ZipFile(installation.folder / "findings.xlsx") as workbook:
        assert any(b"No test set" in workbook.read(part) for part in workbook.namelist())
    assert api.get("models/?name=Card+default") | {"results": listed["results"]} == listed
    assert json.loads(run("bash", "-c", f"{script.splitlines()[0]}; api models/ -X POST", status=22)) == refused


def test_the_viewer_works_offline_and_can_try_a_route(live, page, picture):
    installation, api, _ = live
    Visitor(page, picture, installation.folder).sign_in(f"{installation.address}/", "owner")
    page.goto(f"{installation.address}/api/v1/docs/#/calendar/calendar_renew_create")
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(".ics")
    assert api.get("calendar/")["address"]
