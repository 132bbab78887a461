import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

from tenure.commands.check import check
from tenure.errors import Refused
from tenure.overview import by_check
from tenure.results import Result

ROLES = ("--target", "y", "--prediction", "p", "--ignore", "day")
PROGRAM = "from tenure.commands.check import check; check()"


def cases(seed, start):
    rng = np.random.default_rng(seed)
    risk = rng.uniform(0.05, 0.95, 1000)
    days = np.repeat(pd.date_range(start, periods=20), 50)
    return pd.DataFrame({"day": days, "income": rng.normal(50, 5, 1000), "p": risk, "y": rng.binomial(1, risk)})


@pytest.fixture
def run(tmp_path):
    def invoke(*options, change=lambda rows: rows, both=lambda rows: rows, checks=None):
        both(cases(0, "2026-01-01")).to_csv(tmp_path / "reference.csv", index=False)
        both(change(cases(1, "2026-01-21"))).to_csv(tmp_path / "current.csv", index=False)
        if checks is not None:
            (tmp_path / "checks.toml").write_text(checks)
            options += ("--checks", tmp_path / "checks.toml")
        arguments = [tmp_path / "reference.csv", tmp_path / "current.csv", *options]
        return CliRunner().invoke(check, list(map(str, arguments)), catch_exceptions=False)

    return invoke


def half_missing(rows):
    return rows.assign(income=rows.income.where(rows.index % 2 == 0))


def checks_run(outcome):
    return [result["check"] for result in json.loads(outcome.stdout)["results"]]


def test_healthy_rows_exit_with_0(run):
    outcome = run(*ROLES)
    assert outcome.exit_code == 0
    assert "Verdict: PASS (1,000 rows" in outcome.stdout


def test_a_fault_exits_with_1_and_json_is_all_that_is_printed(run):
    outcome = run(*ROLES, "--json", change=half_missing)
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, report["verdict"], report["signals"][0]["columns"]) == (1, "fail", ["income"])


def test_a_column_name_cannot_steer_the_terminal(run):
    outcome = run(*ROLES, change=half_missing, both=lambda rows: rows.rename(columns={"income": "in\x1b]0;x\x07come"}))
    assert "come is missing" in outcome.stdout
    assert not {"\x1b", "\x07"} & set(outcome.stdout)


def test_checks_left_out_for_want_of_outcomes_are_named(run):
    assert (
        "no outcomes, so these checks were left out" in run(*ROLES, change=lambda rows: rows.drop(columns="y")).stdout
    )


def test_a_checks_file_sets_a_parameter_and_keeps_the_other_defaults(run):
    plain, strict = run(*ROLES, "--json"), run(*ROLES, "--json", checks="[drift]\nmin_rows = 5000")
    assert checks_run(strict) == checks_run(plain)
    assert (plain.exit_code, strict.exit_code) == (0, 1)
    assert {signal["verdict"] for signal in json.loads(strict.stdout)["signals"]} == {"insufficient"}


def test_a_checks_file_can_run_control_charts_alone(run):
    charts = """
        defaults = false
        [[control_chart]]
        [[control_chart]]
        statistic = "mean"
        column = "income"
        verdict = "fail"
    """
    outcome = run(
        *("--time", "day", "--period", "day"),
        change=lambda rows: rows.assign(income=rows.income + 10 * (rows.day >= "2026-02-05")),
        checks=charts,
    )
    assert outcome.exit_code == 1
    assert "2026-02-05 to 2026-02-09: fail" in outcome.stdout
    assert "2 checks, 20 periods" in outcome.stdout


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ("[drift", "not TOML"),
        ("[drfit]", "no check called drfit. The checks are"),
        ("drift = 3", r"write \[drift\]"),
        ("[control_chart]\nsigma = 3", "no parameter sigma"),
        ("[control_chart]\nsigmas = 99", "sigmas: Input should be less than"),
        ('[control_chart]\nstatistic = "mean"\ncolumn = "absent"', "no column called absent"),
        ("defaults = false", "nothing would be checked"),
    ],
)
def test_a_wrong_checks_file_is_refused_with_its_cause(run, checks, cause):
    with pytest.raises(Refused, match=cause):
        run(checks=checks)


def test_a_period_needs_a_time(run):
    outcome = run("--period", "week")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert "--period needs --time" in outcome.stderr


@pytest.mark.parametrize(("name", "cause"), [("absent/report.pdf", "does not exist"), ("current.csv", "to be read")])
def test_a_pdf_that_cannot_or_must_not_be_written_is_refused(run, tmp_path, name, cause):
    with pytest.raises(Refused, match=cause):
        run("--pdf", tmp_path / name)


