from importlib import import_module

import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied

from audits.evidence.base import Holdings
from audits.evidence.measurements import TOPICS
from audits.models import Stance
from fmea.controls.services import add_control
from fmea.rows.services import add_failure_mode
from fmea.status.worksheets import worksheet_status
from fmea.worksheets.services import start_worksheet
from monitoring.services import checks, runs
from monitoring.status import monitoring_status
from monitoring.unchecked import not_checked
from registry.concerns.places import dossier_summary, next_steps, period_evidence
from registry.lifecycle.clearance import clearance_of
from registry.lifecycle.gates import gate_statuses
from registry.models import Finding, Version
from retraining.adherence import clauses_of
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure_core import files
from tenure_core.notices import inbox
from tests.support.assessed import assess, only
from tests.support.governance import agree, fresh, go_live, in_days
from tests.support.pooling import DefaultRate, send_months, watch_defaults
from tests.support.portfolio import ROLES, loans, send, start_monitoring, verdicts, work_on_data


@pytest.fixture
def check(monkeypatch, version):
    return watch_defaults(monkeypatch, version)


def heard(person):
    titles = [notice.title.removeprefix("Loan default: ") for notice in reversed(inbox(person))]
    return [title for title in titles if title.startswith("Default rate")]


def stances(version, topic):
    return [each.stance for each in TOPICS[topic].find(Holdings(fresh(version)))]


def gaps(version):
    return {gap.key: gap.text for gap in not_checked(version)}


def test_flips_between_pass_and_inconclusive_raise_nothing(cast, check, version):
    send_months(version, 10, 10, 10)
    for enough in (10_000, 300, 10_000):
        checks.change_check(cast.owner, check, {"parameters": {"enough": enough}})
        work_on_data()
        assert fresh(version).health_now == ("pass" if enough == 300 else "inconclusive")

    assert heard(cast.owner) == [] and not Finding.objects.exists()


def test_it_is_never_green_and_goes_stale(cast, check, version, browse, api, clock):
    send_months(version, 10, 10)
    client = browse(cast.owner)
    for address in (version.url("monitoring:tab"), check.get_absolute_url(), check.runs.first().get_absolute_url()):
        page = client.get(address).text
        assert "Inconclusive" in page and "t-good" not in page
    assert "Inconclusive since January 2025 (2 months)" in client.get(version.url("monitoring:tab")).text
    assert api(cast.owner).get(f"/api/v1/versions/{version.pk}/").json()["health"] == "inconclusive"
    assert stances(version, "monitoring") == [Stance.MIXED]
    clock(days=60)
    assert fresh(version).health_now == "stale"


def test_the_gate_takes_it_with_a_caution_and_the_review_and_dossier_have_it(cast, check, version, browse):
    send_months(version, 10, 10)
    caution = (
        "“Default rate” is inconclusive, so a serious fault is not ruled out. "
        "Inconclusive since January 2025 (2 months). February 2025: 20 of 200 defaulted."
    )
    [gate] = gate_statuses(version, only=["monitoring"])
    assert (gate.state, gate.cautions[0]) == ("passed", caution)
    page = browse(cast.approver).get(version.url("registry:release")).text
    assert caution in page and "Passed, with caution" in page

    go_live(cast, version)
    version = fresh(version)
    [signed] = [each for each in version.stage_changes.first().gates_in_words if each["key"] == "monitoring"]
    assert signed["cautioned"] and caution in signed["text"]
    assert caution in clearance_of(version)["cautions"]
    assert any(caution in each["text"] for each in period_evidence(version))
    assert "Inconclusive" in [each.label for each in dossier_summary(version.model)]


def test_a_failure_that_turns_inconclusive_has_not_recovered(cast, check, version, browse):
    go_live(cast, version)
    agree(cast, version.model, trigger_checks=[check.name])
    send_months(version, 300, rows=300)
    checks.change_check(cast.validator, check, {"parameters": {"enough": 1000}})
    send_months(version, 10, start=2)

    assert verdicts(check) == {"January 2025": "fail", "February 2025": "inconclusive"}
    spell = "Not shown to have recovered since it failed in January 2025"
    for address in (version.url("monitoring:tab"), Finding.objects.get().get_absolute_url()):
        assert spell in browse(cast.validator).get(address).text
    assert "unrecovered" in [each.outcome for each in clauses_of(fresh(version.model))]
    with pytest.raises(PermissionDenied, match="not shown to have recovered"):
        checks.change_check(cast.owner, fresh(check), {"enabled": False})

    send_months(version, 10, start=3, rows=1000)
    assert heard(cast.owner) == [
        "Default rate failed",
        "Default rate is inconclusive, and not shown to have recovered",
        "Default rate passes again",
    ]


