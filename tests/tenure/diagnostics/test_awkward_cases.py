import numpy as np
import pandas as pd
import pytest

from tests.tenure.diagnostics.trusted_models import KINDS, simulate, study_of


def predictions(frame):
    return [name for name in frame if name == "p" or name.startswith("p_")]


AWKWARD = {
    "three rows": lambda frame: frame[:3],
    "one outcome": lambda frame: frame.assign(y=frame.y.where(frame.y == frame.y[0], frame.y[0])),
    "one prediction": lambda frame: frame.assign(
        **{n: frame[n].iloc[[0] * len(frame)].array for n in predictions(frame)}
    ),
    "no outcomes": lambda frame: frame.assign(y=frame.y.where(frame.index < 0)),
    "empty and infinite inputs": lambda frame: frame.assign(x1=np.nan, x2=np.inf, x3=1.0, x4=frame.x4 * 1e200),
    "no sites": lambda frame: frame.assign(site=frame.site.where(frame.index < 0)),
    "a site each": lambda frame: frame.assign(site=frame.index.astype(str)),
    "two subjects": lambda frame: frame.assign(person=(frame.index % 2).astype(str)),
    "one large subject": lambda frame: frame.assign(person=np.maximum(frame.index, len(frame) - 25).astype(str)),
    "one time": lambda frame: frame.assign(at=pd.Timestamp("2024-01-01")),
    "short follow-up": lambda frame: frame.assign(followed=frame.followed / 100) if "followed" in frame else frame,
    "certain predictions": lambda frame: frame.assign(p=frame.p.round()) if "p" in frame else frame,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_cases_get_a_verdict_and_never_a_crash(name):
    for model in ("binary", "multiclass", "regression", "survival"):
        frame, other = (AWKWARD[name](simulate(model, 300, seed)) for seed in (1, 2))
        known = {"split": "test", "validation": other} if model in ("binary", "survival") else {}
        study = study_of(frame, threshold=0.3, **known)
        for kind in KINDS:
            if not kind().not_run_because(study):
                result = kind().evaluate(study)
                assert (model, kind.key, result.warnings) == (model, kind.key, [])
                assert result.verdict != "error", (model, result.summary)


def test_the_same_seed_gives_the_same_results():
    frame = simulate("binary", 500, 1, repeats=2)
    first, second = (study_of(frame, split="test", validation=simulate("binary", 500, 2), seed=7) for _ in range(2))
    assert [kind().evaluate(first) for kind in KINDS] == [kind().evaluate(second) for kind in KINDS]
