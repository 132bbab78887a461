import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LinearRegression, LogisticRegression

from diagnostics.models import Setup
from monitoring.models import Dataset, Feed
from monitoring.tables import table_of
from registry.inventory import services as inventory
from registry.inventory.configuration import configuration_of
from registry.models import Version
from tenure import Guard, Refused
from tenure.client import ApiError
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Head
from tests.support.assessed import only
from tests.support.cast import MARKUP, PASSWORD, work
from tests.support.governance import go_live
from tests.support.portfolio import ROLES, loans, start_monitoring

UNSCORED = {"target": "defaulted", "time": "applied", "id": "loan_id"}


def unscored(month, rows=1000, **options):
    return loans(month, rows, **options).drop(columns="risk")


def stored(kind, column):
    dataset = Dataset.objects.filter(kind=kind).first()
    return table_of([dataset], Feed.of(dataset.version).schema).numbers(column)


def test_registering_a_pipeline_scores_the_reference_and_records_how_it_was_trained(owner, pipeline):
    reference = unscored("2024-12")
    registered = owner.register("Credit risk", reference, model=pipeline, training=unscored("2024-11"), **UNSCORED)

    version = Version.objects.get()
    assert (registered.name, version.stage) == ("credit-risk/1", "validation")
    assert stored("reference", "prediction") == pytest.approx(pipeline.predict_proba(reference)[:, 1])
    assert (version.architecture, version.settings) == ("LogisticRegression (sklearn)", "C = 0.5")
    assert version.seeds == "logisticregression__random_state = 7"
    assert "OneHotEncoder(handle_unknown='ignore')" in version.preprocessing
    assert f"scikit-learn=={sklearn.__version__}" in version.environment.splitlines()
    digest = Dataset.objects.get(kind="training").original
    assert version.training_data == f"training.parquet, 1,000 rows, 2024-11-01 to 2024-11-30, SHA-256 {digest}"
    assert Setup.of(version).model_name == "credit-risk-v1.skops"
    assert verify_ledger() == []


def test_running_the_script_again_adds_nothing_but_a_refitted_model_is_a_new_version(owner, pipeline):
    reference = unscored("2024-12")

    def register(name):
        return owner.register(name, reference, model=pipeline, attach=False, **UNSCORED).name

    assert [register("Credit risk"), register("Credit risk")] == ["credit-risk/1"] * 2
    pipeline.fit(reference[["income", "region"]], reference["defaulted"])
    assert [register("credit RISK"), register("credit-risk")] == ["credit-risk/2"] * 2
    assert Dataset.objects.count() == 2


def test_a_graded_outcome_is_stored_as_yes_or_no(owner, pipeline):
    rows = unscored("2024-12", 200)
    graded = rows.assign(defaulted=rows.defaulted * (1 + rows.index % 2))
    owner.register("Credit risk", graded, model=pipeline, attach=False, positive=[1, 2], **UNSCORED)
    outcomes = table_of(list(Dataset.objects.all()), Feed.objects.get().schema).levels("defaulted")
    assert (outcomes.labels, outcomes.counts()[1]) == (["no", "yes"], rows.defaulted.sum())
    assert stored("reference", "prediction") == pytest.approx(pipeline.predict_proba(rows)[:, 1])


def test_a_refused_registration_leaves_nothing_and_names_the_slip(owner):
    with pytest.raises(ApiError, match="Did you mean target") as refusal:
        owner.register("Credit risk", loans("2024-12"), prediction="risk", taget="defaulted")
    assert (refusal.value.status, refusal.value.code, list(refusal.value.fields)) == (400, "invalid", ["taget"])
    with pytest.raises(ApiError, match="outcome_days"):
        owner.register("Credit risk", loans("2024-12"), outcome_days=99_999, **ROLES)
    assert not Version.objects.exists()


def test_another_teams_model_of_the_same_name_gains_no_version(cast, model, client_of):
    theirs = client_of(cast.outsider).register("Loan default", loans("2024-12"), **ROLES)
    assert (theirs.key, model.versions.count()) == ("loan-default-2", 1)
    with pytest.raises(ApiError, match="role of owner"):
        client_of(cast.validator).register("Loan default", loans("2024-12"), **ROLES)


def test_models_of_a_value_and_of_several_classes_are_scored_as_they_score_themselves(owner):
    rows = loans("2024-12")[["income"]].assign(visits=lambda rows: (rows["income"] + 1.5).clip(0, 3).round())
    counting = LinearRegression().fit(rows[["income"]], rows["visits"])
    owner.register("Visits", rows, model=counting, target="visits", attach=False)
    assert stored("reference", "prediction") == pytest.approx(counting.predict(rows[["income"]]))

    rows = rows[["income"]].assign(grade=pd.cut(rows["income"], [-9, -0.5, 0.5, 9], labels=["c", "a", "b"]))
    grading = LogisticRegression().fit(rows[["income"]], rows["grade"])
    owner.register("Grade", rows, model=grading, target="grade", attach=False).send(rows[["income"]].head(50))
    assert stored("batch", "probability_c") == pytest.approx(grading.predict_proba(rows[["income"]].head(50))[:, 2])


