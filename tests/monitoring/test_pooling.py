import pandas as pd
import pytest

from monitoring.models import Feed, Run
from monitoring.reports import mark_of, pdf_of, trend_chart
from monitoring.retention.schedule import set_retention
from monitoring.services import checks, datasets, runs
from registry.findings import services as findings
from registry.inventory.services import add_version
from registry.models import Finding, RetrainingTask
from retraining.adherence import clauses_of
from tenure import Baseline
from tenure_core import files
from tenure_core.ledger.verify import verify_ledger
from tenure_core.notices import inbox
from tests.support.governance import agree, fresh, go_live, in_days
from tests.support.pdfs import text_of
from tests.support.pooling import DefaultRate, month, send_months, summaries, watch_defaults
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload, verdicts, work_on_data


@pytest.fixture
def check(monkeypatch, version):
    return watch_defaults(monkeypatch, version)


def heard(person):
    return [notice.title.removeprefix("Loan default: ") for notice in reversed(inbox(person))]


def correct(version, number, defaults):
    outcomes = send(version, month(number, defaults)[["loan_id", "defaulted"]], "outcomes")
    work_on_data()
    return outcomes


def purge_everything(cast, clock):
    set_retention(cast.admin, {"keep_days": 90})
    clock(days=98)
    work_on_data()


def test_thin_periods_add_up_to_a_verdict(check, version):
    send_months(version, 10, 20, 30, 40)

    assert summaries(check) == ["10 of 100", "30 of 200", "60 of 300", "90 of 300"]
    assert list(verdicts(check).values()) == ["inconclusive", "inconclusive", "pass", "pass"]
    assert [run.period_label for run in check.current_runs().first().pooled_runs()] == ["February 2025", "March 2025"]


def test_a_purge_changes_no_verdict(cast, check, version, clock):
    sent = send_months(version, 90, 80, 30)
    before = list(check.current_runs())
    purge_everything(cast, clock)
    assert not any(files.exists(each.table) for each in sent)
    send_months(version, 50, start=4)

    assert list(check.current_runs())[1:] == before
    assert summaries(check)[-1] == "160 of 300"


def test_a_new_reference_or_version_starts_afresh(cast, check, version, monkeypatch):
    send_months(version, 10, 20, 30)
    datasets.set_reference(cast.owner, version, upload(loans("2024-11", 500)), reason="A better sample.")
    send_months(version, 40, start=4)
    assert summaries(check) == ["10 of 100", "30 of 200", "60 of 300", "40 of 100"]

    second = add_version(cast.owner, version.model, {})
    successor = watch_defaults(monkeypatch, second)
    send_months(second, 5, start=5)
    assert summaries(successor) == ["5 of 100"]


def test_sums_from_another_version_of_the_method_are_not_pooled(check, version, monkeypatch):
    send_months(version, 10, 20)
    monkeypatch.setattr(DefaultRate, "method_version", 2)
    send_months(version, 30, start=3)
    assert summaries(check) == ["10 of 100", "30 of 200", "30 of 100"]


def test_new_limits_keep_the_evidence_and_rewrite_only_the_newest_period(cast, check, version):
    send_months(version, 10, 20, 30)
    checks.change_check(cast.owner, check, {"parameters": {"most": 0.1}})
    work_on_data()
    assert [(run.edition, run.verdict) for run in check.current_runs()[:2]] == [(2, "fail"), (1, "inconclusive")]
    assert summaries(check)[-1] == "60 of 300"

    correct(version, 1, 0)
    assert summaries(check) == ["0 of 100", "20 of 200", "50 of 300"]


def test_corrected_outcomes_reach_the_periods_that_pooled_them_and_no_further(check, version):
    send_months(version, 10, 10, 10, 10, 10, 10, 10, 10, 10)
    newest = check.current_runs().first()
    correct(version, 1, 70)

    assert summaries(check)[:4] == ["70 of 100", "80 of 200", "90 of 300", "30 of 300"]
    assert check.current_runs().first() == newest and verify_ledger() == []


def test_late_outcomes_that_turn_several_periods_open_one_finding_and_send_one_mail(cast, check, version):
    send_months(version, 40, 40, 40, 40, 40)
    correct(version, 3, 100)

    assert list(verdicts(check).values())[2:] == ["fail"] * 3
    assert [note.heading for note in Finding.objects.get().notes.all()] == ["March 2025", "April 2025", "May 2025"]
    assert heard(cast.owner) == ["Default rate failed"]


