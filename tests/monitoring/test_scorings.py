"""An id that is scored many times: each outcome reaches the scoring that it belongs to."""

from datetime import UTC, datetime
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from diagnostics.cases import production_cases
from monitoring.cohorts import holding
from monitoring.cohorts.intake import take_in_new_files
from monitoring.cohorts.opening import Opener
from monitoring.models import Cohort, Feed
from monitoring.services.datasets import add_data, withdraw_dataset
from monitoring.unchecked import not_checked
from registry.inventory.services import register_model
from tests.support.conclusions import unlabelled
from tests.support.governance import fresh
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload, verdicts, work_on_data

UNTIMED = ROLES | {"time": None, "ignore": ["applied"]}
DATED = ["loan_id", "applied", "defaulted"]
BARE = ["loan_id", "defaulted"]
MONTHS = ("2025-01", "2025-02", "2025-03")


def accounts(month, rows=60):
    return loans(month, rows).assign(loan_id=np.random.default_rng(int(month[-2:])).permutation(rows))


def send_for(version, rows, kind, period=""):
    dataset, _ = add_data(version.model.owner, version, kind, upload(rows), covers=period)
    take_in_new_files(Feed.of(version))
    return dataset


def outcomes_in(table):
    """By income, which tells the scorings apart. -1 is unknown."""
    levels = table.levels("defaulted")
    return sorted(zip(table.numbers("income"), levels.spread(np.array(levels.labels, int), -1), strict=True))


def held_outcomes(version):
    return outcomes_in(Opener(Feed.of(version)).cases(list(Cohort.objects.filter(version=version))))


def truth(*months):
    rows = pd.concat(months)
    return sorted(zip(rows.income, rows.defaulted, strict=True))


@pytest.mark.parametrize("told_by", ["time", "day", "period", "period of untimed batches"])
def test_each_scoring_has_its_own_outcome_in_any_order(cast, told_by):
    months = {month: accounts(month) for month in MONTHS[:2]}
    files = []
    for month, rows in months.items():
        files.append((unlabelled(rows), "batch", month if "untimed" in told_by else ""))
        if "period" in told_by:
            files.append((rows[BARE], "outcomes", month))
        else:
            times = rows.applied.dt.floor("D" if told_by == "day" else "s")
            files.append((rows[DATED].assign(applied=times), "outcomes"))
    for number, order in enumerate(list(permutations(files))[1::3]):
        version = register_model(cast.owner, {"name": f"Order {number}"}).leading
        start_monitoring(version, roles=UNTIMED if "untimed" in told_by else ROLES, reference=loans("2024-12", 200))
        for file in order:
            send_for(version, *file)
        assert held_outcomes(version) == truth(*months.values())


@pytest.mark.parametrize("most_kept", [holding.MOST_KEPT_PRINTS, 0])
def test_an_extract_of_all_scorings_is_shared_out_and_judges_only_what_is_new(version, most_kept, monkeypatch):
    monkeypatch.setattr(holding, "MOST_KEPT_PRINTS", most_kept)
    [check] = start_monitoring(version, "calibration")
    months = [accounts(month, 400) for month in MONTHS]
    for rows in months:
        send(version, unlabelled(rows))
    for known in (2, 3):
        extract = send(version, pd.concat(months[:known])[DATED].sample(frac=1, random_state=0), "outcomes")
        work_on_data()
    assert held_outcomes(version) == truth(*months)
    assert fresh(extract).tally.in_words == "400 new and 800 repeated"
    assert [run.verdict for run in check.runs.filter(period_label="January 2025")] == ["pass"]


def test_scorings_of_one_day_are_told_apart_by_their_times(version):
    start_monitoring(version)
    rows = loans("2025-01", 48).assign(
        loan_id=[0, 1] * 24, applied=pd.date_range("2025-01-06", periods=48, freq="30min")
    )
    send_for(version, unlabelled(rows), "batch")
    send_for(version, rows[DATED][::-1], "outcomes")
    assert held_outcomes(version) == truth(rows)


def test_an_outcome_that_is_dated_when_it_occurred_still_finds_its_one_case(version):
    start_monitoring(version)
    rows = loans("2025-01", 60)
    occurred = rows[DATED].query("defaulted == 1").assign(applied=lambda each: each.applied + pd.Timedelta(days=20))
    send_for(version, unlabelled(rows), "batch")
    log = send_for(version, pd.concat([rows[DATED].assign(defaulted=0), occurred]), "outcomes")
    assert held_outcomes(version) == truth(rows) and fresh(log).tally.in_words == "60 new"


