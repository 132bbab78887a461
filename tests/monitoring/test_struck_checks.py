"""A strike leaves checks, their triggers and their runs as they were."""

import json

from monitoring.models import Check, Run
from monitoring.services.checks import add_check
from retraining.readings import typed_measures
from tenure_core import files
from tests.support import governance
from tests.support.cast import work
from tests.support.governance import fresh
from tests.support.portfolio import loans, send, start_monitoring


def test_an_agreement_still_finds_its_check_and_its_measure(cast, model, version):
    start_monitoring(version)
    check = add_check(cast.owner, version, "typed_metric", {"metric": "Price error", "most": 1})
    limits = [{"measure": check.name, "most": 1}]
    agreement = governance.agree(cast, model, trigger_checks=[check.name], trigger_limits=limits)
    governance.raise_finding(cast, version, title="Mrs Price fell")
    governance.strike(cast, model, "Price")
    agreement = fresh(agreement)
    assert agreement.trigger_checks == [agreement.triggers[0].measure] == list(typed_measures(version)) == [check.key]


def test_no_period_is_judged_again_because_an_earlier_result_lost_words(cast, model, version):
    start_monitoring(version, "drift")
    for month in ("2025-01", "2025-02", "2025-03"):
        send(version, loans(month))
    work()
    runs = dict(Run.objects.values_list("pk", "result_file"))
    first = json.loads(files.path(runs[min(runs)]).read_text())
    words = " ".join(first["summary"].split()[:2])
    governance.strike(cast, model, words)
    Check.objects.update(due_at=model.created_at)
    work()
    after = dict(Run.objects.values_list("pk", "result_file"))
    assert after.keys() == runs.keys() and after != runs