def test_a_failure_that_was_dealt_with_is_not_reported_again_when_earlier_periods_change(cast, check, version):
    send_months(version, 40, 40, 40, 60, 100)
    assert list(verdicts(check).values())[3:] == ["pass", "fail"]
    findings.close_finding(cast.validator, Finding.objects.get(), "Recalibrated.", "A new product.")
    told = heard(cast.owner)
    correct(version, 2, 55)

    assert list(verdicts(check).values())[2:] == ["pass", "fail", "fail"]
    assert Finding.objects.count() == 1 and heard(cast.owner) == told


def test_a_withdrawn_file_voids_the_verdicts_that_pooled_it(cast, check, version):
    sent = send_months(version, 10, 100, 60, 10, 10, 10)
    datasets.withdraw_dataset(cast.owner, sent[1], "Sent twice.")
    work_on_data()

    void = Run.objects.filter(state="void").reverse()
    assert [run.period_label for run in void] == ["February 2025", "March 2025", "April 2025"]
    assert mark_of(void.last()).why == "A file that this result used was withdrawn."
    assert summaries(check)[:3] == ["10 of 100", "70 of 200", "80 of 300"]
    assert {note.is_void for note in Finding.objects.get().notes.all()} == {True}


def test_a_withdrawn_file_voids_a_result_in_which_only_a_subgroup_pooled_it(cast, version):
    def with_a_small_region(name):
        rows = loans(name, 2000)
        return rows.assign(region=["north" if place % 50 else "south" for place in rows.index])

    roles = ROLES | {"group": ["region"]}
    [check] = start_monitoring(version, "calibration", roles=roles, reference=with_a_small_region("2024-12"))
    january, _ = (send(version, with_a_small_region(name)) for name in ("2025-01", "2025-02"))
    work_on_data()
    february = check.current_runs().first()
    assert (february.result.pooled, february.result.periods_used, list(february.pooled_runs())) == (None, 2, [])
    datasets.withdraw_dataset(cast.owner, january, "Test cases.")
    work_on_data()

    assert fresh(february).state == "void" and check.current_runs().get().result.periods_used == 1


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_withdrawal_that_leaves_a_failure_standing_is_no_news(cast, check, version, is_closed):
    sent = send_months(version, 10, 10, 10, 100, 100)
    if is_closed:
        findings.close_finding(cast.validator, Finding.objects.get(), "Recalibrated.", "A new product.")
    told = heard(cast.owner)
    datasets.withdraw_dataset(cast.owner, sent[2], "Test cases.")
    work_on_data()

    assert summaries(check)[-1] == "210 of 300" and heard(cast.owner) == told
    assert [note.is_void for note in Finding.objects.get().notes.all()] == [False]


def test_a_purged_period_does_not_hand_on_the_sums_of_a_withdrawn_file(cast, check, version, clock):
    [january] = send_months(version, 100)
    send_months(version, 30, start=2, rows=300)
    assert len(check.current_runs().first().result.blocks) == 2
    purge_everything(cast, clock)
    checks.change_check(cast.owner, check, {"parameters": {"enough": 500}})
    datasets.withdraw_dataset(cast.owner, january, "Test cases.")
    send_months(version, 10, start=3)

    assert summaries(check)[-1] == "10 of 100"


def test_a_check_is_given_the_threshold_and_the_interval_of_its_feed(cast, version, monkeypatch):
    roles = ROLES | {"time": None, "ignore": ["applied"]}
    check = watch_defaults(monkeypatch, version, roles=roles, threshold=0.3, batch_days=7)
    send_months(version, 10, 20)
    datasets.change_feed(cast.owner, Feed.of(version), {"threshold": 0.4})
    work_on_data()

    notes = [run.result.notes[-1] for run in check.current_runs()]
    assert notes == ["Threshold 0.4, and 7 days a batch.", "Threshold 0.3, and 7 days a batch."]
    assert summaries(check) == ["10 of 100", "30 of 200"]


