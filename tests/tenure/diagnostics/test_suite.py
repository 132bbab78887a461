import csv
import importlib
import io
import json
import pkgutil

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

import tenure.diagnostics
from tenure.diagnostics.attachments import attachment_csv, attachment_filename
from tenure.diagnostics.base import Attachment, Diagnosis, Diagnostic
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.performance import Performance
from tenure.diagnostics.suite import diagnose, run_suite
from tenure.errors import Refused
from tenure.evaluation.study import Cancelled, Study
from tenure.schema import Schema
from tenure.tables import propose_schema, read_table
from tests.support import called
from tests.support.called import Formula
from tests.tenure.diagnostics.scored_cases import ROLES, TASKS, scored


class Halfway(Diagnostic):
    key, title, purpose = "halfway", "Halfway", "Reports progress."

    def run(self, study):
        study.progress(0.5)
        return Diagnosis(verdict="pass", summary="Done.")


class Crashing(Halfway):
    def run(self, study):
        raise ZeroDivisionError


class NeedingModel(Halfway):
    title, needs = "Needing a model", "model"


def study(**given):
    rows = scored()
    return Study(read_table(rows, propose_schema(rows, target="y", prediction="p")), **given)


def test_the_catalogue_lists_every_diagnostic_once():
    found = set()
    for module in pkgutil.walk_packages(tenure.diagnostics.__path__, "tenure.diagnostics."):
        members = vars(importlib.import_module(module.name)).values()
        found |= {m for m in members if isinstance(m, type) and issubclass(m, Diagnostic) and "key" in vars(m)}
    assert found == set(DIAGNOSTICS.values())
    assert len({kind.title for kind in found}) == len(found)


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_passes_the_whole_suite_and_gives_the_promised_json(task):
    promised = {
        "binary": {"auc", "brier", "observed_expected", "calibration_intercept", "calibration_slope", "ece"},
        "regression": {"rmse", "mae"},
        "multiclass": {"accuracy", "auc"},
        "survival": {"concordance", "observed_expected"},
    }
    rows, roles = scored(task, 3000).assign(site=["north", "south"] * 1500), {"group": ["site"], **ROLES[task]}
    report = diagnose(rows, target="y", **roles)
    document = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (document["verdict"], document["rows"], document["signals"]) == ("pass", 3000, [])
    assert all(document["metrics"][name]["low"] is not None for name in promised[task])
    assert len(report.results) + len(document["not_run"]) == len(DIAGNOSTICS)
    assert diagnose(rows, target="y", **roles).to_dict() == report.to_dict()


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rows", [12, 40])
def test_awkward_small_data_never_crashes_a_diagnostic(task, rows):
    data = scored(task, rows=rows, seed=3).assign(empty=None, same="a", z=float("inf"))
    constant = data.assign(**dict.fromkeys(ROLES[task].get("class_probability", ["p"]), 1 / 3))
    for each in (data, constant):
        report = diagnose(each, target="y", threshold=0.4, bands=[0.2], validation=data, **ROLES[task])
        assert [result.summary for result in report.results if result.verdict == "error"] == []


def test_a_printed_report_has_a_line_for_each_result_with_the_gravest_first():
    assert str(run_suite(study(), [Halfway(), Crashing(), NeedingModel()])).splitlines() == [
        "Diagnostics: error (600 rows)",
        "  error        Halfway: Halfway stopped with ZeroDivisionError. See the log.",
        "  pass         Halfway: Done.",
        "- Not run: Needing a model. It needs a model that Tenure can call.",
    ]


def test_progress_is_scaled_over_what_runs():
    shares, started = [], []
    report = run_suite(study(progress=shares.append), [Halfway(), NeedingModel(), Halfway()], started.append)
    assert (shares, len(started), list(report.not_run)) == ([0, 0.25, 0.5, 0.75, 1], 2, ["Needing a model"])


