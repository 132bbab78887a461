from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from fmea.controls.services import change_control
from fmea.findings.links import watched_by, words_of
from fmea.worksheets.services import start_worksheet
from monitoring.services import checks, runs
from registry.concerns.places import next_steps
from registry.inventory import services as inventory
from registry.lifecycle.clearance import obstacles_to_deploying
from registry.models import Agreement, RetrainingTask
from retraining import ageing
from retraining import services as agreements
from retraining.adherence import clauses_of, summed_up
from retraining.change_review import compare
from tenure_core import services
from tenure_core.ledger.verify import verify_ledger
from tenure_core.notices import inbox
from tests.support.assessed import assess, only
from tests.support.cast import PASSWORD, work
from tests.support.governance import (
    agree,
    approve_fmea,
    decide,
    draft_agreement,
    fresh,
    gates_of,
    go_live,
    in_days,
    sign_agreement,
    sign_audit,
)
from tests.support.portfolio import loans, send, start_monitoring

RECORD = {"architecture": "Logistic regression", "training_data": "Loans of 2023"}
LEAST_AUC = [{"measure": "auc", "least": 0.7}]


def open_tasks():
    return list(RetrainingTask.objects.filter(closed_at=None))


def test_the_owner_signs_first_and_it_is_in_force_once_the_users_have_too(cast, model):
    agreement = draft_agreement(cast, model, users=[cast.viewer.pk, cast.approver.pk])
    for too_early in (cast.viewer, cast.teammate):
        with pytest.raises(PermissionDenied, match="signs first"):
            agreements.sign_agreement(too_early, agreement, PASSWORD)
    sign_agreement(cast, agreement)
    assert fresh(model).agreement is None and "please sign" in inbox(cast.approver).get().title
    for not_awaited in (cast.viewer, cast.validator):
        with pytest.raises(PermissionDenied, match="not waiting"):
            agreements.sign_agreement(not_awaited, agreement, PASSWORD)
    agreements.sign_agreement(cast.approver, agreement, PASSWORD)
    assert fresh(model).agreement == agreement and verify_ledger() == []


@pytest.mark.parametrize("names_themselves", [False, True])
def test_an_owner_cannot_agree_alone(cast, model, names_themselves):
    agreement = draft_agreement(cast, model, users=[cast.owner.pk] * names_themselves)
    with pytest.raises(ValidationError, match="someone other than the owner"):
        agreements.sign_agreement(cast.owner, agreement, PASSWORD)


def test_a_signed_agreement_is_frozen_and_stays_in_force_until_its_revision_is_signed(cast, model):
    first = agree(cast, model, first_review_on=date(2040, 1, 1))
    with pytest.raises(ValidationError, match="can no longer change"):
        agreements.change_agreement(cast.owner, first, {"review_months": 60})
    second = draft_agreement(cast, model, first_review_on=date(2045, 1, 1))
    assert (fresh(model).agreement, fresh(model).next_review_on) == (first, date(2040, 1, 1))
    sign_agreement(cast, second)
    assert (fresh(model).agreement, fresh(model).next_review_on) == (second, date(2045, 1, 1))


def test_a_signature_is_refused_if_the_text_changed_after_it_was_shown(cast, model, browse):
    agreement, client = draft_agreement(cast, model), browse(cast.owner)
    address = f"/agreements/{agreement.pk}/sign/"
    shown = client.get(address).context["form"]["content"].value()
    agreements.change_agreement(cast.teammate, agreement, {"retrain_when": "Never"})

    page = client.post(address, {"content": shown, "password": PASSWORD})
    assert "changed after you opened it" in page.text and "Never" in page.text
    assert Agreement.objects.get().signature is None


@pytest.mark.parametrize(
    "terms",
    [
        {"retrain_when": ""},
        {"criteria": [{"measure": "auc"}]},
        {"criteria": [{"measure": "auc", "least": 70}]},
        {"trigger_limits": [{"measure": "rmse", "least": 2, "most": 1}]},
        {"trigger_limits": [{"measure": None, "least": 2}]},
        {"allowed_changes": ["anything"]},
        {"users": [999]},
    ],
)
def test_terms_that_make_no_sense_are_refused(cast, model, terms):
    with pytest.raises(ValidationError):
        draft_agreement(cast, model, **terms)


