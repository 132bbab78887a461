import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from scipy.stats import beta

from tenure import Guard, Refused
from tenure.evaluation.sample import Sample
from tenure.guard.fitting.rate_curve import RateCurve
from tenure.guard.judging import RegionFinder
from tenure.guard.spec import Region
from tenure.guard.trade import recorded_trades
from tenure.stats.mappings import Formula
from tenure.stats.partitions import fit_partition
from tests.tenure.guard.worlds import amounts, events, fit, inputs


@pytest.mark.slow
def test_over_200_simulations_90_per_cent_intervals_hold_88_to_92_per_cent_of_amounts():
    def covered(seed):
        new = amounts(500, seed)
        answers = fit(amounts(400, seed).assign(p=lambda cases: 0.8 * cases.p + 1)).assess(
            new.assign(p=0.8 * new.p + 1)
        )
        return new.y.between(answers.low, answers.high)[answers.use].mean()

    assert 0.88 <= np.mean([covered(seed) for seed in range(200)]) <= 0.92


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "claimed"),
    [
        (-0.5, expit),
        (-4, expit),
        (-0.5, lambda odds: expit(np.sinh(odds / 2) + 1)),
        (-1, lambda odds: np.exp(odds / 2)),
    ],
    ids=["sound", "rare", "bent", "a skewed score"],
)
def test_over_200_simulations_90_per_cent_intervals_from_300_cases_hold_the_true_probability(level, claimed):
    def covered(seed):
        validation, new = events(300, seed, level), events(500, seed, level)
        answers = fit(validation.assign(p=claimed(logit(validation.p)))).assess(new.assign(p=claimed(logit(new.p))))
        return new.p.between(answers.low, answers.high)[answers.use].mean()

    assert 0.88 <= np.mean([covered(seed) for seed in range(200)]) <= 0.95


def test_the_interval_of_a_band_is_jeffreyss_even_where_the_outcome_was_never_seen():
    counts = {1: 0, 2: 12, 3: 70}
    cases = pd.DataFrame([{"p": band, "y": int(n < hits)} for band, hits in counts.items() for n in range(100)])
    curve = RateCurve.fit(Sample(cases.index, cases.y.to_numpy(bool), cases.p.to_numpy(float)))
    hits = np.array(list(counts.values()))
    expected = beta.interval(0.9, hits + 0.5, 100 - hits + 0.5)
    assert np.array(curve.interval(np.array([1.0, 2, 3]), 0.9)) == pytest.approx(np.array(expected), rel=0.02, abs=1e-5)


def test_a_bend_too_slight_to_change_the_map_is_within_the_interval():
    def bent(cases):
        return cases.assign(p=expit(logit(cases.p) + 0.5 * abs(logit(cases.p))))

    new, guards = events(500, seed=1), [fit(bent(events(300, seed))) for seed in range(30)]
    unbent = [
        guard.assess(bent(new)) for guard in guards if isinstance(guard.spec.predictors[0].recalibration, Formula)
    ]
    assert len(unbent) >= 15
    assert np.mean([new.p.between(each.low, each.high)[each.use].mean() for each in unbent]) > 0.85


def test_copies_of_a_subjects_rows_do_not_narrow_the_interval_of_a_probability():
    cases = events(500)
    copied = pd.concat([cases.assign(who=cases.index)] * 4)
    once, often = (guard.assess(cases).eval("high - low").mean() for guard in (fit(cases), fit(copied, subject="who")))
    assert once * 0.9 < often < once * 1.5


@pytest.mark.parametrize(
    "claimed",
    [lambda odds: expit(2 * odds + 1), lambda odds: expit(odds + 0.9 * abs(odds)), lambda odds: 600 - 20 * odds],
    ids=["overconfident", "bent", "a score that falls with risk"],
)
def test_the_recalibrated_prediction_is_near_the_true_probability(claimed):
    validation, new = events(8000), events(seed=1)
    answers = fit(validation.assign(p=claimed(logit(validation.p)))).assess(new.assign(p=claimed(logit(new.p))))
    assert answers.use.mean() > 0.99 and (answers.prediction - new.p).abs().mean() < 0.025


def test_a_prediction_in_other_units_is_invalid():
    assert fit(amounts()).assess_one({"a": 0, "b": 0, "c": 0, "p": 1000})["reason"].startswith("No score: p has")


@pytest.mark.parametrize("world", [amounts, events])
def test_a_region_where_the_model_fails_is_withheld_and_does_not_bend_the_rest(world):
    cases, new = world(6000), world(seed=1)
    cases["y"] = cases.y.mask(cases.c > 1, cases.y.sample(frac=1, random_state=0).to_numpy())
    answers = fit(cases).assess(new)
    failing, sound = answers[new.c > 1.15], answers[new.c < 0.85]
    assert not failing.use.any() and sound.use.mean() > 0.99
    assert failing.reason.str.contains("not reliable where c is above").mean() > 0.99
    assert (answers.prediction - new.p).abs().mean() < 0.05 * new.p.std()


