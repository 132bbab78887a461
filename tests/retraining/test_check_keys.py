"""An agreement knows a check by its key, so no change of name loses it."""

from datetime import date

from monitoring.models import Check
from monitoring.services.checks import add_check, add_proposed_checks, change_check
from monitoring.services.runs import enter_value
from registry.inventory.services import add_version
from registry.models import RetrainingTask
from retraining.adherence import clauses_of
from tenure.checks.calibration import Calibration
from tenure_core.ledger.verify import verify_ledger
from tests.support.cast import work
from tests.support.governance import agree, draft_agreement, fresh, go_live
from tests.support.portfolio import loans, send, start_monitoring


def typed(cast, version, name):
    return add_check(cast.owner, version, "typed_metric", {"metric": name, "least": 0.7})


def rename(cast, check, name):
    return change_check(cast.owner, check, {"parameters": {"metric": name}})


def triggers(model):
    return [each.outcome for each in clauses_of(fresh(model))[2:]]


def test_a_trigger_and_a_limit_outlast_the_renaming_of_their_check(cast, model, version):
    check = typed(cast, version, "Vendor AUC")
    agree(cast, model, trigger_checks=["Vendor AUC"], trigger_limits=[{"measure": "Vendor AUC", "least": 0.6}])
    rename(cast, check, "Supplier AUC")
    go_live(cast, version)
    enter_value(cast.owner, fresh(check), 0.5, date(2025, 1, 31))

    assert triggers(model) == ["failing", "altered", "crossed"]
    assert RetrainingTask.objects.get().occasion == check.runs.get().occasion
    assert verify_ledger() == []


def test_a_later_versions_check_is_found_after_a_release_rewords_its_title(cast, model, version, monkeypatch):
    [first] = start_monitoring(version, "calibration")
    agree(cast, model, trigger_checks=[first.name])
    go_live(cast, version)
    monkeypatch.setattr(Calibration, "title", "Back-test")
    second = add_version(cast.owner, model, stage="validation")
    start_monitoring(second)
    add_proposed_checks(cast.owner, second)
    go_live(cast, second)
    send(second, loans("2025-01", worse_by=2))
    work()

    heir = Check.objects.get(version=second, kind="calibration")
    assert (heir.name, heir.key) == ("Back-test", first.key)
    assert triggers(model) == ["failing"]
    assert RetrainingTask.objects.get().version == second


def test_a_new_check_that_takes_the_old_name_is_not_the_agreed_one(cast, model, version):
    agreed = typed(cast, version, "Vendor AUC")
    agree(cast, model, trigger_checks=[agreed.key])
    rename(cast, agreed, "Supplier AUC")
    other = typed(cast, version, "Vendor AUC")
    go_live(cast, version)
    enter_value(cast.owner, fresh(other), 0.5, date(2025, 1, 31))

    assert other.key != agreed.key
    assert not RetrainingTask.objects.exists()


def test_mending_a_mistyped_name_gives_the_check_the_key_of_its_forerunner(cast, model, version):
    first = typed(cast, version, "Vendor AUC")
    agree(cast, model, trigger_checks=[first.key])
    mistyped = typed(cast, add_version(cast.owner, model), "Vendor AUX")
    assert mistyped.key != first.key
    assert rename(cast, mistyped, "Vendor AUC").key == first.key


def test_the_api_takes_a_checks_present_name_and_answers_with_its_key(cast, model, version, api):
    check = typed(cast, version, "Vendor AUC")
    draft = draft_agreement(cast, model, trigger_checks=[check.key])
    rename(cast, check, "Supplier AUC")
    client = api(cast.owner)
    terms = {"trigger_checks": ["Supplier AUC"], "criteria": [{"measure": "Supplier AUC", "least": 0.7}]}
    changed = client.patch(f"/api/v1/agreements/{draft.pk}/", terms, format="json").json()

    key = client.get(f"/api/v1/checks/{check.pk}/").json()["key"]
    assert (changed["trigger_checks"], changed["criteria"][0]["measure"]) == ([key], key)
    assert key == "Vendor AUC"