def test_a_named_check_opens_one_task_on_the_live_version_only(cast, model, version):
    start_monitoring(version, "calibration")
    agree(cast, model, trigger_checks=["Calibration"], days_to_retrain=45)
    send(version, loans("2025-01", worse_by=2))
    work()
    assert open_tasks() == []
    go_live(cast, version)
    for month in ("2025-02", "2025-03"):
        send(version, loans(month, worse_by=2))
        work()

    [task] = open_tasks()
    assert (task.due_on, task.cause[:12]) == (in_days(45), "January 2025")
    assert inbox(cast.viewer).filter(title__contains="retraining is called for").count() == 1
    decide(cast, version, ends_retraining=True)
    assert open_tasks() == []


def test_a_limit_fires_only_when_the_whole_interval_is_outside(cast, model, version):
    [check] = start_monitoring(version, "calibration")
    agree(cast, model, trigger_limits=[{"measure": "observed_expected", "most": 1.1}])
    go_live(cast, version)
    send(version, loans("2025-01", worse_by=0.3))
    work()
    ratio = check.current_runs().get().result.metrics["observed_expected"]
    assert ratio.low < 1.1 < ratio.value and open_tasks() == []
    send(version, loans("2025-02", worse_by=1))
    work()
    assert "Observed / expected at most 1.1" in open_tasks()[0].cause


def test_the_calendar_opens_a_task_that_a_new_live_version_ends(cast, model, version, clock):
    clock(to=datetime(2030, 8, 31, 12, tzinfo=UTC))
    agree(cast, model, retrain_months=6)
    go_live(cast, version)
    for moment, expected in [(datetime(2031, 2, 27, 12, tzinfo=UTC), 0), (datetime(2031, 3, 9, 12, tzinfo=UTC), 1)]:
        clock(to=moment)
        work()
        assert len(open_tasks()) == expected
    go_live(cast, inventory.add_version(cast.owner, model, stage="validation"))
    clock(days=170)
    work()
    assert RetrainingTask.objects.get().outcome == "Version 2 went live."


def test_the_page_says_which_clauses_are_not_kept(cast, model, version, clock):
    def broken():
        return [each.asks for each in clauses_of(fresh(model)) if not each.kept]

    [check] = start_monitoring(version, "calibration")
    agree(cast, model, check_days=35, review_months=3, trigger_checks=["Calibration"], days_to_retrain=10)
    send(version, loans("2025-01"))
    work()
    go_live(cast, version)
    decide(cast, version, "retrain")
    assert broken() == []
    checks.change_check(cast.validator, check, {"enabled": False}, reason="Paused")
    clock(days=100)
    assert broken() == [
        "Reviewed every 3 months",
        "Checked every 35 days",
        "Retrained within 10 days of a trigger",
        "Retrain when “Calibration” fails",
    ]


def test_a_trigger_that_has_fired_cannot_fire_or_was_loosened_is_never_shown_as_kept(cast, model, version, browse):
    def triggers():
        return [(each.outcome, each.found) for each in clauses_of(fresh(model))[2:]]

    check, _ = start_monitoring(version, "calibration", "estimate")
    form = browse(cast.owner).get(version.url("retraining:agreement")).context["form"]
    assert [name for name, _ in form.fields["trigger_checks"].choices] == form["trigger_checks"].value() == [check.name]
    assert "auc" in (measures := form.fields["criteria"].widget.measures) and "mae" not in measures
    limits = [{"measure": "observed_expected", "most": 1.1}]
    agree(cast, model, trigger_checks=["Calibration"], trigger_limits=limits)
    go_live(cast, version)
    send(version, pd.concat([loans("2025-01"), *(loans(month, worse_by=2) for month in ("2025-02", "2025-03"))]))
    work()
    failing, crossed = triggers()
    assert failing == ("failing", "It has failed since February 2025.")
    assert crossed[0] == "crossed" and crossed[1].endswith("in March 2025, and has been outside since February 2025.")
    assert summed_up(clauses_of(fresh(model))) == "The agreement calls for retraining"
    assert "has failed since February 2025" in browse(cast.viewer).get(version.get_absolute_url()).text

    checks.change_check(cast.validator, check, {"parameters": {"least_slope": 0.1}}, reason="Too strict")
    assert "altered" in dict(triggers())
    agree(cast, model, trigger_checks=["Estimated performance"])
    assert triggers() == [("broken", "With its present settings it can only warn, so this cannot fire.")]