def test_the_outcomes_of_a_withdrawn_batch_wait_for_its_correction(cast, version):
    start_monitoring(version)
    january, february = map(accounts, MONTHS[:2])
    _, wrong = (send_for(version, unlabelled(rows), "batch") for rows in (january, february.assign(risk=0.5)))
    for rows in (january, february):
        send_for(version, rows[DATED], "outcomes")
    withdraw_dataset(cast.owner, wrong, "The wrong scores.")
    take_in_new_files(Feed.of(version))
    assert held_outcomes(version) == truth(january)
    send_for(version, unlabelled(february), "batch")
    assert held_outcomes(version) == truth(january, february)


@pytest.mark.parametrize("roles", [ROLES, UNTIMED], ids=["timed", "untimed"])
def test_no_reader_gives_an_outcome_to_a_scoring_from_after_its_file(version, clock, roles):
    clock(to=datetime(2030, 2, 1, 2, tzinfo=UTC))
    start_monitoring(version, roles=roles)
    january, march = map(accounts, ("2030-01", "2030-03"))
    send_for(version, unlabelled(january), "batch", "January 2030")
    send_for(version, january[BARE], "outcomes")
    clock(to=datetime(2030, 4, 1, 2, tzinfo=UTC))
    send_for(version, unlabelled(march), "batch", "March 2030")
    assert outcomes_in(production_cases(Feed.of(version), 365).table) == truth(january, march.assign(defaulted=-1))


def test_outcomes_that_could_be_any_scorings_are_said_to_be_in_doubt_once_they_differ(version):
    start_monitoring(version, "calibration")
    january, february = map(accounts, MONTHS[:2])
    for rows in (january, february):
        send_for(version, unlabelled(rows), "batch")
    first = send_for(version, january[BARE], "outcomes")
    assert fresh(first).tally.shared == 60 and "shared_outcomes" not in [gap.key for gap in not_checked(version)]
    send_for(version, february[BARE], "outcomes")
    assert "shared_outcomes" in [gap.key for gap in not_checked(version)]


def test_outcomes_in_doubt_earn_no_pass_until_their_file_is_withdrawn(cast, version):
    [check] = start_monitoring(version, "calibration")
    january = accounts(MONTHS[0], 3000)
    for month in MONTHS[:2]:
        again = january.assign(applied=accounts(month, 3000)["applied"])
        send_for(version, unlabelled(again), "batch")
    send_for(version, january[BARE], "outcomes")
    corrected = send_for(version, january[BARE][:5].assign(defaulted=lambda rows: 1 - rows["defaulted"]), "outcomes")
    work_on_data()
    assert set(verdicts(check).values()) == {"inconclusive"}
    withdraw_dataset(cast.owner, corrected, "It says nothing of which scoring")
    work_on_data()
    assert set(verdicts(check).values()) == {"pass"}


def test_an_extract_with_weights_judges_a_period_again_only_if_they_change(version):
    def weighted(rows, weight=2.0):
        return rows.assign(share=weight)

    start_monitoring(version, roles=ROLES | {"weight": "share"}, reference=weighted(loans("2024-12", 2000)))
    january, february = loans("2025-01", 60), loans("2025-02", 60)
    send_for(version, unlabelled(pd.concat([january, february])), "batch")
    send_for(version, weighted(january[BARE]), "outcomes")
    for weight, layers in ((2.0, 2), (3.0, 3)):
        send_for(version, weighted(pd.concat([january, february])[BARE], weight), "outcomes")
        assert {len(each.layers) for each in Cohort.objects.filter(day__month=1)} == {layers}


def test_sending_overridden_outcomes_again_says_which_file_prevails(cast, version, browse):
    [check] = start_monitoring(version, "calibration")
    rows = loans("2025-01")
    send(version, unlabelled(rows))
    send(version, rows[BARE], "outcomes")
    send(version, rows[BARE].assign(defaulted=1), "outcomes", "slip.csv")
    work_on_data()
    with upload(rows[BARE]).path.open("rb") as file:
        page = browse(cast.owner).post(
            version.url("monitoring:upload"), {"kind": "outcomes", "file": file}, follow=True
        )
    assert "slip.csv came later and prevails" in page.text and verdicts(check) == {"January 2025": "fail"}
