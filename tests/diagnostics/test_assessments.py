import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from sklearn.metrics import roc_auc_score

from diagnostics import jobs
from diagnostics.hooks import SoundDiagnostics
from diagnostics.models import Assessment, Download
from diagnostics.services import assessments, setups
from monitoring.services import datasets
from registry.inventory.services import add_version
from registry.models import Finding
from tenure.errors import Refused
from tenure_core import files
from tenure_core.jobs import runner
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Job, Notice
from tests.support.assessed import ask, assess, finished, model_file, only, result
from tests.support.governance import gates_of, retire
from tests.support.pdfs import text_of
from tests.support.portfolio import loans, send, start_monitoring, upload, work_on_data


def test_the_worker_assesses_the_reference_attaches_a_pdf_and_tells_who_asked(cast, version):
    start_monitoring(version, influence="hides")
    only(version, "performance", "threshold", "stress")
    setups.change_setup(cast.validator, version, {"threshold": 0.3})
    assessment, reference = assess(version), loans("2024-12", 2000)

    assert (assessment.state, assessment.verdict, assessment.rows) == ("done", "inconclusive", 2000)
    assert [signal.key for signal in result(assessment, "threshold").signals] == ["no_limit"]
    auc = result(assessment, "performance").metrics["auc"].value
    assert auc == pytest.approx(roc_auc_score(reference.defaulted, reference.risk))
    sensitivity = (reference.risk[reference.defaulted == 1] >= 0.3).mean()
    assert result(assessment, "threshold").metrics["sensitivity"].value == pytest.approx(sensitivity)
    assert "model that Tenure can call" in assessment.report.skipped["stress"]
    text = text_of(files.path(assessment.pdf).read_bytes())
    assert all(words in text for words in ("reference.csv (SHA-256", "hide some outcomes", "left out", f"{auc:.3f}"))
    assert Notice.objects.get(user=cast.owner).link == assessment.get_absolute_url()
    assert not Finding.objects.exists() and verify_ledger() == []


def test_failures_open_one_finding(version):
    start_monitoring(version, reference=loans("2024-12", 2000, worse_by=1.5))
    only(version, "calibration")
    assert [assess(version).verdict for _ in range(2)] == ["fail", "fail"]
    finding = Finding.objects.get()
    assert (finding.title, finding.notes.count()) == ("Diagnostics failed", 2)
    assert "Calibration" in finding.description


def test_a_failure_blocks_even_where_the_policy_asks_for_no_diagnostics(version):
    start_monitoring(version, reference=loans("2024-12", 500, worse_by=1.5))
    only(version, "calibration")
    assert not SoundDiagnostics().binds(version)
    assess(version)
    assert SoundDiagnostics().binds(version) and gates_of(version)["diagnostics"] == "blocked"


def test_a_recorded_no_turns_a_dominant_column_from_a_warning_into_a_failure(cast, version):
    reference = loans("2024-12", 2000)
    start_monitoring(version, reference=reference.assign(calls=reference.defaulted * 4 + loans("2020-01", 2000).income))
    only(version, "leakage")
    first = assess(version)
    assert (first.verdict, [each.key for each in first.open_questions]) == ("warn", ["known:calls"])
    for answers in ({"known:calls": "perhaps"}, {"known:income": "no"}, {}):
        with pytest.raises(ValidationError):
            assessments.answer_questions(cast.validator, first, answers)
    with pytest.raises(PermissionDenied):
        assessments.answer_questions(cast.viewer, first, {"known:calls": "no"})

    second = finished(assessments.answer_questions(cast.validator, first, {"known:calls": "no"}))
    assert (second.verdict, second.open_questions) == ("fail", [])
    assert Assessment.objects.get(pk=first.pk).verdict == "warn"
    assert second.answers == {"known:calls": "no"} and "answers" not in second.inputs


def test_asking_twice_queues_one_and_a_cancelled_one_never_runs(cast, version):
    start_monitoring(version)
    assessment = ask(version)
    assert ask(version) == assessment
    runner.tick()
    assessments.cancel_assessment(cast.validator, assessment)
    assert (finished(assessment).state, finished(assessment).report.results) == ("cancelled", [])
    with pytest.raises(ValidationError, match="already ended"):
        assessments.cancel_assessment(cast.validator, assessment)