def test_the_measured_trend_gives_the_day_on_which_the_limit_is_crossed(cast, model, version, clock):
    clock(to=datetime(2030, 7, 1, 12, tzinfo=UTC))
    check = checks.add_check(cast.owner, version, "typed_metric", {"metric": "Hit rate", "least": 0})
    limit = {"measure": check.name, "least": 0.5}
    agreement = agree(cast, model, trigger_limits=[limit], expected_life_months=18)
    go_live(cast, version)
    for week in range(8):
        assert "needs 6 periods" in ageing.outlooks(agreement, version)[0].sentence or week >= 6
        runs.enter_value(cast.owner, check, 0.865 - week * 0.007, date(2030, 1, 1) + timedelta(weeks=week))
    # It loses 0.001 a day, so 0.365 takes a year.
    assert any(day in ageing.outlooks(agreement, version)[0].sentence for day in ("31 Dec 2030", "1 Jan 2031"))
    assert ageing.experts_estimate(agreement, version).endswith("1 Jan 2032.")
    runs.enter_value(cast.owner, check, 0.4, date(2030, 6, 1))
    assert len(open_tasks()) == 1


@pytest.fixture
def retrained(cast, model, version):
    inventory.change_version(cast.owner, version, RECORD)
    [check] = start_monitoring(version, "calibration")
    sign_audit(cast, version)
    approve_fmea(cast, version, check)
    agree(cast, model, allowed_changes=["training_data"], criteria=LEAST_AUC)
    go_live(cast, version)
    return inventory.add_version(cast.owner, model, stage="validation", **RECORD | {"training_data": "Loans of 2024"})


def measure(version, reference=None):
    [check] = start_monitoring(version, "calibration", reference=reference)
    only(version, "performance")
    assess(version)
    return check


def review_change(cast, version, by=None):
    return agreements.review_change(by or cast.validator, version, "Only the data is newer.", PASSWORD)


def test_one_signed_change_review_passes_on_the_audit_and_fmea_while_the_version_stays_as_it_was(cast, retrained):
    with pytest.raises(ValidationError, match="not been measured"):
        review_change(cast, retrained)
    check = measure(retrained)
    services.grant_role(cast.admin, {"user": cast.owner, "role": "validator"})
    with pytest.raises(ValidationError, match="someone else"):
        review_change(cast, retrained, cast.owner)
    assert gates_of(retrained)["audit"] == "blocked"
    review = review_change(cast, retrained)
    assert fresh(review).comparison[0] == {
        **{"asks": "Training data may change", "found": "From “Loans of 2023” to “Loans of 2024”.", "link": ""},
        **{"outcome": "changed", "kept": True, "tone": "neutral", "label": "Changed"},
    }

    assert (gates_of(retrained)["audit"], gates_of(retrained)["fmea"]) == ("passed", "passed")
    assert [mode["reaction"] for mode in words_of(watched_by(check))] == ["Stop lending."]
    inventory.change_version(cast.owner, retrained, {"architecture": "A neural network"})
    assert (gates_of(retrained)["audit"], gates_of(retrained)["fmea"]) == ("blocked", "blocked")


