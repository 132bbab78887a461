"""Each wrong verdict of the first release, through the app: register, send, run the worker, read results and gate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest

from guards.services import fit_guard
from monitoring.models import Check
from registry.lifecycle.gates import gate_statuses
from registry.models import Version
from tenure import Client
from tenure_core.services import issue_token
from tenure_site.demo import flights
from tests.support.assessed import assess, only, result
from tests.support.portfolio import work_on_data
from tests.support.served import served

NO_ALARM = {"pass", "inconclusive"}
FAILS = {"fail"}
R = {"target": "y", "prediction": "p"}
LOANS = {"target": "default", "id": "loan_id", "ignore": ["grade", "grade_pd"]}
POINTS = LOANS | {"prediction": "points", "aside": "pd"}
PD = LOANS | {"prediction": "pd", "aside": "points"}
MONTHLY = PD | {"time": "booked"}
HMDA = {"prediction": "p", "protected": "race", "favourable": "below"}
FLCHAIN = {"target": "death", "prediction": "risk", "duration": "years", "horizon": 5}
FOLLOWED = {"target": "died", "prediction": "risk", "duration": "followup", "horizon": 365}


class Seen:
    """What the app says of one version once the worker has run."""

    def __init__(self, version, results):
        self.version, self.results = version, results
        self.checks = {check.kind: check for check in Check.enabled_for(version)}
        [self.gate] = gate_statuses(version, ["monitoring"])

    def history(self, kind):
        return [run.result for run in reversed(self.checks[kind].current_runs())]

    def latest(self, kind):
        return self.history(kind)[-1]

    def says(self, kind, words):
        found = self.latest(kind)
        return any(words in text for text in [found.summary, *found.notes, *(each.message for each in found.signals)])

    def alarms_about(self, column):
        signals = (signal for signal in self.results.signals if signal.verdict in ("warn", "fail"))
        return [signal for signal in signals if column in signal.columns]

    def diagnosis(self, key):
        only(self.version, key)
        return result(assess(self.version), key)


@dataclass(frozen=True)
class Row:
    # From the shared folder of data: the reference and the batch.
    files: Callable
    roles: dict
    # By kind of check, where it may stand.
    health: dict = field(default_factory=dict)
    # By kind of check and key, the latest period's own figure to three decimals.
    metrics: dict = field(default_factory=dict)
    # Whether the gate of working monitoring lets the version through.
    cleared: bool | None = None
    also: Callable[[Seen], None] | None = None


def pair(reference, batch, change=lambda rows: rows, both=lambda rows: rows):
    def read(path):
        return both(pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path))

    # Reversed, so that a file which stands for both is not taken for the reference sent again.
    return lambda data: (read(data / reference), change(read(data / batch))[::-1])


def loans(change=lambda rows: rows, both=lambda rows: rows):
    return pair("credit/loans_reference.csv", "credit/loans_current.csv", change, both)


def awkward(reference, batch, **changes):
    return pair(f"awkward/{reference}", f"awkward/{batch}", **changes)


def hmda(change=lambda rows: rows, both=lambda rows: rows):
    return pair("fairness/hmda_predictions.csv", "fairness/hmda_predictions.csv", change, both)


def flchain(change=lambda rows: rows):
    def halves(data):
        rows = pd.read_csv(data / "survival/flchain_predictions.csv")
        return rows[:2500], change(rows[2500:])

    return halves


def shuffled(column):
    return lambda rows: rows.assign(**{column: np.random.default_rng(0).permutation(rows[column])})


def odds_tripled(rows):
    return rows.assign(p=rows.p.mask(rows.race == "Black", 3 * rows.p / (1 + 2 * rows.p)))


def generated(seed, rows=4000, missing=0.0, base=-1):
    """A sound model, with an input that is sometimes missing and a note on each case."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    p = 1 / (1 + np.exp(-base - 1.5 * x))
    notes = [f"The caller asked about order {number} today" for number in rng.permutation(10 * rows)[:rows]]
    income = np.where(np.arange(rows) < missing * rows, np.nan, rng.normal(size=rows))
    return pd.DataFrame({"income": income, "note": notes, "p": p, "y": (rng.random(rows) < p).astype(int)})


def labelled(yes, no):
    def files(_):
        halves = (generated(seed) for seed in (0, 1))
        return [rows.assign(p=np.where(rows.p > 0.4, yes, no), y=np.where(rows.y, yes, no)) for rows in halves]

    return files