def test_real_checks_pool_as_the_library_does_through_a_purge_and_a_change_of_limits(cast, version, clock):
    watching = start_monitoring(version, "drift", "calibration", "performance")
    months = [loans(f"2025-{number:02}", 30, worse_by=0.9) for number in range(1, 9)]
    for rows in months[:6]:
        send(version, rows)
    work_on_data()
    purge_everything(cast, clock)
    for each in watching:
        checks.change_check(cast.owner, each, {"parameters": {"false_alarm_rate": 0.1}})
        checks.change_check(
            cast.owner, each, {"parameters": {"false_alarm_rate": type(each.method)().false_alarm_rate}}
        )
    for rows in months[6:]:
        send(version, rows)
    work_on_data()

    report = Baseline.fit(loans("2024-12", 2000), **ROLES).check(pd.concat(months), period="month")
    for each in watching:
        alone = [
            (result.verdict, result.pooled, result.blocks) for result in report.results if result.check == each.kind
        ]
        in_app = [run.result for run in each.current_runs().reverse()]
        assert [(result.verdict, result.pooled, result.blocks) for result in in_app] == alone
        assert in_app[-1].pooled.periods > 2
    assert fresh(watching[1]).health == "fail"


def test_pooled_figures_are_shown_beside_the_periods_own(cast, check, version, browse, api):
    send_months(version, 10, 20, 45)
    run, client = check.current_runs().first(), browse(cast.owner)

    page, pdf = client.get(run.get_absolute_url()).text, text_of(files.path(pdf_of(run)).read_bytes())
    for text in (page, " ".join(pdf.split())):
        for words in ("the 3 periods from 1 January 2025", "3 periods pooled", "0.250", "0.450", "Regions are not"):
            assert words.lower() in text.lower()
    assert "0.250 pooled, and 0.450 in the latest" in client.get(version.url("monitoring:tab")).text
    assert [series.y for series in trend_chart(check).series] == [[0.1, 0.15, 0.25], [None, 0.2, 0.45]]
    answer = api(cast.owner).get(f"/api/v1/runs/{run.pk}/").json()
    assert (answer["headline"]["value"], answer["headline"]["pooled"]["value"]) == (0.45, 0.25)
    assert answer["result"]["pooled"]["periods"] == 3 and not answer["result"].keys() & {"blocks", "carried"}


@pytest.mark.parametrize(
    ("defaults", "found"),
    [((45, 45, 20), "0.367 (95% interval 0.357 to 0.377) over the 3 periods"), ((0, 0, 45), "is 0.450, and")],
)
def test_an_agreed_limit_is_crossed_by_the_pooled_figure_or_by_the_periods_own(cast, check, version, defaults, found):
    go_live(cast, version)
    agree(cast, version.model, trigger_limits=[{"measure": "brier", "most": 0.3}])
    for number, count in enumerate(defaults, 1):
        send(version, month(number, count))
    work_on_data()

    assert found in RetrainingTask.objects.get().cause
    assert clauses_of(fresh(version.model))[-1].outcome == "crossed"


def test_a_trend_follows_its_metric_through_a_change_of_label_and_a_lost_file(check, version, monkeypatch):
    send_months(version, 10, 20, 30)
    monkeypatch.setattr(DefaultRate, "label", "Default rate")
    send_months(version, 40, start=4)
    files.path(check.current_runs().last().result_file).unlink()

    trend = trend_chart(check)
    assert (trend.y_label, trend.series[0].y) == ("Default rate", [0.15, 0.2, 0.3])


def test_a_trend_leaves_out_the_values_of_a_metric_that_the_check_once_had(cast, version):
    check = checks.add_check(cast.owner, version, "typed_metric", {"metric": "Complaints", "most": 50})
    runs.enter_value(cast.owner, check, 40, in_days(-3))
    check = checks.change_check(cast.owner, fresh(check), {"parameters": {"metric": "Overrides"}})
    for days, value in ((-2, 3), (-1, 4)):
        runs.enter_value(cast.owner, fresh(check), value, in_days(days))

    assert trend_chart(fresh(check)).series[0].y == [3, 4]


def test_the_tab_gives_the_pooled_figure_that_failed(version, browse, cast):
    [check] = start_monitoring(version, "performance", threshold=0.3)
    for number in range(1, 9):
        send(version, loans(f"2025-{number:02}", 60, worse_by=1.1))
    work_on_data()

    result = check.current_runs().first().result
    assert result.pooled and result.leading not in ("", "auc")
    page = browse(cast.owner).get(version.url("monitoring:tab")).text
    assert f"{result.metrics[result.leading].label}: " in page and "AUC: " not in page
