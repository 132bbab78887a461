import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tenure import Refused
from tests.tenure.guard.worlds import ORDINARY, amounts, fit, patients


@pytest.fixture(scope="module")
def guard():
    return fit(patients())


def said(guard, **changes):
    answer = guard.assess_one(ORDINARY | changes)
    return answer["cause"], answer["reason"]


@pytest.mark.parametrize(
    ("changes", "cause", "words"),
    [
        ({"lactate": None}, "missing", "No score: lactate has not been measured"),
        ({"lactate": pd.NA, "ward": " "}, "missing", "No score: lactate and ward have not been measured"),
        ({"lactate": "n/a"}, "missing", "lactate has"),
        ({"p": np.nan}, "missing", "gave no prediction"),
        ({"lactate": "high"}, "invalid", "lactate has a value"),
        ({"lactate": "1,234"}, "invalid", "lactate has"),
        ({"lactate": np.inf}, "invalid", "lactate has"),
        ({"lactate": 10**400}, "invalid", "lactate has"),
        ({"lactate": [1.0], "ward": {"a": 1}}, "invalid", "lactate and ward have"),
        ({"ward": "east"}, "invalid", "ward has"),
        ({"smoker": 0.5}, "invalid", "smoker has"),
        ({"p": 30}, "invalid", "p has"),
        ({"smoker": 2}, "outlier", "smoker is far outside"),
        ({"lactate": -0.1}, "outlier", "lactate is far outside"),
        ({"height": 1.72, "lactate": 500}, "outlier", "height and lactate are far outside"),
        ({"height": 185, "weight": 52}, "outlier", "height and weight are very unusual, given the other inputs"),
    ],
)
def test_a_bad_case_is_withheld_with_a_reason_that_names_the_input(guard, changes, cause, words):
    found, reason = said(guard, **changes)
    assert found == cause and words in reason


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"pulse": None},
        {"lactate": "1,1"},
        {"lactate": " 1.1 "},
        {"ward": " north "},
        {"ward": "NA"},
        {"smoker": True},
    ],
)
def test_an_ordinary_case_is_answered_however_it_is_spelled(guard, changes):
    assert said(guard, **changes) == ("", "")


def test_a_withheld_case_keeps_nothing_of_its_prediction(guard):
    answer = guard.assess_one(ORDINARY | {"lactate": None})
    assert {name for name, value in answer.items() if value is not None} == {"use", "reason", "cause"}


def test_every_way_of_giving_cases_has_the_same_answers(guard, tmp_path):
    cases = patients(300, seed=1).astype({"lactate": object})
    cases.loc[:3, "lactate"], cases.loc[5, "ward"] = [None, "high", 400, 1.5], "east"
    expected = guard.assess(cases)
    assert list(expected.cause[:6]) == ["missing", "invalid", "outlier", "", "", "invalid"]
    cases.to_csv(tmp_path / "cases.csv", index=False)
    one_by_one = pd.concat([guard.assess(cases.iloc[[row]]) for row in range(len(cases))])
    renamed = cases.rename(columns={"height": " Height"})[lambda frame: frame.columns[::-1]]
    others = (cases.to_dict("records"), tmp_path / "cases.csv", renamed, cases.set_index("ward"))
    for found in (one_by_one, *map(guard.assess, others)):
        pd.testing.assert_frame_equal(found.reset_index(drop=True), expected)


def test_answers_keep_the_index_and_cover_any_number_of_cases(guard):
    cases = patients(60_000, seed=2).set_axis(np.arange(60_000) * 7)
    answers = guard.assess(cases)
    assert answers.index.equals(cases.index) and answers.use.dtype == bool
    pd.testing.assert_frame_equal(answers[-50:], guard.assess(cases[-50:]))
    assert list(guard.assess(cases[:0])) == list(answers) and guard.assess([]).empty


def test_an_absent_column_is_missing_and_a_repeated_one_is_refused(guard):
    cases = pd.DataFrame([ORDINARY] * 2)
    assert guard.assess(cases.drop(columns="pulse")).use.all()
    assert set(guard.assess(cases.drop(columns="lactate")).reason) == {"No score: lactate has not been measured"}
    assert set(guard.assess(cases[[]]).cause) == {"missing"}
    with pytest.raises(Refused, match="2 columns could be lactate"):
        guard.assess(pd.concat([cases, cases.lactate], axis=1))
    with pytest.raises(Refused, match="not a ndarray"):
        guard.assess(cases.to_numpy())


