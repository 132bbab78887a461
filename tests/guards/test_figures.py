"""What is said of a guard is what running it shows."""

import re

import pytest

from diagnostics.services.setups import change_setup
from guards import services
from guards.concerns import outdated
from guards.models import GuardRevision
from monitoring.models import Baseline
from monitoring.services.datasets import erase_dataset
from tenure import Guard
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Notice
from tests.support.governance import fresh, gates_of
from tests.support.guards import approve, guarded
from tests.support.portfolio import ROLES, loans, start_monitoring, upload

RANGES = {"income": (-1.2345, 1.5)}


def really_answered(record):
    return record.guard.assess(loans("2024-12", 2000)).use.mean()


def test_the_signer_sees_every_limit_and_the_share_that_running_it_gives(cast, version, browse, api):
    start_monitoring(version)
    draft = services.adjust_guard(cast.owner, services.fit_guard(cast.owner, version), {"ranges": RANGES})
    share = really_answered(draft)
    assert 0.8 < share < 0.85
    page = browse(cast.approver).get(f"/guards/{draft.pk}/approve/").text
    assert f"It answers {share:.1%} of" in page and "income: -1.2345 to 1.5" in page and "Required inputs" in page
    client = api(cast.viewer)
    assert client.get(f"/api/v1/guards/{draft.pk}/").json()["answered"] == pytest.approx(share)
    trade = client.post(f"/api/v1/guards/{draft.pk}/trade/", {"limits": {"outlier": 5}}).json()
    assert max(each["answered"] for each in [trade["at_limits"], *trade["by_outlier"]]) < 0.85

    record = approve(cast, draft)
    assert f"It answers {share:.1%} of" in Notice.objects.get(key=f"guard:{record.pk}").body
    erase_dataset(cast.admin, Baseline.of(version).dataset, "Asked for")
    assert f"It answers {share:.1%} of" in fresh(record).trade_sentence


def test_a_range_is_tried_only_for_someone_who_may_see_rows_and_never_guessed(cast, version, api, browse):
    start_monitoring(version)
    record = guarded(cast, version)

    def answered(person):
        asked = api(person).post(f"/api/v1/guards/{record.pk}/trade/", {"limits": {"ranges": RANGES}})
        return asked.json()["at_limits"]["answered"]

    assert answered(cast.owner) < 0.85 and answered(cast.viewer) is None
    typed = {"outlier": "4", "error_ratio": "1.5", "least_0": "0", "try": ""}
    assert "– answered" in browse(cast.viewer).post(f"/guards/{record.pk}/limits/", typed).text


def test_one_that_was_saved_without_being_run_is_run_or_else_states_no_figure(cast, version):
    start_monitoring(version)
    draft = services.adjust_guard(cast.owner, services.fit_guard(cast.owner, version), {"ranges": RANGES})
    with writing(SYSTEM, "administer") as write:
        write.change(draft, {"measures": None, "measured_on": None})
    record = approve(cast, draft)
    assert f"It answers {really_answered(record):.1%} of" in fresh(record).trade_sentence
    erase_dataset(cast.admin, Baseline.of(version).dataset, "Asked for")
    assert "is not known" in fresh(record).trade_sentence and "%" not in fresh(record).trade_sentence


def test_an_uploaded_guard_is_run_on_the_reference_where_there_is_one(cast, version, browse):
    file = upload(Guard.fit(loans("2024-11"), **ROLES).adjusted(ranges=RANGES).to_json(), "guard.json")
    record, _ = services.upload_guard(cast.owner, version, file)
    assert "is not known" in browse(cast.approver).get(f"/guards/{record.pk}/approve/").text
    start_monitoring(version)
    page = browse(cast.approver).get(f"/guards/{record.pk}/approve/").text
    assert f"It answers {really_answered(record):.1%} of" in page and "Reference: reference.csv, 2,000 cases" in page


def advice(client, record):
    found = re.search(r't-note t-bad">(.*?)</p>', client.get(record.get_absolute_url()).text, re.S)
    return found[1] if found else ""


def test_following_the_advice_after_a_new_threshold_ends_the_warning(cast, version, browse):
    start_monitoring(version, threshold=0.3)
    first = guarded(cast, version)
    change_setup(cast.owner, version, {"threshold": 0.4})
    client = browse(cast.owner)
    assert "Other limits or wording will not cure this" in advice(client, first)
    adjusted = services.adjust_guard(cast.owner, first, {"outlier": 5}, reason="Tuned")
    assert "approving it will not cure that" in browse(cast.approver).get(f"/guards/{adjusted.pk}/approve/").text

    client = browse(cast.owner)
    [address] = re.findall(r'href="(.*?)"', advice(client, first))
    client.post(address, {"dataset": first.dataset_id, "coverage": 0.9})
    assert "Revision 2 is fitted to the version as it is now" in advice(client, first)
    assert "will not cure" not in browse(cast.approver).get(f"/guards/{adjusted.pk}/approve/").text
    second = approve(cast, GuardRevision.draft(version))
    assert (advice(client, second), second.guard.spec.threshold, gates_of(version)["guard"]) == ("", 0.4, "passed")


def test_uploading_the_old_file_again_does_not_end_it(cast, version):
    start_monitoring(version, threshold=0.3)
    first = guarded(cast, version)
    change_setup(cast.owner, version, {"threshold": 0.4})
    again, _ = services.upload_guard(cast.owner, version, upload(first.guard.to_json(), "guard.json"), "Renewed")
    assert [each.text for each in outdated(again)] == [
        "The guard was fitted at a threshold of 0.3, and this version’s is 0.4."
    ]
