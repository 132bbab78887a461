import json

import pytest
from click.testing import CliRunner

from registry.lifecycle import services as lifecycle
from tenure.commands.main import main
from tenure_core.services import issue_token
from tests.support.cast import PASSWORD
from tests.support.governance import gates_of, go_live, in_days, raise_finding, retire, waive


@pytest.fixture
def gate(cast, version, server):
    def run(*arguments, token=None):
        token = token or issue_token(cast.owner, cast.owner, model="loan-default", sends_only=True)
        environment = {"TENURE_URL": server.url, "TENURE_TOKEN": token}
        return CliRunner().invoke(main, ["gate", *(arguments or ("loan-default", "1"))], env=environment)

    return run


def test_a_version_needs_both_an_approval_and_its_evidence(cast, version, gate):
    assert (gate().exit_code, "is in validation, not approved or live" in gate().stdout) == (1, True)
    lifecycle.move_version(cast.approver, version, "approved", "Fine", PASSWORD)
    ended = gate()
    assert (ended.exit_code, "Signed audit:" in ended.stdout, "not approved" in ended.stdout) == (1, True, False)
    for key, state in gates_of(version).items():
        if state == "blocked":
            waive(cast, version, key)
    assert (gate().exit_code, gate().stdout) == (0, "loan-default/1 may be deployed.\n")


def test_a_live_version_is_stopped_by_a_grave_finding_a_suspension_or_a_lapsed_waiver(cast, version, gate, clock):
    go_live(cast, version)
    assert gate("loan-default", "v1").exit_code == 0
    raise_finding(cast, version, title="Leaks\x1b[2J the outcome", severity="high")
    ended = gate("loan-default", "1", "--json")
    assert (ended.exit_code, [each["key"] for each in json.loads(ended.stdout)["obstacles"]]) == (1, ["findings"])
    assert "Leaks [2J the outcome" in gate().stdout

    waive(cast, version, "findings", days=3)
    assert gate().exit_code == 0
    clock(days=5)
    assert gate().exit_code == 1
    lifecycle.move_version(cast.owner, version, "suspended", "Wrong", fallback="The rate card")
    assert "is suspended" in gate().stdout


def test_a_version_past_its_signed_last_day_may_not_be_deployed(cast, model, version, gate, clock):
    go_live(cast, version)
    retire(cast, model, last_day=in_days(2))
    assert gate().exit_code == 0
    clock(days=4)
    assert (gate().exit_code, "last day of use" in gate().stdout) == (1, True)


def test_whatever_keeps_it_from_knowing_is_no_pass(cast, version, gate, server):
    go_live(cast, version)
    outsider = issue_token(cast.outsider, cast.outsider)
    endings = [
        gate("loan-default", "2"),
        gate("loan-default", "latest"),
        gate("", "1"),
        gate(token="wrong"),
        gate(token=outsider),
    ]
    server.faults = ["200 OK"]
    for ended in [*endings, gate()]:
        assert (ended.exit_code, ended.stdout) == (2, "")
        assert "Error: " in ended.stderr
