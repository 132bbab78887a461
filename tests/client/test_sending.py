import json

import pytest
from click.testing import CliRunner

from tenure.commands.main import main
from tenure.errors import Refused
from tenure_core.services import issue_token
from tests.monitoring.test_placing import LABELS, WITHOUT_TIMES, corrected, month
from tests.support.portfolio import start_monitoring, upload

pytestmark = pytest.mark.usefixtures("run_jobs_while_waiting")


@pytest.fixture(autouse=True)
def monitored(version):
    start_monitoring(version, "calibration", roles=WITHOUT_TIMES, reference=month(12, rows=2000), outcome_days=0)


@pytest.fixture
def command(cast, server):
    def run(rows, name, *options):
        token = issue_token(cast.owner, cast.owner, model="loan-default", sends_only=True)
        arguments = ["send", "loan-default/1", str(upload(rows, name).path), *options]
        return CliRunner().invoke(main, arguments, env={"TENURE_URL": server.url, "TENURE_TOKEN": token})

    return run


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_a_corrected_january_does_not_hide_a_failing_march(owner, labels):
    serving = owner.version("loan-default")
    january = serving.send(month(1), covers=labels[0])
    serving.send(month(2), covers=labels[1])
    serving.send(month(3, worse_by=2), covers=labels[2])
    assert serving.wait().verdict == "fail"
    owner.post(f"datasets/{january['id']}/withdraw", reason="Wrong incomes")
    again = serving.send(corrected(month(1)), covers=labels[0])
    assert again["place"]["replaces"] == january["id"]
    assert owner.version("loan-default").wait().verdict == "fail"


def test_a_script_names_the_batch_that_it_replaces_by_answer_id_or_name(owner):
    serving = owner.version("loan-default")
    january = serving.send(month(1), name="jan", covers="January 2026")
    for seed, named in enumerate([january, january["id"], "jan.parquet"], 1):
        place = serving.send(month(1, seed=seed), name="again", replaces=named)["place"]
        assert (place["when"], place["basis"]) == ("January 2026", "replacement")
    for named, cause in [("again.parquet", "Several batches"), ("other.csv", "no batch named")]:
        with pytest.raises(Refused, match=cause):
            serving.send(month(2), replaces=named)


def test_the_command_sends_a_file_with_its_period_and_exits_by_the_verdict(command):
    ended = command(month(1), "jan.csv", "--covers", "2026-01")
    assert (ended.exit_code, "January 2026. Placed by the period that it covers." in ended.stdout) == (0, True)
    ended = command(month(1, seed=1), "again.csv", "--replaces", "jan.csv", "--no-wait", "--json")
    assert json.loads(ended.stdout)["dataset"]["place"]["first_day"] == "2026-01-01"
    ended = command(month(3, worse_by=2), "mar.csv")
    assert (ended.exit_code, "Placed by its arrival" in ended.stdout) == (1, True)
    ended = command(month(4), "apr.csv", "--covers", "April 2099")
    assert (ended.exit_code, "had not begun" in ended.stderr) == (2, True)


def test_outcomes_that_match_no_case_are_no_success_until_their_batch_comes(cast, version, owner, command, browse):
    serving, told = owner.version("loan-default"), "none of its ids matches a case"
    serving.send(month(1))
    early = serving.send_outcomes(month(2)[["loan_id", "defaulted"]])
    results = serving.wait()
    assert (results.verdict, results.ok, told in repr(results)) == ("insufficient", False, True)
    assert owner.get(f"datasets/{early['id']}")["tally"]["unmatched"] == 400
    assert told in browse(cast.owner).get(version.url("monitoring:tab")).text
    assert told in browse(cast.owner).get(version.url("monitoring:data")).text.lower()
    ended = command(month(3)[["loan_id", "defaulted"]], "march.csv", "--kind", "outcomes")
    assert (ended.exit_code, told in ended.stdout) == (1, True)

    serving.send(month(2).drop(columns="defaulted").head(399))
    serving.send_outcomes(month(2)[["loan_id", "defaulted"]])
    results = serving.wait()
    assert results.ok and "1 matches no case" in repr(results)
