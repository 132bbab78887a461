import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from guards import services
from guards.models import GuardRevision
from tests.support.governance import fresh
from tests.support.guards import approve, guarded
from tests.support.portfolio import start_monitoring

LIMITS = {"outlier": "4", "error_ratio": "1.5"}


@pytest.fixture
def record(cast, version):
    start_monitoring(version)
    return guarded(cast, version)


def test_anyone_can_try_limits_and_nothing_is_saved(cast, record, browse):
    def answered(**limits):
        page = browse(cast.viewer).post(f"/guards/{record.pk}/limits/", LIMITS | limits | {"try": ""})
        return float(page.context["trades"][0][1].rstrip("%")), page.text

    assert answered(most_error="0.12")[0] < 60 < 99 < answered()[0]
    assert "It is below the least." in answered(least_0="1", most_0="0")[1]
    assert GuardRevision.objects.count() == 1


def test_saving_limits_needs_a_reason_and_the_approver_sees_what_changed(cast, record, browse):
    client, address, limits = browse(cast.owner), f"/guards/{record.pk}/limits/", LIMITS | {"least_0": "-2.5"}
    assert "Say why it is to change" in client.post(address, limits).text
    client.post(address, limits | {"reason": "No such incomes"})
    draft = GuardRevision.draft(record.version)
    assert draft.guard.limits.ranges == {"income": (-2.5, None)}
    assert "income: -2.5 to as learned" in browse(cast.approver).get(f"/guards/{draft.pk}/approve/").text
    assert "-2.5" in browse(cast.viewer).get(record.version.url("registry:history")).text


def test_the_wording_is_edited_and_a_slip_is_shown_at_its_field(cast, record, browse):
    client, address = browse(cast.owner), f"/guards/{record.pk}/wording/"
    shown = client.get(address).context["form"].initial | {"names": "", "reason": "Plainer", "name_0": "your pay"}
    assert "missing" in client.post(address, shown | {"missing": "No {lactate}"}).context["form"].errors
    client.post(address, shown | {"missing": "We lack {input}"})
    guard = GuardRevision.draft(record.version).guard
    assert guard.assess_one({"region": "north", "risk": 0.2})["reason"] == "We lack your pay"


def test_a_version_without_data_says_what_it_needs_and_refuses_a_file_that_is_no_guard(cast, version, browse):
    client = browse(cast.owner)
    assert "upload reference data" in client.get(version.url("guards:tab")).text
    page = client.post(version.url("guards:upload"), {"file": SimpleUploadedFile("guard.pkl", b"\x80\x04K\x01.")})
    assert "guard.pkl is not a guard" in page.text


def test_the_tab_and_the_list_take_no_more_queries_for_more_revisions(cast, record, browse):
    def queries():
        with CaptureQueriesContext(connection) as taken:
            assert [client.get(address).status_code for address in addresses] == [200, 200]
        return sum(query["sql"].startswith("SELECT") and "session" not in query["sql"] for query in taken)

    client, addresses = browse(cast.viewer), (record.version.url("guards:tab"), "/api/v1/guards/")
    counts = []
    for limit in (3, 5, 6):
        record = approve(cast, services.adjust_guard(cast.owner, fresh(record), {"outlier": limit}, reason="Tuning"))
        counts.append(queries())
    assert counts[2] == counts[1]
