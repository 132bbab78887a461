import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from tenure.errors import Refused
from tenure.models.estimator import Estimator
from tenure.models.frames import inputs_of
from tenure.tables import propose_schema, read_table
from tests.support.loans import encoding, loans

LEVELS = {
    "integers": [1, 2, 10],
    "digits": ["1", "2", "10"],
    "codes": ["01", "02", "10"],
    "booleans": [True, False, True],
    "words for booleans": ["True", "False", "True"],
    "fractions": [0.5, 1.0, 2.0],
    "padded": [" a", " b", " c"],
    "nan": ["a", np.nan, "c"],
}


def wrapped(estimator, data, example=None, **roles):
    schema = propose_schema(data, target="y", **roles)
    model = Estimator(estimator, schema, example)
    return model, inputs_of(read_table(data, schema), model.inputs)


@pytest.mark.parametrize("categorical", [["grade"], []])
@pytest.mark.parametrize("levels", LEVELS.values(), ids=LEVELS)
def test_levels_reach_the_estimator_as_it_was_fitted_on_them(levels, categorical):
    data = loans(levels)
    fitted = encoding().fit(data[["grade", "size"]], data.y)
    model, rows = wrapped(fitted, data, categorical=categorical)
    expected = fitted.predict_proba(data[["grade", "size"]])[:, 1]
    assert model.predict(rows) == pytest.approx(expected)
    assert model.predict(rows[5:6]) == pytest.approx(expected[5:6])
    assert model.refit(rows, data.y.to_numpy(), 0).predict(rows) == pytest.approx(expected)


@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingClassifier(max_iter=5),
        encoding(make_column_selector(dtype_include="category")),
        GridSearchCV(encoding(), {"logisticregression__C": [1]}, cv=2),
        CalibratedClassifierCV(encoding(), cv=2),
        encoding().set_params(
            columntransformer__onehotencoder=make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
        ),
    ],
)
def test_pandas_categories_survive_scoring_and_refitting(estimator):
    data = loans([1, 2, 10]).astype({"grade": "category"})
    expected = estimator.fit(data[["size", "grade"]], data.y).predict_proba(data[["size", "grade"]])[:, 1]
    model, rows = wrapped(estimator, data)
    assert model.predict(rows) == pytest.approx(expected)
    assert model.refit(rows, data.y.to_numpy(), 0).predict(rows) == pytest.approx(expected)


def test_an_example_shows_the_types_that_an_estimator_hides():
    class Rule:
        def predict(self, rows):
            return (rows.grade == "2").astype(float)

    data = loans(["1", "2", "10"])
    model, rows = wrapped(Rule(), data, example=data, categorical=["grade"])
    assert model.predict(rows).sum() == (data.grade == "2").sum()
    assert model.not_refittable


@pytest.mark.parametrize("fitted_on", [(0, 1), (False, True), ("no", "yes"), (0.0, 1.0), (-1, 1)])
@pytest.mark.parametrize("written", [(0, 1), (False, True), ("No", "Yes")])
def test_yes_and_no_are_matched_in_any_spelling(fitted_on, written):
    fitted = LogisticRegression().fit(loans()[["size"]], loans(classes=fitted_on).y)
    model, rows = wrapped(fitted, loans(classes=written))
    assert model.predict(rows) == pytest.approx(fitted.predict_proba(rows)[:, 1])


@pytest.mark.parametrize("estimator", [LogisticRegression(class_weight={"bad": 2}), LinearSVC()])
def test_the_positive_class_may_come_first(estimator):
    data = loans(classes=("good", "bad"))
    model, rows = wrapped(estimator.fit(data[["size"]], data.y), data, positive="bad")
    for each in (model, model.refit(rows, loans().y.to_numpy(), 0)):
        assert np.corrcoef(each.predict(rows), data.y == "bad")[0, 1] > 0.3


@pytest.mark.parametrize(("written", "positive"), [(("good", "bad"), "bad"), ((1, 2), 2), ((2, 1), 1)])
def test_classes_that_could_be_either_way_round_are_refused(written, positive):
    with pytest.raises(Refused, match="classes are"):
        wrapped(LogisticRegression().fit(loans()[["size"]], loans().y), loans(classes=written), positive=positive)


def test_multiclass_columns_follow_the_schema():
    data = loans([1, 2, 10]).drop(columns="y").rename(columns={"grade": "y"})
    fitted = LogisticRegression().fit(data[["size"]], data.y)
    model, rows = wrapped(fitted, data)
    assert model.schema.classes == ("1", "10", "2")
    assert model.predict(rows) == pytest.approx(fitted.predict_proba(rows)[:, [0, 2, 1]])
    assert not model.refit(rows, np.arange(150) % 2, 0).predict(rows)[:, 2].any()


def test_a_bare_array_takes_the_inputs_in_order_and_says_so():
    data = loans([1, 2, 10]).assign(y=lambda data: 3 * data["size"] - data.grade)
    fitted = LinearRegression().fit(data[["size", "grade"]].to_numpy(), data.y)
    model, rows = wrapped(fitted, data, group=["grade"])
    assert model.predict(rows) == pytest.approx(data.y)
    assert model.parameters() == pytest.approx({"size": 3, "grade": -1})
    assert "order" in model.assumptions[0]
    with pytest.raises(Refused, match="2 unnamed columns"):
        wrapped(fitted, data.assign(other=1.5))


def test_levels_that_the_model_never_saw_are_refused():
    model, rows = wrapped(encoding().fit(loans()[["size", "grade"]], loans().y), loans(["A", "B", "C"]))
    with pytest.raises(Refused, match="none of the levels"):
        model.predict(rows)


def test_columns_that_the_pipeline_drops_are_not_needed():
    data = loans()
    fitted = make_pipeline(make_column_transformer(("passthrough", ["size"])), LogisticRegression()).fit(data, data.y)
    model, rows = wrapped(fitted, data)
    assert model.inputs == ["size"]
    assert model.predict(rows) == pytest.approx(fitted.predict_proba(data)[:, 1])


def test_a_failure_names_its_cause_and_no_cell():
    model, rows = wrapped(LogisticRegression().fit(loans([1, 2, 3])[["grade"]], loans().y), loans(["Ann", "Bo", "Cy"]))
    with pytest.raises(Refused, match=r"could not convert string to float: …$"):
        model.predict(rows)


@pytest.mark.filterwarnings("ignore")
def test_refitting_is_seeded_keeps_warnings_and_leaves_the_original():
    data = loans()
    slow, rows = wrapped(encoding(last=LogisticRegression(max_iter=1)).fit(data[["size", "grade"]], data.y), data)
    assert slow.refit(rows, data.y.to_numpy(), 0).warnings[0].startswith("ConvergenceWarning")
    assert not slow.warnings
    assert set(slow.parameters()) == {"grade_a", "grade_b", "grade_c", "size"}
    forest, rows = wrapped(RandomForestClassifier(3).fit(data[["size"]], data.y), data)
    first, again, other = (forest.refit(rows, data.y.to_numpy(), seed).predict(rows) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_months_that_are_read_as_times_reach_the_estimator_as_the_levels_it_knows():
    data = loans(["2008-05", "2008-06", "2009-01"])
    fitted = encoding().fit(data[["grade", "size"]], data.y)
    model, rows = wrapped(fitted, data)
    assert rows.grade.dtype.kind == "M"
    assert model.predict(rows) == pytest.approx(fitted.predict_proba(data[["grade", "size"]])[:, 1])