def test_a_version_outside_the_agreement_cannot_inherit(cast, model, retrained):
    def refused(version):
        with pytest.raises(ValidationError):
            review_change(cast, version)
        [found] = compare(version).obstacles
        return found

    measure(retrained)
    inventory.change_version(cast.owner, retrained, {"settings": "C = 100"})
    assert "Settings must stay the same" in refused(retrained)
    inventory.change_version(cast.owner, retrained, {"settings": "", "training_data": ""})
    assert "Version 2 does not record it" in refused(retrained)
    for change, obstacle in [
        ({"age": 40}, "Inputs must stay the same"),
        ({"risk": loans("2020-01", 2000).risk}, "AUC at least 0.7: It is 0."),
    ]:
        other = inventory.add_version(cast.owner, model, stage="validation", **RECORD)
        measure(other, loans("2024-12", 2000).assign(**change))
        assert obstacle in refused(other)


def test_a_criterion_that_the_newest_batch_clearly_misses_is_not_kept(cast, retrained):
    measure(retrained)
    checks.add_check(cast.owner, retrained, "performance")
    send(retrained, loans("2025-01", 1000).assign(risk=loans("2020-01", 1000).risk))
    work()
    [found] = compare(retrained).obstacles
    assert found.startswith("AUC at least 0.7, on the newest batch: It is 0.") and "January 2025" in found


def test_the_way_to_inherit_is_shown_at_the_task_and_at_the_gates(cast, version, retrained, browse):
    decide(cast, version, "retrain")
    inventory.change_version(cast.owner, retrained, {"training_data": f"loans.csv, SHA-256 {'ab' * 32}"})
    [step] = [each for each in next_steps(fresh(version)) if each.code == "successor_to_release"]
    assert step.record == retrained and step.as_step.startswith("Take version 2 live by")
    client = browse(cast.owner)
    tab = client.get(retrained.url("retraining:tab")).text
    assert "Not measured" in tab and "FMEA of its own" not in tab and "SHA-256 abababababab…" in tab
    assert "This version ends the task" in " ".join(tab.split()) and "Add the retrained version" not in tab
    assert client.get(retrained.url("registry:release")).text.count("inherit version 1’s") == 2
    assert sum("A change review could" in each.text for each in obstacles_to_deploying(fresh(retrained))) == 2
    copied = client.get(version.url("registry:add-version")).context["form"].initial
    assert (copied["architecture"], copied.get("training_data")) == ("Logistic regression", None)


def test_rewriting_the_predecessor_does_not_make_a_new_version_the_same(cast, version, retrained):
    measure(retrained)
    for each in (version, retrained):
        inventory.change_version(cast.owner, each, {"architecture": "A neural network"})
    with pytest.raises(ValidationError, match="to pass on"):
        review_change(cast, retrained)


def test_a_draft_starts_from_the_inherited_fmea_which_stays_in_force(cast, retrained):
    check = measure(retrained)
    review_change(cast, retrained)
    [control] = start_worksheet(cast.owner, retrained).controls()
    change_control(cast.owner, control, {"reaction": "Do nothing."})
    assert control.by_check == check
    assert [mode["reaction"] for mode in words_of(watched_by(check))] == ["Stop lending."]


def test_an_old_failure_that_a_new_check_catches_up_on_triggers_nothing(cast, model, version):
    start_monitoring(version)
    agree(cast, model, trigger_checks=["Calibration"])
    go_live(cast, version)
    send(version, loans("2025-01", worse_by=2))
    send(version, loans("2025-02"))
    checks.add_check(cast.owner, version, "calibration")
    work()
    assert open_tasks() == []


def test_batches_that_share_a_file_name_each_trigger(cast, model, version):
    start_monitoring(version, "calibration", roles={"target": "defaulted", "prediction": "risk"})
    agree(cast, model, trigger_checks=["Calibration"])
    go_live(cast, version)
    for month in ("2025-01", "2025-02"):
        send(version, loans(month, worse_by=2))
        work()
        decide(cast, version, ends_retraining=True)
    assert RetrainingTask.objects.count() == 2