def meanwhile(monkeypatch, act):
    """Does it as the second diagnostic starts, and returns the steps that the page would have shown."""
    shown, start = [], jobs.AssessmentProgress.start

    def start_and_act(progress, diagnostic):
        start(progress, diagnostic)
        shown.append(tuple(progress.wanted.values_list("step", "progress").get()))
        if len(shown) == 2:
            act()

    monkeypatch.setattr(jobs, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(jobs.AssessmentProgress, "start", start_and_act)
    return shown


def test_progress_shows_and_cancelling_stops_the_work(cast, version, monkeypatch):
    start_monitoring(version)
    assessment = ask(version)
    shown = meanwhile(monkeypatch, lambda: assessments.cancel_assessment(cast.owner, assessment))
    assert finished(assessment).state == "cancelled"
    assert [step for step, _ in shown] == ["Performance", "Against baselines"]
    assert not Notice.objects.exists()


def test_rows_erased_while_it_runs_leave_no_result_and_no_table(cast, version, monkeypatch, home):
    start_monitoring(version)
    training = send(version, loans("2024-12", 2000).head(500), "training")
    only(version, "performance", "shared_rows")
    meanwhile(monkeypatch, lambda: datasets.erase_dataset(cast.admin, training, "Personal data."))
    assert assess(version).state == "void"
    assert not any(b"also_in" in file.read_bytes() for file in home.glob("files/*/*"))


def test_withdrawing_a_file_voids_what_used_it_and_erasing_it_destroys_tables_of_cases(cast, version, browse):
    start_monitoring(version)
    only(version, "shared_rows", "recalibration")
    before = assess(version)
    training = send(version, loans("2024-12", 2000).head(500), "training")
    assessment = assess(version)
    cases, mapping = (
        Download.objects.filter(assessment=assessment, about_cases=each).first() for each in (True, False)
    )

    def status(person, download):
        return browse(person).get(f"/downloads/{download.pk}/").status_code

    assert (status(cast.validator, cases), status(cast.viewer, cases), status(cast.viewer, mapping)) == (200, 403, 200)
    datasets.withdraw_dataset(cast.owner, training, "The wrong file.")
    assert (finished(assessment).state, finished(before).state) == ("void", "done")
    assert datasets.erase_dataset(cast.admin, training, "Personal data.")
    assert not files.path(cases.file).exists() and status(cast.validator, cases) == 404
    assert verify_ledger() == []


def test_production_cases_are_those_old_enough_with_their_late_outcomes(cast, version, clock):
    start_monitoring(version, outcome_days=30)
    only(version, "performance")
    setups.change_setup(cast.owner, version, {"production_days": 40})
    today = pd.Timestamp.now("UTC").tz_localize(None)
    cases = loans("2025-01", 1000).assign(applied=[today - pd.Timedelta(days=n / 10 + 0.05) for n in range(1000)])
    send(version, cases.head(200).drop(columns="defaulted"))
    with pytest.raises(ValidationError, match="old enough"):
        ask(version, None)
    send(version, cases.tail(800).drop(columns="defaulted"))
    send(version, cases[["loan_id", "defaulted"]], "outcomes")

    assessment, judged = assess(version, None), cases[300:700]
    assert assessment.rows == 400
    auc = result(assessment, "performance").metrics["auc"].value
    assert auc == pytest.approx(roc_auc_score(judged.defaulted, judged.risk))


def test_a_schedule_judges_the_reference_and_then_production_and_is_quiet_while_all_is_well(cast, version, clock):
    start_monitoring(version)
    only(version, "performance")
    setups.change_setup(cast.owner, version, {"every_days": 7})
    for days, batch in [(6, None), (1, None), (3, loans("2025-01")), (4, None)]:
        if batch is not None:
            send(version, batch)
        clock(days=days, seconds=1)
        work_on_data()
    assert [str(each) for each in Assessment.objects.order_by("pk")] == [
        "Reference: reference.csv",
        "Recent production cases",
    ]
    assert not Notice.objects.exists()
    setups.change_setup(cast.owner, version, {"every_days": 0})
    clock(days=30)
    work_on_data()
    assert Assessment.objects.count() == 2


def test_a_schedule_that_cannot_run_says_so_and_then_opens_a_finding(cast, version, clock):
    setups.change_setup(cast.owner, version, {"every_days": 7})
    for findings in (0, 1):
        clock(days=8)
        work_on_data()
        assert (Assessment.objects.first().verdict, Finding.objects.count()) == ("error", findings)
    assert "Upload reference data" in Notice.objects.order_by("pk").first().body


def test_a_worker_that_keeps_failing_gives_an_error_and_lets_the_next_one_run(version, monkeypatch, clock):
    start_monitoring(version)
    monkeypatch.setattr(jobs, "gathered", lambda *_: 1 / 0)
    first, second = ask(version), ask(version, send(version, loans("2025-01"), "test"))
    for _ in range(runner.MOST_ATTEMPTS):
        runner.run_due_work(["run-pdfs", "month-pdfs", "prune-broker"])
        clock(minutes=5)
    assert Assessment.objects.get(pk=first.pk).verdict == "error"
    assert Job.objects.filter(kind="assessment", target=second.pk).exists()


def test_another_version_is_a_rival_and_a_shared_test_set_counts_as_used(cast, model, version):
    second, cases = add_version(cast.owner, model), loans("2025-01", 1500)
    for each, scored in [(version, cases.assign(risk=loans("2020-01", 1500).risk)), (second, cases[::-1])]:
        start_monitoring(each)
        only(each, "baselines", "test_reuse")
        if each == second:
            setups.change_setup(cast.owner, second, {"rivals": [1]})
        assessment = assess(each, send(each, scored, "test"))
        assert result(assessment, "test_reuse").metrics["earlier_uses"].value == each.number - 1
    assert "Version 1" in result(assessment, "baselines").model_dump_json()
    with pytest.raises(ValidationError, match="other versions"):
        setups.change_setup(cast.owner, second, {"rivals": [2]})


@pytest.mark.slow
def test_a_model_file_is_called_and_one_that_differs_from_the_logged_predictions_fails(cast, version):
    start_monitoring(version)
    only(version, "implementation")
    setups.attach_model(cast.owner, version, model_file())
    assert assess(version).verdict == "pass"
    with pytest.raises(ValidationError, match="Say why"):
        setups.attach_model(cast.owner, version, model_file(slope=-2.0))
    setups.attach_model(cast.owner, version, model_file(slope=-2.0), "Retrained.")
    assert assess(version).verdict == "fail"


def test_only_suitable_cases_can_be_assessed(cast, model, version):
    with pytest.raises(Refused, match="reference data first"):
        ask(version, None)
    start_monitoring(version)
    other = add_version(cast.owner, model)
    start_monitoring(other)
    for dataset in (send(version, loans("2025-01")), send(other, loans("2025-01"), "test")):
        with pytest.raises(ValidationError, match="Choose"):
            ask(version, dataset)
    with pytest.raises(Refused, match="defaulted"):
        send(version, loans("2025-01").drop(columns="defaulted"), "test")


def test_a_version_that_was_retired_meanwhile_gets_no_result(cast, model, version):
    start_monitoring(version, reference=loans("2024-12", 2000, worse_by=1.5))
    only(version, "calibration")
    assessment = ask(version)
    retire(cast, model)
    assert finished(assessment).state == "cancelled" and not Finding.objects.exists()


def test_a_replaced_reference_no_longer_counts_at_the_gate(cast, version):
    start_monitoring(version, reference=loans("2024-12", 2000, worse_by=1.5))
    only(version, "calibration")
    assess(version)
    datasets.set_reference(cast.owner, version, upload(loans("2025-01", 2000)), reason="The outcomes were wrong.")
    assess(version)
    assert gates_of(version)["diagnostics"] == "passed"
