"""Whatever would turn a verdict round is stated, or settled by the reference and shown, or asked about."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tenure.baseline import Baseline
from tenure.class_names import paired_by_name
from tenure.errors import Refused
from tenure.guard import Guard
from tenure.models.estimator import Estimator
from tenure.schema import Schema
from tenure.tables import amend_schema, preview, propose_schema, read_table, settle_schema

ROLES = {"target": "y", "prediction": "p"}
SURVIVAL = ROLES | {"duration": "t"}
GRADES = ["high", "low", "medium"]


def graded(names, labels=("low", "medium", "high"), rows=400):
    """The first column is the true probability of the first label, and so on."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([0.4] * 3, rows)
    drawn = (rng.random((rows, 1)) > shares.cumsum(axis=1)).sum(axis=1)
    return pd.DataFrame(shares, columns=names).assign(y=np.array(labels)[drawn])


def decided(yes, no, rows=400):
    """A model that gives its class, and is right nine times in ten."""
    rng = np.random.default_rng(0)
    event = rng.random(rows) < 0.3
    flagged = event ^ (rng.random(rows) < 0.1)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "y": np.where(event, yes, no), "p": np.where(flagged, yes, no)})
    return frame, flagged


def followed(rows=300):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"t": rng.integers(1, 1500, rows), "y": rng.integers(0, 2, rows), "p": rng.random(rows)})


@pytest.mark.parametrize(
    ("classes", "columns"),
    [
        (GRADES, ["high_prob", "low_prob", "medium_prob"]),
        (GRADES, ["P(High)", "P(Low)", "P(Medium)"]),
        (GRADES, ["HighScore", "prob_low", "chance of medium"]),
        (GRADES, ["phigh", "plow", "pmedium"]),
        (["low", "very high", "very low"], ["low_p", "very_high_p", "very_low_p"]),
        (["low", "very high", "very low"], ["low_p", "p_very_high", "VeryLow"]),
        (["-1", "0", "1"], ["p_-1", "p_0", "p_1"]),
        (["-1", "0", "1"], ["p-1", "p0", "p1"]),
        (["1", "10", "11"], ["p1", "p10", "p11"]),
        (["1", "2", "3"], ["model2_1.0", "model2_2.0", "model2_3.0"]),
        (["A", "B", "a"], ["p_A", "p_B", "p_a"]),
        (["b", "o", "p"], ["prob_b", "prob_o", "prob_p"]),
    ],
)
def test_names_settle_a_pairing_in_any_order(classes, columns):
    assert paired_by_name(columns, classes) == paired_by_name(columns[::-1], classes) == columns


@pytest.mark.parametrize(
    ("classes", "columns"),
    [
        (GRADES, ["a", "b", "c"]),
        (GRADES, ["low", "mid", "high"]),
        (["1", "2", "3"], ["p_0", "p_1", "p_2"]),
        (["-1", "0", "1"], ["X.1", "X0", "X1"]),
        (["a", "e", "s"], ["alpha", "three", "others"]),
    ],
)
def test_names_that_leave_a_doubt_settle_nothing(classes, columns):
    assert paired_by_name(columns, classes) is None


@pytest.mark.parametrize(
    "said", [["a=low", "b=Medium", "P(y=c)=high"], {"P(y=c)": "high", "a": "low", "b": "medium"}], ids=["list", "dict"]
)
def test_an_open_pairing_is_asked_about_and_the_answer_is_shown(said):
    rows = graded(["a", "b", "P(y=c)"])
    with pytest.raises(Refused, match="do not say which is the probability of which class"):
        propose_schema(rows, target="y", class_probability=["a", "b", "P(y=c)"])
    schema = propose_schema(rows, target="y", class_probability=said)
    assert schema.class_columns == ["P(y=c)", "a", "b"]
    assert "P(y=c) for high, a for low and b for medium" in schema.in_words
    assert settle_schema(rows, Schema.from_stored(schema.to_stored())) == schema


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (["a=low", "b", "c"], "every column of class probabilities, or of none"),
        (["a=low", "b=low", "c=high"], "each of the classes"),
        (["a=low", "b=mid", "c=high"], "each of the classes"),
        (["a=low", "b=medium", "d=high"], "no column named"),
    ],
)
def test_half_a_pairing_is_refused(said, cause):
    with pytest.raises(Refused, match=cause):
        propose_schema(graded(list("abc")), target="y", class_probability=said)


def stored_by_the_first_release(names):
    columns = [{"name": name, "kind": "number", "role": "class_probability"} for name in names]
    return Schema.from_stored(
        {"columns": [*columns, {"name": "y", "kind": "category", "role": "target"}], "classes": GRADES}
    )


