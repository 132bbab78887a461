from guards import services
from monitoring.models import Check
from monitoring.reports import pdf_of
from monitoring.services.checks import add_check, add_proposed_checks, change_check
from registry.inventory.services import add_version
from registry.models import Finding
from tenure_core import files
from tests.support.governance import fresh, gates_of
from tests.support.guards import approve, guarded
from tests.support.pdfs import text_of
from tests.support.portfolio import ROLES, loans, send, start_monitoring, verdicts, work_on_data


def test_approval_starts_a_check_whose_failure_opens_a_finding_and_has_a_pdf(cast, version):
    start_monitoring(version, roles=ROLES | {"group": ["region"]})
    record, february = guarded(cast, version), loans("2025-02")
    send(version, loans("2025-01"))
    send(version, february.assign(income=february.income.mask(february.region == "south")))
    work_on_data()

    check = Check.objects.get()
    assert verdicts(check) == {"January 2025": "pass", "February 2025": "fail"}
    assert "income has not been measured" in Finding.objects.get().description
    text = text_of(files.path(pdf_of(check.current_runs().first())).read_bytes())
    assert "Withheld by subgroup and reason" in text and "region is “south”" in text and record.file[:12] in text


def test_new_limits_apply_from_the_newest_period_and_earlier_ones_keep_their_guard(cast, version):
    start_monitoring(version)
    first = guarded(cast, version)
    for month in ("2025-01", "2025-02"):
        send(version, loans(month))
    work_on_data()
    approve(cast, services.adjust_guard(cast.owner, first, {"ranges": {"income": (0, None)}}, reason="Earners only"))
    work_on_data()

    february, january = Check.objects.get().current_runs()
    assert january.result.notes[0].startswith("Revision 1") and january.headline["value"] < 0.01
    assert february.result.notes[0].startswith("Revision 2") and february.headline["value"] > 0.4


def test_the_check_waits_for_an_approved_guard(cast, version):
    start_monitoring(version)
    check, draft = add_check(cast.owner, version, "withheld"), services.fit_guard(cast.owner, version)
    send(version, loans("2025-01"))
    work_on_data()
    assert (fresh(check).health, fresh(check).waiting_for) == ("waiting", "It needs an approved guard.")
    approve(cast, draft)
    work_on_data()
    assert Check.objects.get().health == "pass"


def test_a_guarded_versions_successor_needs_a_guard_and_takes_over_its_limits_and_check(cast, version):
    reference = loans("2024-12", 500)
    start_monitoring(version, reference=reference)
    guarded(cast, version, ranges={"income": (-2, None)})
    change_check(cast.owner, Check.objects.get(), {"parameters": {"most_share": 0.05}, "period": "week"})
    second = add_version(cast.owner, version.model)
    start_monitoring(second, reference=reference)
    assert "withheld" not in [check.kind for check in add_proposed_checks(cast.owner, second)]
    assert gates_of(second)["guard"] == "blocked"

    assert approve(cast, services.fit_guard(cast.owner, second)).limits["ranges"] == {"income": [-2, None]}
    check = Check.objects.get(version=second, kind="withheld")
    assert (check.parameters["most_share"], check.period, gates_of(second)["guard"]) == (0.05, "week", "passed")
