"""What a dossier's first page says."""

from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import start_worksheet
from monitoring.services import checks, datasets
from registry.concerns.places import dossier_summary
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from tests.support import governance
from tests.support.cast import work
from tests.support.portfolio import loans, send, start_monitoring


def said(model, label):
    return [each.text for each in dossier_summary(governance.fresh(model)) if each.label == label]


def test_a_suspension_an_incident_and_an_unacceptable_hazard_come_first(cast, model, version):
    governance.go_live(cast, version, waiving=["fmea"])
    governance.raise_finding(cast, version, title="A small gap", severity="low")
    governance.raise_finding(cast, version, title="A wide gap", severity="high")
    governance.raise_finding(cast, version, title="A missed infarct", report_by=governance.in_days(3))
    log = start_worksheet(cast.owner, version, {"method": "hazard"})
    add_failure_mode(cast.owner, log, {"failure_mode": "Missed", "hazard_severity": 5, "hazard_likelihood": 4})
    lifecycle.move_version(cast.owner, version, "suspended", "It misses infarcts.", fallback="Triage by hand")

    first = dossier_summary(governance.fresh(model))[:5]
    assert [each.label for each in first] == ["Suspended", "Incident", "Hazard", "Finding", "Finding"]
    assert "It misses infarcts." in first[0].text and "A wide gap" in first[3].text


def test_a_retired_versions_finding_is_not_laid_to_its_successor_and_names_its_decision(cast, model, version, composed):
    governance.go_live(cast, version)
    governance.decide(cast, version, finding=governance.raise_finding(cast, version))
    second = inventory.add_version(cast.owner, model, "Retrained", "validation")
    governance.go_live(cast, second)
    governance.retire(cast, model, version=version, reason="Demand doubled.")

    [finding] = said(model, "Finding")
    assert finding.startswith("Version 1 (retired): “Gap”") and "answered by the decision “Carry on”" in finding
    summary, rest = composed(cast.viewer, model).text.split("Contents", 1)
    assert "Version 1: retired since" in summary and "Demand doubled." in summary
    assert "Decision Carry on." in rest


def test_a_withdrawn_failure_and_a_limit_loosened_while_live_are_told(cast, model, version):
    [check] = start_monitoring(version, "calibration")
    checks.change_check(cast.owner, check, {"parameters": {"ratio_limit": 1.2}})
    governance.go_live(cast, version)
    good, bad = (send(version, loans(f"2025-0{1 + by}", worse_by=by), name=f"{by}.csv") for by in (0, 2))
    work()
    assert said(model, "Withdrawn") == said(model, "Changed") == []

    for dataset in (good, bad):
        datasets.withdraw_dataset(cast.validator, dataset, "Unrepresentative.")
    work()
    checks.change_check(cast.owner, check, {"parameters": {"ratio_limit": 10}}, reason="Too noisy.")
    [withdrawn], [changed] = said(model, "Withdrawn"), said(model, "Changed")
    assert "“2.csv”" in withdrawn and "1 failed result void. Reason: Unrepresentative." in withdrawn
    assert "last by Owner" in changed and changed.endswith("1.2 → 10.0.")


def test_what_a_version_in_preparation_lacks_comes_after_what_the_live_one_does(cast, model, version):
    governance.go_live(cast, version)
    governance.decide(cast, version, finding=governance.raise_finding(cast, version))
    inventory.add_version(cast.owner, model)
    versions = [each.text[:9] for each in dossier_summary(governance.fresh(model)) if each.text.startswith("Version ")]
    assert versions == sorted(versions) and versions[-1] == "Version 2"


def test_a_void_alarm_is_marked_and_does_not_head_its_finding(cast, model, version, composed):
    start_monitoring(version, "calibration")
    january, _ = (send(version, loans(month, worse_by=2)) for month in ("2025-01", "2025-02"))
    work()
    datasets.withdraw_dataset(cast.owner, january, "The wrong file.")
    text = composed(cast.viewer, model).text
    assert "What was found February 2025" in text and "January 2025 Void" in text