def test_cancelling_stops_the_suite():
    def cancel(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_suite(study(progress=cancel), [Halfway()])


def test_a_crash_is_an_error_that_stops_nothing_else():
    report = run_suite(study(), [Crashing(), Halfway()])
    assert (report.verdict, [result.verdict for result in report.results]) == ("error", ["error", "pass"])


def test_a_suite_that_judged_nothing_does_not_pass():
    assert run_suite(study(), [NeedingModel()]).verdict == "insufficient"


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_the_model_scores_the_rows_that_have_no_predictions(task):
    training, rows = (scored(task, seed=seed)[["x", "z", "y"]] for seed in (1, 2))
    model = (LinearRegression if task == "regression" else LogisticRegression)().fit(training[["x", "z"]], training.y)
    report = diagnose(rows, target="y", model=model, training=training, diagnostics=[Performance()])
    found = report.metrics["r2" if task == "regression" else "accuracy" if task == "multiclass" else "auc"]
    assert report.verdict == "pass"
    assert "training_gap" in report.metrics
    assert (
        found.value > 0.75 if task == "binary" else found.value == pytest.approx(model.score(rows[["x", "z"]], rows.y))
    )


def test_a_model_that_cannot_score_is_an_error_with_its_cause():
    rows = scored()[["x", "z", "y"]]
    model = LogisticRegression().fit(rows[["x", "z"]], rows.y)
    report = diagnose(rows.assign(x=rows.x.where(rows.index > 0)), target="y", model=model, diagnostics=[Performance()])
    assert report.verdict == "error"
    assert "NaN" in report.signals[0].message


@pytest.mark.parametrize("options", [{"threshold": float("nan")}, {"split": "dev"}, {"target": None}])
def test_nonsense_is_refused(options):
    with pytest.raises(Refused):
        diagnose(scored(), **{"target": "y", "prediction": "p", **options})


def test_an_attachment_is_safe_to_open_and_to_name():
    cells = ["=1+1", " @x", "-a", "é;=b", -1.5, None]
    attachment = Attachment(name="../a b.csv", title="", headers=["+h", *"abcde"], rows=[cells])
    data = attachment_csv(attachment)
    header, row = csv.reader(io.StringIO(data.decode("utf-8-sig")))
    assert (header[0], row) == ("'+h", ["'=1+1", "' @x", "'-a", "é;=b", "-1.5", ""])
    assert pd.read_csv(io.BytesIO(data)).d[0] == -1.5
    assert attachment_filename("stress", attachment) == "stress-a-b.csv"


def test_a_model_that_cannot_be_loaded_is_one_error_and_the_logged_predictions_are_still_judged():
    class Unloadable(Formula):
        def __init__(self):
            pass

        @property
        def inputs(self):
            raise Refused("It was saved with another version.")

    report = run_suite(study(model=Unloadable()))
    assert [signal.check for signal in report.signals if signal.verdict != "inconclusive"] == ["scoring"]
    assert "another version" in report.signals[0].message
    assert "auc" in report.metrics
    assert report.not_run["Stress tests"] == "The model could not score the rows."


def test_the_package_offers_diagnose():
    assert tenure.diagnose is diagnose


@pytest.mark.parametrize("task", TASKS)
def test_each_result_has_a_sentence_a_chart_and_an_interval_and_quotes_no_rare_value(task):
    def rows(seed):
        data = called.cases(task, 400, seed)
        regions = data.region.where(data.index >= 9, "Rarotonga")
        return data.assign(region=regions, case=[f"patient-{seed}-{n}" for n in data.index])

    follow_up = {"duration": "followed", "horizon": 1} if task == "survival" else {}
    known = {"training": rows(1), "validation": rows(2), "split": "test", "threshold": 0.5, **follow_up}
    model = Formula(called.truth, task)
    report = diagnose(rows(3), target="y", id="case", group=["region"], model=model, **known)
    assert len(report.results) >= 18
    for result in report.results:
        assert result.summary.endswith(".") and result.summary.count(". ") <= 1, result.summary
        assert result.charts, result.check
        # How often a test set was used is a count, not an estimate.
        assert result.check == "test_reuse" or any(each.low is not None for each in result.metrics.values())
        shared = result.model_dump_json() + str([each.rows for each in result.attachments if not each.about_cases])
        assert "Rarotonga" not in shared and "patient-" not in shared, result.check


def test_decisions_of_0_and_1_are_not_judged_as_probabilities():
    report = diagnose(scored().assign(p=lambda rows: 1.0 * (rows.p > 0.4)), target="y", prediction="p")
    assert (report.verdict, report.metrics["brier"].value) == ("inconclusive", None)
    assert "Calibration" in report.not_run and report.metrics["sensitivity"].value > 0.6


def test_an_unfitted_estimator_is_one_error():
    report = diagnose(scored(), target="y", prediction="p", model=LogisticRegression())
    assert ["Is it fitted?" in signal.message for signal in report.signals if signal.verdict == "error"] == [True]


def test_a_model_of_text_alone_is_told_why_its_inputs_are_not_changed():
    rows = scored().assign(note=lambda rows: [f"seen on ward {n} in {'pain' * int(x > 0)}" for n, x in rows.x.items()])
    words = make_column_transformer((CountVectorizer(min_df=10), "note"))
    model = make_pipeline(words, LogisticRegression()).fit(rows[["note"]], rows.y)
    chosen = [DIAGNOSTICS[key]() for key in ("stress", "counterfactuals", "recovery")]
    report = diagnose(rows[["note", "y"]], target="y", model=model, threshold=0.5, diagnostics=chosen)
    assert (report.verdict, list(report.not_run.values())) == (
        "pass",
        2 * ["It needs an input that is a number or a category."],
    )


def test_two_outcomes_are_yes_or_no_though_a_schema_calls_them_a_number():
    roles = {"y": "target", "p": "prediction"}
    schema = Schema(columns=[{"name": name, "kind": "number", "role": role} for name, role in roles.items()])
    report = diagnose(scored(), schema=schema, diagnostics=[Performance()])
    assert "auc" in report.metrics and "rmse" not in report.metrics