def test_the_hard_cases_of_a_sound_model_are_answered_until_an_operator_says_otherwise():
    guard, new = fit(events(20_000, level=-4)), events(20_000, seed=1, level=-4)
    assert guard.assess(new).use[new.p > 0.3].mean() > 0.99
    trades = recorded_trades(guard.spec).by_most_error
    assert len(trades) > 3
    for promised in trades[len(trades) // 2 :]:
        answers = guard.adjusted(most_error=promised.limit).assess(new)
        assert answers.use.mean() == pytest.approx(promised.answered, abs=0.02)
        assert ((answers.prediction - new.y) ** 2).mean() == pytest.approx(promised.error, abs=0.005)


def test_intervals_and_errors_are_those_of_the_cases_region():
    def uneven(seed):
        cases = amounts(10_000, seed)
        return cases.assign(y=cases.p + (cases.y - cases.p) * np.where(cases.c > 0, 2, 1))

    new = uneven(1)
    answers = fit(uneven(0)).assess(new)
    for inside, spread in ((new.c > 0.2, 2), (new.c < -0.2, 1)):
        assert new.y.between(answers.low, answers.high)[inside].mean() == pytest.approx(0.9, abs=0.025)
        assert answers.error[inside].mean() == pytest.approx(spread * np.sqrt(2 / np.pi), rel=0.06)


def test_with_a_threshold_a_region_has_the_rates_of_both_errors():
    new = events(50_000, seed=1)
    answers = fit(events(50_000), threshold=0.3).assess(new).assign(y=new.y, wrong=(new.p >= 0.3) != new.y)
    for _, region in answers.groupby("region"):
        assert region.error.iloc[0] == pytest.approx(region.wrong.mean(), abs=0.05)
        for outcome, rate in ((1, "false_negative_rate"), (0, "false_positive_rate")):
            if (region.y == outcome).sum() > 500:
                assert region[rate].iloc[0] == pytest.approx(region.wrong[region.y == outcome].mean(), abs=0.1)


def challengers(seed):
    """Each is right on its own side, and the third gives a prediction only where the others do not."""
    cases = amounts(6000, seed)
    noise, absent = np.random.default_rng(seed).normal(0, 3, 6000), np.arange(6000) % 10 == 0
    return cases.assign(
        left=(cases.p + noise * (cases.c > 0)).mask(absent),
        right=(cases.p + noise * (cases.c <= 0)).mask(absent),
        simple=2 * cases.a,
        b=cases.b.mask(absent),
    ).drop(columns="p")


def test_of_several_models_each_case_gets_the_one_with_the_best_record_there():
    guard, new = fit(challengers(0), prediction=["left", "right", "simple"]), challengers(1)
    answers, measured = guard.assess(new), new.b.notna()
    for inside, model in (
        (measured & (new.c < -0.2), "left"),
        (measured & (new.c > 0.2), "right"),
        (~measured, "simple"),
    ):
        assert (answers.model[inside] == model).mean() > 0.97
    assert (answers.prediction - new.y)[measured].abs().mean() < 0.85
    assert new.y.between(answers.low, answers.high)[answers.use].mean() == pytest.approx(0.9, abs=0.02)
    assert guard.trade().answered == pytest.approx(answers.use.mean(), abs=0.02)

    case = {"a": 0, "b": 0, "c": -1, "right": 0, "simple": 0}
    assert [guard.assess_one(case | {"left": left})["model"] for left in (0, None)] == ["left", "simple"]


def test_several_classes_get_the_likeliest_its_true_chance_and_a_set_that_covers():
    def flowers(seed):
        random, cases = inputs(6000, seed)
        truth = softmax(1.5 * cases.to_numpy(), axis=1)
        drawn = (random.random((6000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
        claimed = pd.DataFrame(softmax(4 * cases.to_numpy(), axis=1), columns=["p_iris", "p_lily", "p_rose"])
        return cases.join(claimed).assign(y=np.array(["iris", "lily", "rose"])[drawn])

    guard, new = Guard.fit(flowers(0), target="y", class_probability=["p_iris", "p_lily", "p_rose"]), flowers(1)
    answers = guard.assess(new).assign(y=new.y).query("use")
    assert len(answers) > 5950
    assert answers.probability.mean() == pytest.approx((answers.prediction == answers.y).mean(), abs=0.025)
    assert np.mean([y in held for y, held in zip(answers.y, answers.classes, strict=True)]) == pytest.approx(
        0.9, abs=0.02
    )
    assert list(guard.assess(new[:2].assign(p_iris=[2, None])).cause) == ["invalid", "missing"]


def test_a_rare_class_is_in_its_set_as_often_as_a_common_one():
    def cases(seed):
        random, cases = inputs(8000, seed)
        truth = softmax(cases.to_numpy() / 2 + [0, 0, -3], axis=1)
        drawn = (random.random((8000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
        return pd.DataFrame(truth, columns=["p_x", "p_y", "p_z"]).assign(y=np.array(list("xyz"))[drawn])

    guard, new = Guard.fit(cases(0), target="y", class_probability=["p_x", "p_y", "p_z"]), cases(1)
    sets = guard.assess(new[new.y == "z"]).query("use").classes
    assert np.mean(["z" in held for held in sets]) == pytest.approx(0.9, abs=0.07)


def test_named_bands_become_probabilities():
    cases = events()
    bands = pd.cut(cases.p, [0, 0.2, 0.6, 1], labels=["Low", "Medium", "High"]).astype(str)
    guard, case = fit(cases.assign(p=bands)), {"a": 0, "b": 0, "c": 0}
    assert guard.assess_one(case | {"p": "high"})["prediction"] == pytest.approx(
        cases.y[bands == "High"].mean(), abs=0.03
    )
    assert guard.assess_one(case | {"p": "Severe"})["cause"] == "invalid"


def test_a_survival_model_is_recalibrated_to_the_event_by_its_horizon():
    random, cases = inputs(6000, 0)
    event_at, left_at = random.exponential(np.exp(-cases.a / 2)), random.exponential(2, 6000)
    truth = 1 - np.exp(-np.exp(cases.a / 2))
    cases = cases.assign(p=truth / 2, days=np.minimum(event_at, left_at), y=(event_at <= left_at).astype(int))
    assert (fit(cases, duration="days", horizon=1).assess(cases).prediction - truth).abs().mean() < 0.03


def test_regions_are_found_as_the_partition_finds_them():
    random = np.random.default_rng(0)
    number, level = np.where(random.random(4000) < 0.2, np.nan, random.normal(size=4000)), random.integers(-1, 3, 4000)
    losses = 3 * np.isnan(number) + 2 * (level == 1) + (number > 0) + 2 * (level < 0) + random.normal(0, 0.1, 4000)
    partition = fit_partition({"number": number, "level": level}, losses, 4, 30)
    assert {rule.test for rules in partition.regions for rule in rules} == {"above", "level", "missing"}
    regions = [Region(name="", rules=list(rules), share=0, records=[]) for rules in partition.regions]
    found = RegionFinder(regions, ["number", "level"]).apply(
        np.column_stack([number, np.where(level < 0, np.nan, level)])
    )
    assert (found == partition.apply({"number": number, "level": level}, 4000)).all()


@pytest.mark.parametrize(
    ("cases", "options", "words"),
    [
        (amounts(30), {}, "needs 40 cases"),
        (amounts(100), {"coverage": 0.99}, "needs 200 cases"),
        (amounts(), {"coverage": 90}, "between 0.5 and 0.999"),
        (events(100).assign(y=[1] * 3 + [0] * 97), {}, "5 cases of each outcome"),
        (events(), {"prediction": ()}, "both the model's prediction and the outcome"),
        (events().assign(q="x"), {"prediction": ["p", "q"]}, "q must be a column of numbers"),
        (events(99).assign(y=list("abc") * 33, p=list("abc") * 33), {}, "a probability for each class"),
    ],
)
def test_data_that_cannot_carry_a_guard_is_refused_with_the_cause(cases, options, words):
    with pytest.raises(Refused, match=words):
        fit(cases, **options)


@pytest.mark.parametrize(
    "cases",
    [
        amounts(40),
        amounts()[["p", "y"]],
        amounts().assign(y=lambda cases: cases.p),
        amounts().assign(y=lambda cases: cases.y - cases.p, p=1.5),
        events().assign(p=0.4, a=7, b=np.nan, note=[f"free text number {n} of many" for n in range(4000)]),
        events().assign(p=lambda cases: cases.p.round()),
        events().assign(p=lambda cases: cases.y * 0.998 + 0.001),
    ],
    ids=["few", "no inputs", "perfect", "constant", "odd inputs", "decisions", "separated"],
)
def test_degenerate_data_still_gives_finite_answers(cases):
    answers = Guard.from_json(fit(cases).to_json()).assess(cases).query("use")
    assert len(answers) > 0.9 * len(cases)
    assert ((answers.low <= answers.prediction) & (answers.prediction <= answers.high)).all()
