"""What the client makes of a caller's validation rows, before it sends them."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from tenure import Refused
from tenure.client.reference import prepare

INPUTS = ["heat", "wind"]


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(400, 2)), columns=INPUTS)
    rows["hires"] = 200 + 30 * rows["heat"] - 30 * rows["wind"] + random.normal(scale=30, size=400)
    return rows


def fitted(rows, target="hires", kind=LinearRegression):
    return kind().fit(rows[INPUTS], rows[target])


def notes(rows, model=None, **roles):
    return " ".join(
        prepare(rows, model, {"target": "hires", **roles}).notes(
            [{"period": "month", "enabled": True}], {"outcome_days_confirmed": True}
        )
    )


@pytest.mark.parametrize(
    "saved", [np.asarray, np.float32, np.round, lambda own: own.round(2), lambda own: np.where(own > 250, np.nan, own)]
)
def test_the_models_own_predictions_are_kept_however_they_were_saved(rows, saved):
    model = fitted(rows)
    given = rows.assign(prediction=saved(model.predict(rows[INPUTS])))
    assert prepare(given, model, {"target": "hires"}).rows.equals(given)


@pytest.mark.parametrize(
    "other", [lambda own: own / 2, lambda own: own * 1.002, lambda own: np.r_[own[:-1], own[-1] + 5]]
)
def test_any_other_predictions_are_refused_unless_they_are_meant(rows, other):
    model = fitted(rows)
    given = rows.assign(Prediction=other(model.predict(rows[INPUTS])))
    with pytest.raises(Refused, match=r"is not this model’s: it differs in \d+ of 400 rows"):
        prepare(given, model, {"target": "hires"})
    assert "not compared" in prepare(given, model, {"target": "hires"}, keep_predictions=True).remarks[0]


def test_a_model_in_single_precision_is_its_own_where_it_predicts_almost_nothing(rows):
    rows = rows.assign(heat=rows["heat"] + 1_000, hires=rows["hires"] - 200).astype("float32")
    model = fitted(rows)
    assert prepare(rows.assign(prediction=model.predict(rows[INPUTS])), model, {"target": "hires"}).remarks == []


def test_a_tie_between_classes_may_go_either_way(rows):
    rows = rows[INPUTS].assign(load=pd.cut(rows["hires"], [0, 180, 220, 999], labels=[5, 10, 20]).astype(int))
    model = fitted(rows, "load", KNeighborsClassifier)
    assert prepare(rows.assign(prediction=model.predict(rows[INPUTS])), model, {"target": "load"}).remarks == []


def test_a_file_is_held_to_the_same_rules_as_a_frame(rows, tmp_path):
    model, path = fitted(rows), tmp_path / "validation.csv"
    rows.assign(forecast=model.predict(rows[INPUTS]), year=2011).to_csv(path, index=False)
    assert prepare(path, model, {"target": "hires", "prediction": "forecast"}).fields["aside"] == ["year"]
    with pytest.raises(Refused, match="not this model’s"):
        prepare(path, fitted(rows.head(50)), {"target": "hires", "prediction": "forecast"})


def test_decisions_and_bands_need_only_rise_with_the_models_score(rows):
    rows = rows[INPUTS].assign(busy=(rows["hires"] > 200).astype(int))
    model = fitted(rows, "busy", LogisticRegression)
    score = model.predict_proba(rows[INPUTS])[:, 1]
    for cut in (lambda risk: (risk > 0.2).astype(int), lambda risk: np.where(risk > 0.7, "high", "low")):
        assert prepare(rows.assign(prediction=cut(score)), model, {"target": "busy"}).remarks == []
        with pytest.raises(Refused, match="not this model’s"):
            prepare(rows.assign(prediction=cut(rows["heat"])), model, {"target": "busy"})


def test_each_class_and_its_probability_is_compared(rows):
    rows = rows[INPUTS].assign(load=pd.cut(rows["hires"], [0, 180, 220, 999], labels=["c", "a", "b"]))
    model = fitted(rows, "load", LogisticRegression)
    own = prepare(rows, model, {"target": "load"})
    assert prepare(own.rows, model, own.fields).remarks == []
    for other in ({"prediction": "a"}, {"probability_b": own.rows["probability_b"] * 0.9}):
        with pytest.raises(Refused, match="not this model’s"):
            prepare(own.rows.assign(**other), model, own.fields)


def test_a_model_that_cannot_be_called_is_said_not_to_have_been_compared(rows):
    assert "could not be compared" in notes(rows.assign(prediction=rows["hires"] + rows["heat"]), object())


def test_a_column_named_prediction_needs_no_naming_even_without_a_model(rows):
    assert prepare(rows.assign(prediction=200.5), None, {"target": "hires"}).schema.named("prediction") == "prediction"


def test_a_counter_is_set_aside_and_an_unnamed_time_is_pointed_out(rows):
    rows = rows.assign(prediction=200.5, instant=range(400), when=pd.date_range("2011", periods=400, freq="h"))
    said = notes(rows)
    assert 'only count the rows: "instant"' in said and "give time='when'" in said and "No id column" in said
    said = notes(rows, time="when", id="instant")
    assert 'each month, by the column "when"' in said and "No " not in said and "aside" not in said


def test_inputs_that_give_the_outcome_away_are_named_only_if_the_model_takes_them(rows):
    rows = rows.assign(casual=rows["hires"] * 0.3 + 20 * rows["heat"] ** 2)
    rows = rows.assign(members=rows["hires"] - rows["casual"])
    assert "leak" not in notes(rows, fitted(rows))
    leaking = LinearRegression().fit(rows[["casual", "members"]], rows["hires"])
    assert re.search("Rule out a leak.*casual", notes(rows, leaking))


def test_a_model_that_does_not_name_its_inputs_says_in_which_order_it_was_given_them(rows):
    model = LinearRegression().fit(rows[INPUTS].to_numpy(), rows["hires"])
    assert "in the data's order" in notes(rows, model)
