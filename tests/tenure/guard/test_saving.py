import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from tenure import Guard, Refused
from tenure.guard import describing
from tenure.guard.trade import recorded_trades
from tests.tenure.guard.worlds import ORDINARY, amounts, fit, patients


@pytest.fixture(scope="module")
def guard():
    return fit(patients(), threshold=0.3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_guard_is_json_and_answers_as_before(guard, tmp_path, encoding):
    path, cases = tmp_path / "guard.json", patients(seed=1)
    guard.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), encoding)
    pd.testing.assert_frame_equal(Guard.load(path).assess(cases), guard.assess(cases), check_exact=True)
    assert Guard.load(path).to_json() == fit(patients(), threshold=0.3).to_json()


def test_the_file_does_not_grow_with_the_cases():
    assert len(fit(amounts(50_000)).to_json()) < 30_000


@pytest.mark.parametrize(
    "content", [b"", b"\x80\x04\x95 a pickle", b"[]", b'{"format": "tenure-guard/2"}', b"[" * 10_000]
)
def test_what_is_no_guard_is_refused(content):
    with pytest.raises(Refused, match="is not a guard"):
        Guard.from_json(content)


def places_in(part):
    for key, value in part.items() if isinstance(part, dict) else enumerate(part[:2]):
        yield part, key
        if isinstance(value, dict | list):
            yield from places_in(value)


@pytest.mark.parametrize("cases", [patients(), amounts()], ids=["events", "amounts"])
def test_a_damaged_file_is_refused_or_still_gives_strict_json(cases):
    saved, tried = json.loads(fit(cases).to_json()), cases[:5].to_dict("records")
    for part, key in list(places_in(saved)):
        sound = part[key]
        for part[key] in (None, [], -1, 0, 10**6, 1e308, np.nan, "x"):
            with suppress(Refused):
                guard = Guard.from_json(json.dumps(saved))
                json.dumps(guard.answers(tried).records(), allow_nan=False)
                for describe in (describing.regions_table, describing.inputs_table, describing.facts):
                    describe(guard.spec)
                describing.trade_chart(guard.spec, recorded_trades(guard.spec))
        part[key] = sound


def test_the_owner_edits_the_words(guard):
    reworded = guard.reworded(missing="Ask the lab: {input} is due", names={"lactate": "lactic acid"})
    assert reworded.assess_one(ORDINARY | {"lactate": None})["reason"] == "Ask the lab: lactic acid is due"
    both = ORDINARY | {"lactate": None, "ward": None}
    assert reworded.assess_one(both)["reason"] == "Ask the lab: lactic acid and ward are due"
    assert guard.assess_one(both)["reason"].startswith("No score")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda guard: guard.reworded(missing="{value} is absent"), "Only {input} can be filled in"),
        (lambda guard: guard.reworded(suspended=" "), "suspended: "),
        (lambda guard: guard.reworded(names={"lactose": "milk"}), "lactose is not one"),
        (lambda guard: guard.adjusted(outliers=3), "outliers: "),
        (lambda guard: guard.adjusted(outlier=3.3), "multiple of 0.5"),
        (lambda guard: guard.adjusted(ranges={"ward": (0, 1)}), "ward is not one of the guard's numbers"),
        (lambda guard: guard.adjusted(ranges={"height": (2, 1)}), "above its most"),
    ],
)
def test_a_slip_in_limits_or_words_is_refused(guard, change, words):
    with pytest.raises(Refused, match=words):
        change(guard)


def test_a_suspended_guard_withholds_every_case_even_after_saving(guard):
    copy = guard.adjusted()
    copy.suspend("The paper chart")
    answer = Guard.from_json(copy.to_json()).assess_one(ORDINARY)
    assert (answer["use"], answer["prediction"], answer["cause"]) == (False, None, "suspended")
    assert answer["reason"] == "No score: the model is suspended. Use this in its place: The paper chart"
    copy.resume()
    assert copy.assess_one(ORDINARY)["use"]


def test_serving_loads_neither_the_server_nor_the_code_that_fits(guard, tmp_path):
    guard.save(tmp_path / "guard.json")
    code = (
        f"import sys, tenure; assert tenure.Guard.load(sys.argv[1]).assess_one({ORDINARY})['use']; print(*sys.modules)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "guard.json"], capture_output=True, text=True, check=True
    )
    heavy = {"django", "matplotlib", "weasyprint", "sklearn", "pandas", "pyarrow", "requests", "tenure.diagnostics"}
    assert heavy.isdisjoint(ran.stdout.split())