def test_a_token_that_only_sends_data_waits_for_the_checks_on_a_batch_and_its_outcomes(cast, version, client_of):
    start_monitoring(version, "drift", "calibration")
    sender = client_of(cast.owner, model="loan-default", sends_only=True).version("loan-default")
    january = loans("2025-01", 1500, worse_by=1.5)
    sender.send(january.drop(columns="defaulted"))
    with pytest.raises(TimeoutError, match="worker"):
        sender.wait(timeout=0)
    work()
    assert not sender.wait().ok

    sender.send_outcomes(january.set_index("loan_id")[["defaulted"]])
    work()
    results = sender.wait()
    assert (results.verdict, results.rows, results.checks["Calibration"]) == ("fail", 1500, "fail")
    expected = january["defaulted"].sum() / january["risk"].sum()
    assert results.metrics["observed_expected"].value == pytest.approx(expected)
    assert (results.findings, "cannot read findings" in repr(results)) == (None, True)
    assert not sender.clearance()
    with pytest.raises(ApiError) as refusal:
        sender.dossier()
    assert refusal.value.code == "forbidden"


def test_waiting_reports_on_what_was_sent_and_not_on_the_latest_period(version, owner):
    start_monitoring(version, "calibration")
    ours = owner.version("loan-default/1")
    ours.send(pd.concat([loans("2025-01", 1500, worse_by=1.5), loans("2025-02", 1500)]))
    ours.send(loans("2025-03", 1500))
    work()
    assert [str(result.period) for result in ours.wait().results] == ["2025-01-01", "2025-02-01", "2025-03-01"]
    assert ours.wait().verdict == "fail"

    # Its period has not ended, so no check has judged it.
    ours.send(loans("2025-04").assign(applied=pd.Timestamp.now().normalize() + pd.Timedelta(days=40)))
    work()
    results = ours.wait()
    assert (results.verdict, results.ok, results.results) == ("waiting", False, [])
    assert "is judged once it is complete" in repr(results)


def test_a_notebook_shows_results_with_charts_and_keeps_text_as_text(owner):
    def marked(rows):
        return rows.rename(columns={"income": MARKUP})

    ours = owner.register("Credit risk", marked(loans("2024-12", 2000)), **ROLES)
    ours.send(marked(loans("2025-01", 1000).assign(income=lambda rows: rows["income"] + 2)))
    work()
    shown = ours.wait()._repr_html_()
    assert "&lt;script&gt;x" in shown and MARKUP not in shown
    assert "data:image/svg+xml" in shown


def test_awkward_frames_arrive_as_the_library_would_read_them(version, owner):
    start_monitoring(version)
    rows = loans("2025-01", 4).assign(region=["north", 7, None, "NA"], income=[np.inf, np.nan, 1, 2])
    ours = owner.version("loan-default")
    first = ours.send(rows.set_index("loan_id"), name='a/"b"\n')
    table = table_of([Dataset.objects.get(pk=first["id"])], Feed.of(version).schema)
    assert sorted(table.levels("region").labels) == ["7", "NA", "north"]
    assert (first["name"], ours.send(rows)["id"]) == ("a--b--.parquet", first["id"])
    with pytest.raises(Refused, match="not a list"):
        ours.send([1, 2])


def test_a_version_that_is_not_there_is_never_taken_for_another(version, owner):
    for key in ("", "absent", "loan-default/2", "loan-default/x"):
        with pytest.raises(Refused, match="No model that you may see"):
            owner.version(key)
    with pytest.raises(ApiError, match="No version is live"):
        owner.live("loan-default")


def test_the_newest_version_is_not_taken_for_the_live_one(cast, model, version, owner):
    go_live(cast, version)
    assert owner.version("loan-default").number == 1
    inventory.add_version(cast.owner, model)
    with pytest.raises(Refused, match="Version 1 of loan-default is live, and version 2 is the newest"):
        owner.version("loan-default")
    assert (owner.live("loan-default").number, owner.version("loan-default", 2).number) == (1, 2)


def test_registering_fills_a_newest_version_that_was_added_without_data(cast, model, version, owner, pipeline):
    start_monitoring(version)
    inventory.add_version(cast.owner, model)
    filled = owner.register("Loan default", unscored("2025-01"), model=pipeline, attach=False, **UNSCORED)
    assert (filled.name, filled.record["stage"], model.versions.count()) == ("loan-default/2", "validation", 2)
    assert filled.record["architecture"] == "LogisticRegression (sklearn)"