def test_columns_that_the_first_release_dealt_in_order_are_paired_by_name_or_asked_about():
    named = stored_by_the_first_release(["low_prob", "medium_prob", "high_prob"])
    assert (named.class_columns, named.class_question) == (["high_prob", "low_prob", "medium_prob"], None)
    assert "do not say which is the probability of which class" in stored_by_the_first_release("abc").in_words


@pytest.mark.parametrize(
    ("names", "labels"),
    [(["low_prob", "medium_prob", "high_prob"], ["low", "medium", "high"]), (["p_-1", "p_0", "p_1"], [-1, 0, 1])],
)
def test_the_guard_and_the_first_guess_follow_the_names(names, labels):
    rows = graded(names, labels)
    assert [column.name for column in preview(rows).schema.having("class_probability")] == names
    answers = Guard.fit(rows, target="y", class_probability=names).assess(rows)
    likeliest = np.array(labels).astype(str)[rows[names].to_numpy().argmax(axis=1)]
    assert answers.use.mean() > 0.5 and (answers.prediction == likeliest)[answers.use].all()


def test_minus_one_zero_and_one_are_three_classes():
    rows = graded(list("abc"), [-1, 0, 1])
    schema = propose_schema(rows.assign(p=rows.y), **ROLES)
    assert (schema.task, schema.classes) == ("multiclass", ("-1", "0", "1"))
    assert propose_schema(rows[rows.y != 0], target="y", prediction="c").positive == "1"


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("yes", "no"), [("bad", "good"), (2, 1), (1, 2), (True, False), (False, True), (1, 0), (0, 1), (1, -1), ("N", "Y")]
)
def test_predicted_labels_are_decisions_the_right_way_round(yes, no, as_file, tmp_path):
    rows, flagged = decided(yes, no)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    source = tmp_path / "rows.csv" if as_file else rows
    schema = propose_schema(source, **ROLES, positive=yes)
    np.testing.assert_equal(read_table(source, schema).numbers("p"), flagged)
    # A later file may hold one label only.
    assert read_table(rows[flagged], schema).numbers("p").all()
    answers = Guard.fit(source, **ROLES, positive=yes).assess(rows)
    assert answers.use[flagged].mean() > 0.8
    assert answers.prediction[flagged].min() > 0.5 > answers.prediction[~flagged].max()


def test_only_the_reference_decides_that_numbers_are_labels():
    rows, _ = decided(0, 1)
    labels = propose_schema(rows, **ROLES, positive=0)
    assert "p holds the predicted outcome, so 0 counts as yes." in labels.in_words
    with pytest.raises(Refused, match=r'"0\.3" is not one of this model'):
        read_table(rows.assign(p=0.3), labels)
    for schema in (
        propose_schema(rows.assign(p=rows.p * 0.9), **ROLES, positive=0),
        propose_schema(rows, **ROLES, positive=0, higher_is_safer=False),
    ):
        np.testing.assert_equal(read_table(rows, schema).numbers("p"), rows.p.to_numpy())