def test_what_was_not_checked_is_the_same_on_the_tab_at_the_gate_and_in_the_dossier(cast, check, version, browse):
    quality = checks.add_check(cast.owner, version, "quality")
    checks.change_check(cast.owner, quality, {"enabled": False})
    assert gaps(version)["outcomes"].startswith("No outcomes have been judged yet")
    send_months(version, 10, rows=300)

    found = gaps(version)
    assert list(found) == ["off:quality", "absent", "part:default_rate"]
    assert "calibration" in found["absent"] and "quality" not in found["absent"]
    client = browse(cast.approver)
    [concern] = [each.text for each in dossier_summary(fresh(version.model)) if each.label == "Not checked"]
    [evidence] = [each["text"] for each in period_evidence(version) if each["topic"] == "Not checked"]
    pages = [client.get(version.url(name)).text for name in ("monitoring:tab", "registry:release")]
    assert all(text in place for text in found.values() for place in (*pages, concern, evidence))


def test_a_control_works_while_inconclusive_but_its_periods_do_not_yet_show_a_failure_to_be_rare(cast, check, version):
    checks.change_check(cast.owner, check, {"parameters": {"enough": 800}})
    worksheet = start_worksheet(cast.owner, version)
    ratings = {"severity": 9, "occurrence": 2, "detection": 2}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Risk is understated", **ratings})
    add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Stop lending"})
    send_months(version, *[10] * 7)

    [standing] = worksheet_status(fresh(worksheet), version).rows
    assert [(each.status, each.is_working) for each in standing.controls] == [("inconclusive", True)]
    assert standing.measured_occurrence.text.startswith("Unknown: watched for 0 of")
    send_months(version, 10, start=8)
    assert worksheet_status(fresh(worksheet), version).rows[0].measured_occurrence.text.startswith("No finding in 244")


def test_an_inconclusive_diagnostic_opens_nothing_and_passes_its_gate_with_a_caution(version, monkeypatch):
    start_monitoring(version)
    only(version, "performance")
    unsettled = Diagnosis(verdict="inconclusive", summary="Too few cases to tell.")
    monkeypatch.setattr(DIAGNOSTICS["performance"], "run", lambda *_: unsettled)
    assessment = assess(version)

    assert assessment.verdict == "inconclusive" and "Inconclusive: Performance" in assessment.summary
    [gate] = gate_statuses(version, only=["diagnostics"])
    assert gate.cautioned and "not ruled out: Performance" in gate.cautions[0]
    assert stances(version, "diagnostics") == [Stance.MIXED] and not Finding.objects.exists()


def test_what_one_check_leaves_out_is_shown_at_the_gate_and_is_no_caution(cast, version):
    start_monitoring(version)
    checks.add_proposed_checks(cast.owner, version)
    send(version, loans("2025-01", 2000))
    work_on_data()

    [gate] = gate_statuses(fresh(version), only=["monitoring"])
    assert (gate.state, gate.cautioned) == ("passed", False)
    assert "Of the data: No limit on delay is set." in gate.recorded()["text"]
    assert list(gaps(version)) == ["routine"]
    assert "Not checked" not in [each.label for each in dossier_summary(fresh(version.model))]
    assert clearance_of(version)["unchecked"] == gate.unchecked != []


def test_a_result_whose_file_is_lost_stops_neither_the_tab_nor_the_gate(cast, check, version, browse):
    send_months(version, 10, 10)
    files.path(check.current_runs().first().result_file).unlink()
    for name in ("monitoring:tab", "registry:release"):
        assert "missing from the store" in browse(cast.approver).get(version.url(name)).text


def watch_quality(version, **options):
    start_monitoring(version, "quality", **options)
    send(version, loans("2025-01"))
    work_on_data()