def test_another_models_predictions_are_refused_wherever_they_are_sent(owner, pipeline):
    def logged(month):
        return loans(month, 300).rename(columns={"risk": "prediction"})

    with pytest.raises(Refused, match="prediction of the reference is not this model’s"):
        owner.register("Credit risk", logged("2024-12"), model=pipeline, **UNSCORED)
    with pytest.raises(Refused, match="prediction of the training data is not this model’s"):
        owner.register("Credit risk", unscored("2024-12"), model=pipeline, training=logged("2024-11"), **UNSCORED)
    assert not Version.objects.exists()

    ours = owner.register("Credit risk", unscored("2024-12"), model=pipeline, attach=False, **UNSCORED)
    with pytest.raises(Refused, match="prediction of these rows is not this model’s"):
        ours.send(logged("2025-01"))
    ours.send(logged("2025-01"), keep_predictions=True)
    assert stored("batch", "prediction") == pytest.approx(logged("2025-01")["prediction"])


def test_a_version_has_the_models_inputs_and_says_what_was_assumed(owner, pipeline):
    rows = unscored("2024-12").assign(year=2024, recovered=lambda rows: rows["defaulted"] * 100.5)
    printed = repr(owner.register("Credit risk", rows, model=pipeline, attach=False, **UNSCORED))
    assert configuration_of(Version.objects.get())["inputs"] == "income, region"
    for words in (
        '2 inputs: "income", "region"',
        'does not take them: "year", "recovered"',
        'each month, by the column "applied"',
    ):
        assert words in printed


def test_a_batch_without_predictions_is_refused_where_no_model_can_score_it(version, owner):
    start_monitoring(version)
    with pytest.raises(Refused, match="risk"):
        owner.version("loan-default").send(unscored("2025-01"))


def test_a_group_of_diagnostics_is_left_out_in_one_step(version, owner, run_jobs_while_waiting):
    start_monitoring(version)
    only(version, "performance", "baselines", "learning_curve", "stability")
    ours, entries = owner.version("loan-default"), Head.objects.get().sequence
    with pytest.raises(ApiError, match="The diagnostics are"):
        ours.run_diagnostics(skip="refti", reason="Too slow")
    with pytest.raises(ApiError, match="reason"):
        ours.run_diagnostics(skip="refit")
    assert Head.objects.get().sequence == entries

    report = ours.run_diagnostics(skip=["refit", "baselines"], reason="Too slow")
    assert [result.check for result in report.results] == ["performance"]
    assert set(Setup.of(version).left_out) == DIAGNOSTICS.keys() - {"performance"}


def test_the_guard_on_the_server_answers_as_the_one_that_was_uploaded(cast, version, owner, session_api, monkeypatch):
    reference, ours = loans("2024-12", 2000), owner.version("loan-default")
    ours.set_reference(reference, **ROLES)
    guard = Guard.fit(reference, **ROLES)
    signed = session_api(cast.approver).post(
        f"/api/v1/guards/{ours.upload_guard(guard)['id']}/sign/", {"password": PASSWORD}
    )
    assert signed.status_code == 200
    go_live(cast, version)

    monkeypatch.setattr("tenure.client.cases.MOST_CASES", 2)
    cases = loans("2025-01", 5).assign(income=[0.1, np.nan, np.inf, 50, -0.3]).set_axis(list("abcde"))
    remote, local = ours.assess(cases), guard.assess(cases)
    assert list(remote["use"]) == [True, False, False, False, True]
    assert remote["reason"].to_dict() == local["reason"].to_dict()


def test_a_later_version_takes_over_the_columns_but_for_those_that_its_model_now_takes(owner, pipeline):
    rows = unscored("2024-12").assign(sex=lambda rows: rows.index % 2)
    narrow = LogisticRegression().fit(rows[["income"]], rows["defaulted"])
    stated = {"protected": ["sex"], "zone": "Europe/Paris", "prediction": "risk", **UNSCORED}
    first = owner.register("Credit risk", rows, model=narrow, attach=False, **stated)
    assert "Give outcome_days" in repr(first)
    assert Feed.objects.get().schema.column("region").role == "aside"

    for _ in range(2):
        second = owner.register("Credit risk", rows, model=pipeline, attach=False, outcome_days=30)
    schema = Feed.objects.latest("pk").schema
    roles = [schema.column(name).role for name in ("region", "sex", "risk", "applied")]
    assert (second.number, schema.zone, roles) == (2, "Europe/Paris", ["input", "protected", "prediction", "time"])
    assert "outcome_days" not in repr(second)

    owner.register("Credit risk", rows.head(900), model=pipeline, attach=False, protected=[])
    assert Feed.objects.latest("pk").schema.column("sex").role == "aside"