SPANS = {
    "timedelta": lambda days: pd.to_timedelta(days, unit="D"),
    "arrow": lambda days: pd.to_timedelta(days, unit="D").astype("duration[s][pyarrow]"),
    "words": lambda days: days.astype(str) + " days",
    "pandas": lambda days: days.astype(str) + " days 00:00:00",
    "python": lambda days: days.astype(str) + " days, 0:00:00",
    "short": lambda days: days.astype(str) + "d",
    "iso": lambda days: "P" + days.astype(str) + "DT0H0M0S",
    "mixed": lambda days: (days // 7).astype(str) + " weeks " + (days % 7).astype(str) + " days",
}


@pytest.mark.parametrize("written", SPANS.values(), ids=SPANS)
def test_a_length_of_time_is_read_in_the_unit_of_the_horizon(written, tmp_path):
    rows = followed()
    spans = rows.assign(t=written(rows.t).mask(rows.index == 3))
    spans.to_parquet(path := tmp_path / "rows.parquet")
    for source in (spans, path):
        schema = propose_schema(source, **SURVIVAL, horizon=365)
        assert "by 365 days" in schema.in_words
        np.testing.assert_equal(read_table(source, schema).numbers("t"), rows.t.mask(rows.index == 3).to_numpy())
    years = propose_schema(spans, **SURVIVAL, horizon=1, duration_unit="years")
    assert read_table(spans, years).numbers("t")[0] == pytest.approx(rows.t[0] / 365.25)


def test_a_unit_that_is_in_doubt_is_asked_about():
    rows = followed()
    spans = rows.assign(t=SPANS["timedelta"](rows.t))
    assert propose_schema(spans, **SURVIVAL, horizon=365 * 86_400).duration_unit == "seconds"
    assert propose_schema(rows.assign(t=rows.t.astype(str) + " wks"), **SURVIVAL, horizon=52).duration_unit == "weeks"
    for horizon in (2, 48, 5000):
        with pytest.raises(Refused, match="State the unit of the horizon"):
            propose_schema(spans, **SURVIVAL, horizon=horizon)
    with pytest.raises(Refused, match="the horizon of 365 has no unit"):
        read_table(spans, propose_schema(rows, **SURVIVAL, horizon=365))


@pytest.mark.parametrize("cell", ["400", "1,200 days", "3 m", "about 2 years"])
def test_a_follow_up_time_that_is_not_written_as_the_others_is_named(cell):
    rows = followed()
    with pytest.raises(Refused, match=f'row 6, column t: "{cell}" is not a length of time'):
        propose_schema(rows.assign(t=SPANS["words"](rows.t).mask(rows.index == 5, cell)), **SURVIVAL, horizon=365)


def test_a_horizon_far_outside_every_follow_up_time_is_asked_about():
    rows = followed()
    with pytest.raises(Refused, match="none ends by the horizon"):
        propose_schema(rows.assign(t=rows.t * 86_400), **SURVIVAL, horizon=365)
    with pytest.raises(Refused, match="far short of the horizon"):
        propose_schema(rows.assign(t=rows.t / 365), **SURVIVAL, horizon=365)
    assert propose_schema(rows, **SURVIVAL, horizon=9000, duration_unit="days").horizon == 9000


@pytest.mark.parametrize(
    ("rows", "said", "cause"),
    [
        (followed(), {"target": "t", "higher_is_safer": True}, "this one is an amount"),
        (followed(), {"target": "t", "scale": "percentage"}, "this one is an amount"),
        (followed(), {"prediction": "t", "scale": "probability"}, "so it is not a probability"),
        (followed(), {"scale": "decision"}, "so it is not a decision"),
        (followed(), {"threshold": 20}, "above 0 and at most 1"),
        (followed(), {"threshold": np.nan}, "a finite number"),
        (followed(), {"prediction": None, "threshold": 0.2}, "name one as the prediction"),
        (followed(), {"scale": "logit"}, "scale: Input should be"),
        (followed(), {"favourable": "left"}, "favourable: Input should be"),
        (followed(), {"duration_unit": "days"}, "belongs to a survival model"),
        (followed(), {"weight": "t", "protected": "t"}, "A column has one role"),
        (followed().assign(t=-1), {"weight": "t"}, "cannot be a sampling weight"),
        (followed().assign(t=0), {"weight": "t"}, "no row has a sampling weight"),
        (followed().assign(t="heavy"), {"weight": "t"}, "is not a number"),
        (graded(list("abc")).assign(p="low"), {"higher_is_safer": True}, "this one is a class"),
        (graded(list("abc")).assign(p="low"), {"favourable": "below"}, "no favourable side"),
        (decided(1, 0)[0].assign(p=["low", "high"] * 200), {"higher_is_safer": True}, "Named bands"),
        (decided("yes", "no")[0], {"higher_is_safer": True}, "the predicted outcome itself"),
    ],
)
def test_what_cannot_take_effect_is_refused(rows, said, cause):
    with pytest.raises(Refused, match=cause):
        Baseline.fit(rows, **ROLES | said)


def test_a_model_is_never_called_with_a_protected_column_or_a_weight():
    rows = decided(1, 0)[0].assign(sex=[0, 1] * 200, w=2.0)
    schema = propose_schema(rows, **ROLES, protected="sex", weight="w")
    assert Estimator(LogisticRegression().fit(rows[["x"]].to_numpy(), rows.y), schema).inputs == ["x"]
    for name in ("sex", "w"):
        with pytest.raises(Refused, match=f"The model takes {name} as an input"):
            Estimator(LogisticRegression().fit(rows[["x", name]], rows.y), schema)


def test_weights_come_with_late_outcomes_where_the_batch_has_none():
    rows = pd.DataFrame({"case": list("abc"), "p": 0.5, "y": [0, 1, 0], "w": [4.0, 1, 4]})
    schema = propose_schema(rows, **ROLES, id="case", weight="w")
    batch, late = read_table(rows[["case", "p"]], schema), read_table(rows[:2], schema)
    np.testing.assert_equal(batch.with_outcomes(late).numbers("w"), [4, 1, np.nan])


def test_an_amendment_keeps_whatever_it_does_not_name():
    rows = decided(1, 0)[0].assign(sex=[0, 1] * 200, race=list("ab") * 200)
    schema = propose_schema(rows, **ROLES, protected="race", zone="Europe/London")
    amended = amend_schema(rows, schema, protected=["sex"], favourable="below")
    assert amended == propose_schema(
        rows, **ROLES, protected="sex", aside="race", zone="Europe/London", favourable="below"
    )
    assert not amended.reads_like(schema) and amend_schema(rows, schema, favourable="above").reads_like(schema)