@pytest.mark.parametrize(
    ("roles", "health", "words"),
    [
        (ROLES, "inconclusive", "no enabled check reads them"),
        (ROLES | {"target": None, "ignore": ["defaulted"]}, "inconclusive", "no column is named as the outcome"),
        ({"time": "applied", "id": "loan_id"}, "pass", "The data hold no predictions"),
    ],
)
def test_predictions_that_no_outcome_has_judged_do_not_read_pass(version, roles, health, words):
    watch_quality(version, roles=roles)

    assert (fresh(version).health, monitoring_status(version).verdict) == (health, health)
    assert words in gaps(version)["outcomes"]
    assert stances(version, "monitoring") == [Stance.SUPPORTS if health == "pass" else Stance.MIXED]


@pytest.mark.parametrize(("of_outcomes", "health"), [(True, "pass"), (False, "inconclusive")])
def test_a_typed_in_metric_stands_in_for_outcomes_only_where_it_says_so(cast, version, of_outcomes, health):
    watch_quality(version)
    settings = {"metric": "The vendor's figure", "least": 0.7, "of_outcomes": of_outcomes}
    runs.enter_value(cast.owner, checks.add_check(cast.owner, version, "typed_metric", settings), 0.8, in_days(0))

    assert fresh(version).health == health and ("outcomes" in gaps(version)) != of_outcomes


def test_a_protected_attribute_that_nothing_watches_is_named(cast, version):
    watch_quality(version, roles=ROLES | {"protected": ["region"]})
    assert gaps(version)["protected"] == "No fairness check watches region."
    checks.add_check(cast.owner, version, "fairness")
    assert "protected" not in gaps(version)


def test_a_version_that_lacks_its_outcome_checks_is_offered_them(cast, version):
    watch_quality(version)
    step = "Add the proposed checks of calibration and performance"
    assert step in [each.as_step for each in next_steps(version)]
    checks.add_proposed_checks(cast.owner, version)
    assert step not in [each.as_step for each in next_steps(version)]


@pytest.mark.parametrize(("kinds", "health"), [((), "inconclusive"), (("performance",), "pass")])
def test_the_upgrade_corrects_a_stored_pass_and_has_the_checks_look_again(cast, version, kinds, health):
    watch_quality(version)
    for kind in kinds:
        checks.add_check(cast.owner, version, kind)
    work_on_data()
    Version.objects.update(health="pass")
    import_module("monitoring.migrations.0003_a_pass_needs_outcomes").revise_health(apps, None)

    assert fresh(version).health == health and monitoring_status(version).working


def test_what_every_model_leaves_out_comes_after_what_this_one_does(version):
    start_monitoring(version, "quality", "drift", "performance", roles=ROLES | {"group": ["region"]})
    send(version, loans("2025-01", 60))
    work_on_data()

    assert [key for key in gaps(version) if key != "absent"] == ["part:performance", "part:drift", "routine"]
    assert "loan_id" in gaps(version)["routine"] and "loan_id" not in gaps(version)["part:drift"]


def test_passes_that_an_earlier_method_gave_are_named_for_a_year(check, version, monkeypatch, clock):
    send_months(version, 10, 10, rows=300)
    assert "earlier_method" not in gaps(version)
    monkeypatch.setattr(DefaultRate, "method_version", 2)
    send_months(version, 10, start=3, rows=300)

    assert "passes of “Default rate” up to February 2025" in gaps(version)["earlier_method"]
    clock(days=400)
    assert "earlier_method" not in gaps(version)


def test_a_pass_by_an_earlier_version_of_a_diagnostic_is_a_caution_and_no_support(cast, version, browse, monkeypatch):
    start_monitoring(version)
    only(version, "calibration")
    assessment, kind = assess(version), DIAGNOSTICS["calibration"]
    assert stances(version, "diagnostic:calibration") == [Stance.SUPPORTS]
    assert not gate_statuses(version, only=["diagnostics"])[0].cautioned
    monkeypatch.setattr(kind, "method_version", kind.method_version + 1)

    caveat = "An earlier method passed Calibration"
    [gate] = gate_statuses(version, only=["diagnostics"])
    assert gate.cautioned and caveat in gate.cautions[0]
    assert stances(version, "diagnostic:calibration") == [Stance.MIXED]
    assert caveat in browse(cast.viewer).get(assessment.get_absolute_url()).text
    assert any(caveat in each.text for each in dossier_summary(fresh(version.model)))
    assert any(caveat in each["text"] for each in period_evidence(version))
    assess(version)
    assert not gate_statuses(version, only=["diagnostics"])[0].cautioned
