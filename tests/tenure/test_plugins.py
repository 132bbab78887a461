"""Packages that add kinds by entry point, sound or not. `tests/journeys/test_plugin.py` installs a real one."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tenure import Baseline, diagnose
from tenure.checks.catalogue import CHECKS
from tenure.checks.drift import Drift
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.drills.faults import FAULTS
from tests.support.plugins import CAPACITY, installing
from tests.support.portfolio import loans

ROLES = {"target": "defaulted", "prediction": "risk", "time": "applied", "id": "loan_id"}
DIAGNOSTIC = """
from tenure.diagnostics.base import Diagnostic
class Plugin(Diagnostic):
    key, title, purpose = "ours", "Ours", "Why."
    def run(self, study): ...
"""
FAULT = """
from tenure.drills.fault import Fault
class Plugin(Fault):
    key, title, wording, caught_by = "ours", "Ours", "{size}", {"drift": ("smallest_change",)}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    with installing(tmp_path, monkeypatch) as install:
        yield install


def test_a_plugins_check_comes_after_tenures_own_and_joins_the_default_set(install):
    own = list(CHECKS)
    install("ours", "checks", CAPACITY)

    assert (list(CHECKS), CHECKS.problems(), CHECKS.packages()) == ([*own, "capacity"], [], ["ours 1.0"])
    report = Baseline.fit(loans("2024-12"), **ROLES).check(loans("2025-01"))
    assert (report.results[-1].check, report.results[-1].verdict, report.verdict) == ("capacity", "fail", "fail")


@pytest.mark.parametrize(
    ("group", "source", "reason"),
    [
        ("checks", "import not_installed", "raised ModuleNotFoundError"),
        ("checks", "def (", "raised SyntaxError"),
        ("checks", "", "raised AttributeError"),
        ("checks", "Plugin = 3", "subclass of Check"),
        ("checks", DIAGNOSTIC, "subclass of Check"),
        ("checks", CAPACITY.replace("def run", "def walk"), "complete subclass"),
        ("checks", CAPACITY.replace('key = "capacity"', ""), "has no key"),
        ("checks", CAPACITY.replace('purpose = "Why."', ""), "has no purpose"),
        ("checks", CAPACITY.replace('"capacity"', '"a/b"'), "small letters"),
        ("checks", CAPACITY.replace('"capacity"', '"typed_metric"'), "reserved"),
        ("checks", CAPACITY.replace('"capacity"', '"drift"'), "has the key drift"),
        ("checks", CAPACITY.replace('"Capacity"', '"Drift"'), "has the title"),
        ("checks", CAPACITY.replace("default=100, ", ""), "needs a default"),
        ("checks", CAPACITY.replace("most_rows", "period"), "may be called period"),
        ("checks", CAPACITY.replace(": int", ": dict"), "No form can ask"),
        ("diagnostics", DIAGNOSTIC + "    needs = 'luck'", "What it needs"),
        ("diagnostics", DIAGNOSTIC.replace('"ours"', '"refit"'), "reserved"),
        ("faults", FAULT.replace('"drift"', '"gone"'), "no such check"),
        ("faults", FAULT.replace("smallest_change", "gone"), "no parameter gone"),
        ("faults", FAULT.replace("{size}", "{colour}"), "raised KeyError"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_an_unsound_plugin_is_left_out_with_its_reason_and_stops_no_other(install, caplog, group, source, reason):
    catalogue, sound = {
        "checks": (CHECKS, CAPACITY.replace("apacity", "rowd")),
        "diagnostics": (DIAGNOSTICS, DIAGNOSTIC.replace("urs", "thers")),
        "faults": (FAULTS, FAULT.replace("urs", "thers")),
    }[group]
    own = dict(catalogue)
    install("sound", group, sound)
    install("unsound", group, source)

    [problem] = catalogue.problems()
    assert "unsound 1.0" in problem and reason in problem and problem in caplog.text
    assert own.items() < dict(catalogue).items() and catalogue.packages() == ["sound 1.0"]


def test_of_two_plugins_with_one_key_neither_is_used(install):
    install("first", "checks", CAPACITY)
    install("second", "checks", CAPACITY.replace('"Capacity"', '"Crowding"'))
    assert ("capacity" in CHECKS, len(CHECKS.problems()), CHECKS["drift"]) == (False, 2, Drift)


def test_reports_say_that_a_plugin_did_not_run_but_keep_its_errors_text_for_the_log(install, caplog):
    install("a_check", "checks", "raise OSError('/srv/private')")
    install("a_diagnostic", "diagnostics", "raise OSError('/srv/private')")
    checked = Baseline.fit(loans("2024-12"), **ROLES).check(loans("2025-01"))
    diagnosed = diagnose(loans("2024-12"), diagnostics=[DIAGNOSTICS["performance"]()], **ROLES)

    assert CHECKS.problems()[0] in checked.notes and DIAGNOSTICS.problems()[0] in diagnosed.notes
    assert "/srv/private" in caplog.text and "/srv/private" not in str([checked.notes, diagnosed.notes])


@pytest.mark.parametrize("first", ["ours", "tenure.checks.catalogue"])
def test_a_plugin_may_import_any_part_of_the_library_whichever_is_imported_first(install, tmp_path, first):
    install("ours", "checks", "from tenure import Baseline, diagnose\nimport tenure.drills.drill\n" + CAPACITY)
    program = f"""
        import sys
        sys.path.append(sys.argv[1])
        import {first}
        from tenure.checks.catalogue import CHECKS
        print(CHECKS.packages(), CHECKS.problems())
    """
    ended = subprocess.run([sys.executable, "-c", dedent(program), tmp_path], capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("['ours 1.0'] []\n", "")