def test_the_pdf_says_what_was_checked_and_how(run, tmp_path):
    run(*ROLES, "--pdf", tmp_path / "report.pdf", checks="defaults = false\n[quality]")
    text = " ".join(PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split())
    assert [words for words in ("current.csv, 1,000 rows", "Outcome y", "checks.toml") if words not in text] == []


def test_a_checks_file_does_not_hide_what_the_defaults_cannot_judge(run):
    outcome = run(*ROLES, "--json", change=lambda rows: rows.drop(columns="y"), checks="[drift]\nmin_rows = 50")
    assert "left out: Calibration, Performance" in " ".join(json.loads(outcome.stdout)["notes"])


@pytest.mark.slow
def test_the_pdf_is_the_only_file_made(tmp_path):
    files = [tmp_path / "reference.csv", tmp_path / "current.csv"]
    cases(0, "2026-01-01")[["income"]].to_csv(files[0], index=False)
    half_missing(cases(1, "2026-01-21"))[["income", "p"]].to_csv(files[1], index=False)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL"))}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *files, "--json", "--pdf", tmp_path / "report.pdf"],
        env=environment | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert json.loads(done.stdout)["verdict"] == "fail"
    assert "income is missing in 50%" in PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    made = {path.name for path in tmp_path.rglob("*") if path.is_file() and "fontconfig" not in path.parts}
    assert made == {"reference.csv", "current.csv", "report.pdf"}


def test_help_loads_no_heavy_library():
    program = "import sys, tenure.commands.check; print({'numpy', 'pandas', 'django', 'matplotlib'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def test_one_thin_period_does_not_decide_a_check_but_most_of_the_rows_do():
    def verdict(thin_rows):
        (track,) = by_check(
            [
                Result(verdict="pass", summary="", rows_read=100, period="2026-01-01"),
                Result(verdict="insufficient", summary="", rows_read=thin_rows, period="2026-01-02"),
            ]
        )
        return track.verdict

    assert (verdict(3), verdict(300)) == ("pass", "insufficient")


@pytest.mark.parametrize(
    ("received", "late"),
    [("2026-02-10 11:00", []), ("2026-02-10T11:00-05:00", ["2026-02-09"]), ("now", ["2026-02-09"])],
)
def test_the_newest_period_is_late_if_it_arrived_after_the_limit(run, received, late):
    options = ("--time", "day", "--period", "week", "--received", received, "--json")
    outcome = run(*options, checks="defaults = false\n[quality]\nmax_lag_hours = 36")
    assert [signal["period"] for signal in json.loads(outcome.stdout)["signals"] if signal["check"] == "late"] == late


def test_a_spell_of_drift_says_whether_it_hurts(run):
    options = ("--time", "day", "--period", "week", "--ignore", "y")
    outcome = run(*options, change=lambda rows: rows.assign(income=rows.income + 4))
    assert "harm unknown. There are no outcomes to judge the model by" in " ".join(outcome.stdout.split())


def test_inconclusive_exits_with_0_and_is_not_green(run, tmp_path):
    run(
        *ROLES,
        change=lambda rows: rows[::18],
        both=lambda rows: rows.assign(p=rows.p / 3, y=rows.y * (rows.index % 54 < 18)),
    )
    arguments = [str(tmp_path / name) for name in ("reference.csv", "current.csv")]
    outcome = CliRunner().invoke(check, [*arguments, *ROLES], color=True)
    verdict = outcome.stdout.splitlines()[-1]
    assert (outcome.exit_code, "INCONCLUSIVE" in verdict, "\x1b[32m" in verdict) == (0, True, False)


def test_a_quarter_is_a_period(run):
    outcome = run("--target", "y", "--prediction", "p", "--time", "day", "--period", "quarter", "--json")
    assert {result["period"] for result in json.loads(outcome.stdout)["results"]} == {"2026-01-01"}


def test_directions_are_options_and_are_said_back(run):
    def repayment(rows):
        return rows.assign(p=100 - 100 * rows.p, sex=["f", "m"] * 500, sampled=2)

    stated = ("--higher-is-safer", "--scale", "percentage", "--weight", "sampled")
    fairness = ("--protected", "sex", "--favourable", "above", "--threshold", "50")
    outcome = run(*ROLES, *stated, *fairness, "--json", both=repayment)
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, report["signals"]) == (0, [])
    assert report["metrics"]["adverse_impact_ratio"]["value"] > 0.8
    for words in ("read as a percentage", "less likely", "weighted by sampled", "no input: sex", "at or above"):
        assert words in " ".join(report["notes"])