def test_a_case_may_not_lack_more_inputs_than_any_validated_one():
    cases = amounts()
    cases.loc[:99, "b"], cases.loc[100:199, "c"] = np.nan, np.nan
    answers = fit(cases).assess([{"a": 0, "p": 0, "b": 0}, {"a": 0, "p": 0, "c": 0}, {"a": 0, "p": 0}])
    assert list(answers.reason) == ["", "", "No score: b and c have not been measured"]


def test_a_new_level_is_taken_only_where_new_levels_are_ordinary():
    random = np.random.default_rng(0)
    cases = amounts().assign(postcode=[f"P{n}" for n in random.zipf(1.5, 2000) % 900], grade=["A"] * 1998 + ["Z9"] * 2)
    guard, case = fit(cases), {"a": 0, "b": 0, "c": 0, "p": 0, "postcode": "never seen"}
    assert [guard.assess_one(case | {"grade": grade})["use"] for grade in ("A", "Z9", "B")] == [True, True, False]
    assert "Z9" not in guard.to_json()


def test_one_wild_validation_value_does_not_open_the_fence():
    cases = amounts(300)
    cases.loc[0, "c"] = 9999
    assert fit(cases).assess_one({"a": 0, "b": 0, "c": 12, "p": 0})["cause"] == "outlier"


def test_an_age_cannot_be_negative_although_zero_is_within_its_fence():
    guard = fit(amounts(300).assign(c=np.random.default_rng(0).uniform(18, 90, 300)))
    assert [guard.assess_one({"a": 0, "b": 0, "c": age, "p": 0})["use"] for age in (18, -1)] == [True, False]


def test_stated_limits_replace_the_learned_ones(guard):
    limited = guard.adjusted(required=["pulse"], ranges={"lactate": (None, 900), "height": (171, None)})
    assert said(limited, lactate=800) == ("", "") and said(guard, lactate=800)[0] == "outlier"
    assert said(limited, lactate=901)[0] == said(limited, height=170)[0] == "invalid"
    assert said(limited, pulse=None)[0] == "missing"
    assert said(guard.adjusted(outlier=2), pulse=115)[0] == "outlier" and said(guard, pulse=115) == ("", "")


@pytest.mark.parametrize("rows", [100, 2000])
@pytest.mark.parametrize("tails", ["normal", "skewed", "heavy"])
def test_at_most_3_per_cent_of_ordinary_cases_are_outliers(rows, tails):
    def draw(random, count):
        values = 0.7 * random.normal(size=(count, 6)) + 0.7 * random.normal(size=(count, 1))
        values = {"skewed": np.exp(values), "heavy": random.standard_t(2, values.shape)}.get(tails, values)
        prediction = random.normal(size=count)
        return pd.DataFrame(values).add_prefix("x").assign(p=prediction, y=prediction + random.normal(size=count))

    randoms = map(np.random.default_rng, range(15))
    assert (
        np.mean([(fit(draw(each, rows)).assess(draw(each, 1000)).cause == "outlier").mean() for each in randoms]) < 0.03
    )


def test_harmless_drift_withholds_next_to_nothing():
    later = amounts(5000, seed=1)
    later = later.assign(a=later.a + 0.5, c=later.c - 1, p=later.p + 1)
    assert fit(amounts()).assess(later).use.mean() > 0.995


@pytest.mark.parametrize("seed", range(5))
def test_fitted_on_cleveland_it_withholds_every_swiss_patient_for_chol(shared, seed):
    columns, everyone = ["age", "sex", "cp", "chol"], pd.read_csv(shared / "data/drift/heart_four_sites.csv")
    everyone["y"] = (everyone.num > 0).astype(int)
    cleveland = everyone[everyone.site == "cleveland"].sample(frac=1, random_state=seed).index
    training, validation, held_out = cleveland[:101], cleveland[101:202], cleveland[202:]
    model = LogisticRegression(max_iter=1000).fit(everyone.loc[training, columns], everyone.y[training])
    scored = everyone[[*columns, "y"]].assign(p=model.predict_proba(everyone[columns].fillna(0))[:, 1])

    guard = fit(scored.loc[validation])
    swiss = guard.assess(scored[everyone.site == "switzerland"])
    assert len(swiss) == 123 and not swiss.use.any() and swiss.reason.str.contains("chol").all()
    assert guard.assess(scored.loc[held_out]).use.mean() >= 0.9