@cache
def spring_flights(_):
    trained = flights.flight_delay()
    kept = ["departure", "temp", "distance", "risk", "late"]
    return trained.reference[kept], trained.later.loc[trained.later.departure < "2013-07-01", kept]


def gini_of_the_reference_is_shown(seen):
    assert 2 * seen.diagnosis("performance").metrics["auc"].value - 1 == pytest.approx(0.416, abs=0.001)
    assert seen.says("performance", "a higher points makes the outcome less likely")


def fails_by_the_third_month(seen):
    history = seen.history("performance")
    assert "fail" in [each.verdict for each in history[:3]] and "pass" not in [each.verdict for each in history]


def fails_on_pooled_months(seen):
    failed = [each for each in seen.history("calibration") if each.verdict == "fail"]
    assert failed and any(each.pooled for each in failed)


def disadvantages(group):
    def check(seen):
        assert [signal.group for signal in seen.latest("fairness").signals if signal.verdict == "warn"] == group
        named = [signal.group for signal in seen.diagnosis("subgroups").signals if signal.key == "adverse_impact_ratio"]
        assert named == group

    return check


def names(column):
    def check(seen):
        assert seen.alarms_about(column)

    return check


def is_judged_as_decisions(seen):
    assert "calibration" not in seen.checks or seen.latest("calibration").verdict != "fail"
    assert seen.says("performance", "read as decisions")
    metrics = seen.latest("performance").metrics
    assert metrics["sensitivity"].value > 0.5 and metrics["specificity"].value > 0.7


def threshold_does_not_pass(seen):
    found = seen.diagnosis("threshold")
    assert found.metrics["sensitivity"].value < 0.2 and found.verdict not in ("pass", "error")


def missing_values_are_a_bin(seen):
    assert seen.latest("drift").metrics["largest_psi"].value == pytest.approx(0.5, abs=0.03)
    assert "No drift" not in seen.latest("drift").summary


def summer_warns(seen):
    weeks = seen.history("drift")
    hottest = max(weeks, key=lambda week: week.metrics["largest_psi"].value)
    assert hottest.metrics["largest_psi"].value > 3 and "No drift" not in hottest.summary
    assert seen.alarms_about("temp")


def pairing_is_shown_and_guarded(seen):
    assert seen.says("performance", "low_prob for low")
    case = {"low_prob": 0.8, "medium_prob": 0.15, "high_prob": 0.05}
    assert fit_guard(seen.version.model.owner, seen.version).guard.assess(case).prediction.tolist() == ["low"]


def calibration_says(words):
    def check(seen):
        assert seen.says("calibration", words)

    return check


