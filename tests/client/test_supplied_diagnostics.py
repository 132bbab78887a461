import json

import lightgbm
import pytest
import xgboost
from django.core.files.uploadedfile import SimpleUploadedFile
from sklearn.metrics import roc_auc_score

from diagnostics.hooks import SoundDiagnostics
from diagnostics.models import Assessment
from diagnostics.services import assessments, setups
from registry.concerns.places import next_steps
from registry.models import Finding, Version
from tenure import diagnose
from tenure.client import ApiError
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.supplied import SuppliedReport
from tenure_core.ledger.verify import verify_ledger
from tests.support.assessed import assess, only
from tests.support.pdfs import text_of
from tests.support.portfolio import ROLES, loans, start_monitoring

MARK = "supplied by the owner"
FEATURES = ["income", "region"]


class HandWritten:
    def predict(self, rows):
        return 1 / (1 + 2.718281828 ** (1 + rows["income"]))


def typed(month, rows):
    return loans(month, rows).drop(columns="risk").astype({"region": "category"})


def obstacles(version):
    return [each.text for each in SoundDiagnostics().obstacles(version)]


@pytest.mark.parametrize(
    "unfitted",
    [
        xgboost.XGBClassifier(n_estimators=15, max_depth=2, enable_categorical=True, n_jobs=1),
        lightgbm.LGBMClassifier(n_estimators=30, num_leaves=4, verbose=-1, n_jobs=1),
    ],
    ids=["xgboost", "lightgbm"],
)
def test_a_boosted_model_is_diagnosed_here_and_its_report_uploaded(owner, unfitted):
    training, test = typed("2024-11", 1500), typed("2025-01", 700)
    model = unfitted.fit(training[FEATURES], training["defaulted"])
    roles = {"target": "defaulted", "id": "loan_id", "time": "applied"}
    ours = owner.register("Boosted", typed("2024-12", 600), model=model, training=training, **roles)
    assert "diagnose()" in ours.notes[-1]
    only(Version.objects.get(), "performance", "importance", "learning_curve")
    ours.diagnose(rows=test)

    assessment = Assessment.objects.get(supplied=True)
    performance, importance, refitted = assessment.report.results
    auc = roc_auc_score(test["defaulted"], model.predict_proba(test[FEATURES])[:, 1])
    assert performance.metrics["auc"].value == pytest.approx(auc)
    assert "income" in importance.summary and refitted.verdict != "error"
    assert (assessment.supplied, assessment.dataset.kind, len(assessment.report.notes)) == (True, "test", 1)
    assert f"{type(model).__module__.split('.')[0]}" in assessment.inputs["environment"]


@pytest.mark.slow
def test_a_supplied_assessment_is_marked_wherever_it_shows(cast, version, owner, browse):
    start_monitoring(version)
    only(version, "performance")
    ours = owner.version("loan-default")
    for _ in range(2):
        ours.diagnose(HandWritten())
    assessment = Assessment.objects.get(supplied=True)

    visitor, page = browse(cast.viewer), assessment.get_absolute_url()
    tabs = [
        version.url(f"{name}")
        for name in ("registry:overview", "diagnostics:tab", "registry:review", "registry:history")
    ]
    for address in [*tabs, page, f"{page}results/performance/"]:
        assert MARK in visitor.get(address).text, address
    for address in (f"{page}pdf/", f"{page}results/performance/pdf/"):
        assert "has not repeated them" in " ".join(text_of(visitor.get(address).getvalue()).split())
    assert [each["supplied"] for each in owner.each("assessments", supplied=True)] == [True]
    assert list(owner.each("assessments", supplied=False)) == []
    assert verify_ledger() == []


@pytest.mark.slow
def test_the_dossier_marks_it_too(version, owner, tmp_path, run_jobs_while_waiting):
    start_monitoring(version)
    only(version, "performance")
    ours = owner.version("loan-default")
    ours.diagnose(HandWritten())
    text = " ".join(text_of(ours.dossier(tmp_path).read_bytes()).split())
    assert MARK in text and "has not repeated them" in text


def test_it_can_count_against_a_version_but_never_for_it(cast, version, owner):
    start_monitoring(version)
    only(version, "performance")
    ours = owner.version("loan-default", model=HandWritten())
    assert ours.diagnose().verdict == "pass"
    assert "do not stand in" in obstacles(version)[0]
    assert "Run the diagnostics" in [step.as_step for step in next_steps(version)]
    assess(version)
    assert obstacles(version) == []

    setups.configure_diagnostic(cast.validator, version, "performance", {"least_auc": 0.95})
    assert ours.diagnose().verdict == "fail"
    outdated, failed = obstacles(version)
    assert outdated.endswith("Run the diagnostics again.") and MARK not in outdated and MARK in failed
    assert Finding.objects.get().title == "Diagnostics supplied by the owner failed"

    assess(version)
    assert ours.diagnose(diagnostics=[DIAGNOSTICS["performance"]()]).verdict == "pass"
    assert [MARK in text for text in obstacles(version)] == [False]
    assert "other limits than the set-up’s for: Performance" in " ".join(Assessment.objects.first().report.notes)


def test_its_tables_are_kept_and_answers_given_in_tenure_reach_the_owners_next_run(cast, version, owner):
    start_monitoring(version)
    only(version, "importance", "recalibration")
    ours = owner.version("loan-default", model=HandWritten())
    question = ours.diagnose().questions[0]
    asked = Assessment.objects.get()
    assert {table.diagnostic for table in asked.downloads.all()} == {"recalibration"}
    assert assessments.answer_questions(cast.validator, asked, {question.key: "yes"}) == asked
    assert ours.diagnose().conditions.answers == {question.key: "yes"}


def test_a_report_of_other_rows_is_refused(version, owner):
    start_monitoring(version)
    report = diagnose(loans("2025-01"), diagnostics=[DIAGNOSTICS["performance"]()], **ROLES)
    with pytest.raises(ApiError, match=r"is on 400 rows, but reference\.csv has 2,000"):
        owner.version("loan-default").upload_diagnostics(report)


def test_a_report_that_could_not_be_shown_is_refused_and_its_verdict_is_worked_out_afresh(cast, version, api):
    start_monitoring(version)
    report = diagnose(loans("2024-12", 2000), diagnostics=[DIAGNOSTICS["performance"]()], **ROLES)
    sound, owner = json.loads(SuppliedReport.of(report).model_dump_json()), api(cast.owner)
    [result] = sound["results"]

    def upload(content):
        file = SimpleUploadedFile("report.json", json.dumps(content).encode())
        return owner.post("/api/v1/assessments/supply/", {"version": "loan-default", "file": file}, format="multipart")

    def chart(kind, x, y):
        series = [{"name": "A", "style": "line", "x": x, "y": y}]
        return {"charts": [{"title": "A", "x_label": "", "y_label": "", "x_kind": kind, "series": series}]}

    slips = [{"check": "../x"}, {"summary": "\0"}, {"verdict": "fine"}, {"title": ""}]
    slips += [
        chart("number", [1, 2], [1]),
        chart("number", ["a"], [1]),
        chart("date", ["May"], [1]),
        chart("number", [1], [1e308]),
    ]
    for content in [[], sound | {"results": [result] * 2}, *(sound | {"results": [result | slip]} for slip in slips)]:
        assert upload(content).status_code == 400, content
    assert not Assessment.objects.exists()
    answer = upload(sound | {"results": [result | {"verdict": "warn"}]}).json()
    assert (answer["verdict"], answer["summary"]) == ("warn", "0 of 1 diagnostics passed. Warned: Performance.")
