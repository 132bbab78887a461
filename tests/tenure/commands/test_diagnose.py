import json

import pytest
from click.testing import CliRunner
from scipy.special import expit

from tenure.commands.diagnose import diagnose
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.errors import Refused
from tests.support.scorer import scoring_server
from tests.tenure.diagnostics.scored_cases import scored

ROLES = ("--target", "y", "--prediction", "p")


@pytest.fixture
def run(tmp_path):
    def invoke(*options, rows=None):
        (scored() if rows is None else rows).to_csv(tmp_path / "cases.csv", index=False)
        return CliRunner().invoke(diagnose, list(map(str, [tmp_path / "cases.csv", *options])), catch_exceptions=False)

    return invoke


def test_a_sound_model_exits_with_0_and_says_what_was_not_run(run, tmp_path):
    outcome = run(*ROLES, "--threshold", "0.4")
    assert outcome.exit_code == 0
    # The threshold has no limit to be judged by.
    assert "Verdict: INCONCLUSIVE (600 rows" in outcome.stdout
    assert "Not run: New population" in outcome.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["cases.csv"]


def test_parameters_reach_their_diagnostic_and_a_failure_exits_with_1(run):
    lines = ("--set", "baselines.current_practice=x", "--set", "baselines.current_practice=z")
    only = ("--only", "performance", "--only", "baselines")
    outcome = run(*ROLES, *only, *lines, "--set", "performance.least_auc=0.95", "--json")
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, [result["verdict"] for result in report["results"]]) == (1, ["fail", "pass"])
    assert report["metrics"]["rival_2_lead"]["label"] == "Lead over z"


def test_a_graded_outcome_is_judged_as_its_recoded_file_is(run):
    graded, only = scored().assign(y=lambda rows: rows.y * (1 + rows.index % 3)), ("--only", "performance", "--json")
    recoded = json.loads(run(*ROLES, *only, "--positive", 1).stdout)["metrics"]
    yes = ("--positive", 1, "--positive", 2, "--positive", 3)
    assert json.loads(run(*ROLES, *only, *yes, rows=graded).stdout)["metrics"] == recoded
    assert "the 3 other values of y count as no" in run(*ROLES, *only, "--positive", 1, rows=graded).stdout


def test_a_question_is_shown_until_it_is_answered(run):
    leaked = scored().assign(p=lambda rows: 0.9 * rows.y + rows.p / 10)
    assert "plausible=yes|no" in run(*ROLES, "--only", "baselines", rows=leaked).stdout
    answered = run(*ROLES, "--only", "baselines", "--answer", "plausible=no", rows=leaked)
    assert (answered.exit_code, "plausible=yes|no" in answered.stdout) == (1, False)


def test_a_survival_model_gets_a_pdf(run, tmp_path):
    options = ("--duration", "years", "--horizon", "1", "--only", "performance", "--pdf", tmp_path / "report.pdf")
    assert "concordance" in run(*ROLES, *options, rows=scored("survival")).stdout
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_attachments_are_saved_in_the_folder(run, tmp_path):
    run(*ROLES, "--only", "recalibration", "--attachments", tmp_path / "saved")
    assert {path.suffix for path in (tmp_path / "saved").iterdir()} == {".csv"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--only", "nothing"), "no diagnostic called nothing"),
        (("--set", "performance.colour=red"), "no parameter colour"),
        (("--set", "performance.least_auc=2"), "performance.least_auc: "),
        (("--skip", "performance", "--set", "performance.least_auc=0.5"), "left out"),
        (("--subject", "nobody"), "no column named"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(run, options, cause):
    with pytest.raises(Refused, match=cause):
        run(*ROLES, *options)


def test_a_parameter_without_a_value_is_a_usage_error(run):
    outcome = run(*ROLES, "--set", "performance")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert "KEY.PARAMETER=VALUE" in outcome.stderr


def test_the_list_names_every_parameter():
    listed = CliRunner().invoke(diagnose, ["--list"]).stdout
    assert all(f"{key}.{name}:" in listed for key, kind in DIAGNOSTICS.items() for name in kind.model_fields)


def test_a_mistyped_answer_is_pointed_out(run):
    leaked = scored().assign(p=lambda rows: 0.9 * rows.y + rows.p / 10)
    answers = ("--answer", "plausible=nope", "--answer", "plausable=no")
    report = json.loads(run(*ROLES, "--only", "baselines", *answers, "--json", rows=leaked).stdout)
    assert report["notes"] == [
        "The answer to plausible was not used: it must be yes or no.",
        "The answer to plausable was not used, as no diagnostic asked that.",
    ]


def test_the_gravest_result_is_printed_last(run):
    printed = run(*ROLES, "--only", "performance", "--only", "baselines", "--set", "performance.least_auc=0.95").stdout
    assert printed.index("PASS  Against baselines") < printed.index("FAIL  Performance")


def test_the_bank_datas_duration_warns_until_a_recorded_no_fails_it(shared):
    arguments = [str(shared / "data/drift/bank_additional_full.csv"), "--target", "y", "--json"]
    asked, answered = (CliRunner().invoke(diagnose, arguments + more) for more in ([], ["--answer=known:duration=no"]))
    for outcome, status, verdict in ((asked, 0, "warn"), (answered, 1, "fail")):
        (signal,) = json.loads(outcome.stdout)["signals"]
        assert (outcome.exit_code, signal["verdict"], signal["columns"]) == (status, verdict, ["duration"])
    assert "Is duration known at prediction time?" in asked.stdout


@pytest.mark.parametrize(("slope", "verdict"), [(1.5, "pass"), (1.4, "fail")])
def test_a_listed_endpoint_is_compared_with_the_logged_predictions(run, tmp_path, slope, verdict):
    with scoring_server(lambda rows: {"predictions": [expit(slope * x - 0.5) for x, _ in rows]}) as server:
        listing = tmp_path / "endpoints.toml"
        listing.write_text(f'[risk]\nurl = "http://127.0.0.1:{server.server_port}/invocations"\nmodels = ["risk"]\n')
        outcome = run(*ROLES, "--endpoint", "risk", "--endpoints", listing, "--only", "implementation", "--json")
        assert json.loads(outcome.stdout)["verdict"] == verdict
        with pytest.raises(Refused, match="no endpoint called other"):
            run(*ROLES, "--endpoint", "other", "--endpoints", listing)