ROWS = {
    "a sound scorecard": Row(
        loans(),
        POINTS,
        {"performance": NO_ALARM},
        {"performance": {"gini": 0.490}},
        cleared=True,
        also=gini_of_the_reference_is_shown,
    ),
    "a sound scorecard, as stated": Row(
        loans(), POINTS | {"higher_is_safer": True}, {"performance": NO_ALARM}, {"performance": {"gini": 0.490}}, True
    ),
    "shuffled points": Row(loans(shuffled("points")), POINTS, {"performance": FAILS}, cleared=False),
    "a probability that runs backwards": Row(
        loans(both=lambda rows: rows.assign(pd=1 - rows.pd)), PD, {"calibration": FAILS}, cleared=False
    ),
    "a shuffled probability by month": Row(
        loans(shuffled("pd")), MONTHLY, {"performance": FAILS}, cleared=False, also=fails_by_the_third_month
    ),
    "an understated probability by month": Row(
        loans(lambda rows: rows.assign(pd=rows.pd / 1.6)), MONTHLY, also=fails_on_pooled_months
    ),
    "declining at 0.2": Row(
        hmda(),
        HMDA | {"target": "denied", "threshold": 0.2},
        {"fairness": {"warn"}},
        {"fairness": {"adverse_impact_ratio": 0.732}},
        also=disadvantages(["Black"]),
    ),
    "declining at 0.5": Row(
        hmda(),
        HMDA | {"target": "denied", "threshold": 0.5},
        {"fairness": NO_ALARM},
        {"fairness": {"adverse_impact_ratio": 0.897}},
        also=disadvantages([]),
    ),
    "tripled odds and no outcomes": Row(
        hmda(odds_tripled, both=lambda rows: rows.drop(columns="denied")),
        HMDA | {"threshold": 0.5},
        {"fairness": {"warn", "fail"}},
        also=names("race"),
    ),
    "a sound survival model": Row(flchain(), FLCHAIN, {"performance": NO_ALARM}, cleared=True),
    "a shuffled survival model": Row(flchain(shuffled("risk")), FLCHAIN, {"performance": FAILS}, cleared=False),
    **{
        f"predicted labels, {yes} and {no}": Row(
            labelled(yes, no),
            R | {"positive": yes},
            {"performance": NO_ALARM},
            cleared=True,
            also=is_judged_as_decisions,
        )
        for yes, no in [(1, 0), (1, 2), ("bad", "good"), (False, True)]
    },
    "a threshold that misses most events": Row(
        lambda _: (generated(0), generated(1)), R | {"threshold": 0.8}, also=threshold_does_not_pass
    ),
    "missing values from 5% to 30%": Row(
        lambda _: (generated(0, missing=0.05), generated(1, missing=0.3)), R, also=missing_values_are_a_bin
    ),
    "the demo's temperature": Row(
        spring_flights,
        {"target": "late", "prediction": "risk", "time": "departure", "zone": flights.ZONE, "batch_days": 7},
        also=summer_warns,
    ),
    "text that is stuck": Row(
        lambda _: (generated(0), generated(1).assign(note="The service is not available at the moment")),
        R,
        {"quality": FAILS},
        cleared=False,
        also=names("note"),
    ),
    "classes named first": Row(
        awkward("class_prefix_ref.csv", "class_prefix_cur.csv"),
        {"target": "y", "class_probability": ["low_prob", "medium_prob", "high_prob"]},
        {"performance": NO_ALARM},
        {"performance": {"accuracy": 0.717}},
        also=pairing_is_shown_and_guarded,
    ),
    "signed classes": Row(
        awkward("class_signed_ref.csv", "class_signed_cur.csv"),
        {"target": "y", "class_probability": ["p_-1", "p_0", "p_1"]},
        {"performance": NO_ALARM},
        {"performance": {"accuracy": 0.717}},
    ),
    "one stray prediction": Row(
        awkward("half_one_sentinel.csv", "half_one_sentinel.csv"),
        R,
        {"calibration": FAILS},
        cleared=False,
        also=calibration_says("Left out: 1 row"),
    ),
    "percentages": Row(
        awkward("half_percent.csv", "half_percent.csv"),
        R,
        {"calibration": FAILS},
        cleared=False,
        also=calibration_says("read as percentages"),
    ),
    "follow-up as a timedelta": Row(
        awkward("survival_timedelta.parquet", "survival_timedelta.parquet"),
        FOLLOWED,
        {"performance": NO_ALARM},
        also=calibration_says("occurred in 39.2%"),
    ),
    "sampling weights": Row(
        awkward("weighted.csv", "weighted.csv"),
        R | {"weight": "sample_weight"},
        {"calibration": NO_ALARM},
        {"calibration": {"observed_expected": 0.999}},
    ),
}


@pytest.fixture
def client(cast, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("diagnostics.reports.pdf_of", lambda assessment: "")
    with served() as server, Client(server.url, issue_token(cast.owner, cast.owner)) as client:
        yield client


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_the_app_gives_the_right_result(row, client, shared):
    reference, batch = row.files(shared / "data")
    registered = client.register("Model", reference, **{"outcome_days": 0} | row.roles)
    # A row that is about a diagnostic runs that one alone.
    for started in client.each("assessments"):
        client.post(f"assessments/{started['id']}/cancel")
    registered.send(batch)
    work_on_data()
    seen = Seen(Version.objects.get(), registered.wait(timeout=0))

    assert "error" not in seen.results.checks.values(), seen.results
    for kind, allowed in row.health.items():
        assert seen.checks[kind].health_now in allowed, seen.results
    for kind, figures in row.metrics.items():
        assert {key: seen.latest(kind).metrics[key].value for key in figures} == pytest.approx(figures, abs=0.001)
    if row.cleared is not None:
        assert (not seen.gate.obstacles, seen.results.ok) == (row.cleared, row.cleared), seen.results
        assert (client.get(f"versions/{seen.version.pk}")["health"] == "fail") != row.cleared
    if row.also:
        row.also(seen)
