import pickle

import numpy as np
import pytest

from tenure import Guard
from tests.tenure.guard.worlds import amounts, events, fit, patients


def test_a_range_and_a_required_input_count_in_the_share_answered():
    cases = patients()
    guard = fit(cases).adjusted(ranges={"height": (160, 185)}, required=["pulse"])
    answers = guard.assess(cases)
    assert guard.trade().answered == pytest.approx(answers.use.mean()) and answers.use.mean() < 0.7
    assert guard.trade().error == pytest.approx(((answers.prediction - cases.y) ** 2).mean())
    assert f"answers {answers.use.mean():.1%}" in repr(guard)


def test_the_error_is_that_of_the_answers_for_each_kind_of_model():
    def tried(cases, **options):
        guard = fit(cases, **options).adjusted(ranges={"a": (-1, None)})
        answers = guard.assess(cases)
        assert guard.trade().answered == pytest.approx(answers.use.mean())
        return guard.trade().error, answers[answers.use], cases[answers.use]

    rivals = amounts().assign(q=lambda cases: cases.p + (cases.c > 0) * 3, p=lambda cases: cases.p.where(cases.b < 1))
    error, answers, cases = tried(rivals, prediction=["p", "q"])
    assert error == pytest.approx((answers.prediction - cases.y).abs().mean())
    error, _, cases = tried(events(), threshold=0.3)
    assert error == pytest.approx(((cases.p >= 0.3) != cases.y).mean())
    graded = events().assign(low=lambda cases: 0.6 * (1 - cases.p), mid=lambda cases: 0.4 * (1 - cases.p))
    graded = graded.assign(y=np.where(graded.y, "high", np.where(graded.index % 5 < 3, "low", "mid")))
    error, answers, cases = tried(
        graded.rename(columns={"p": "high"}), prediction=(), class_probability=["low", "mid", "high"]
    )
    assert error == pytest.approx((answers.prediction != cases.y).mean())


def test_a_guard_without_its_cases_gives_no_figure_that_it_cannot_know():
    guard = fit(patients())
    for copy in (Guard.from_json(guard.to_json()), pickle.loads(pickle.dumps(guard))):
        assert copy.trade().answered == pytest.approx(guard.trade().answered, abs=0.01)
        narrow = copy.adjusted(ranges={"height": (160, None)})
        assert narrow.trade().answered is None and "answers" not in repr(narrow)
