"""An agreement sets limits only on what is measured."""

import pytest
from django.core.exceptions import ValidationError

import tenure
from retraining.adherence import clauses_of
from retraining.metrics import measures_for
from tenure.baseline import Baseline
from tenure.checks.catalogue import proposed_checks
from tenure.checks.fairness import Fairness
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.measured import MEASURING
from tenure.evaluation.metrics import metrics_for
from tests.support.governance import agree, draft_agreement, fresh, go_live, sign_agreement
from tests.support.portfolio import start_monitoring
from tests.support.tasks import KINDS, predictions_of

ON_CONCORDANCE = [{"measure": "concordance", "least": 0.7}]


def with_a_value(results, task):
    found = {key for result in results for key, metric in result.metrics.items() if metric.value is not None}
    return found & metrics_for(task).keys()


@pytest.mark.parametrize(("kind", "has_threshold"), [*((kind, True) for kind in KINDS), ("binary", False)])
def test_what_is_offered_is_what_the_checks_and_the_diagnostics_give(model, version, kind, has_threshold):
    rows, roles, threshold = predictions_of(kind)
    threshold = threshold if has_threshold else None
    start_monitoring(version, roles=roles, reference=rows, threshold=threshold)
    baseline = Baseline.fit(rows, threshold=threshold, **roles)
    task = baseline.schema.task
    favoured = {"favourable_classes": ["a"] if task == "multiclass" else []}

    checks = [*proposed_checks(baseline.schema), Fairness(**favoured)]
    checked = baseline.check(predictions_of(kind, seed=1)[0], checks=checks)
    assert measures_for(model, "trigger_limits").keys() == with_a_value(checked.results, task)

    diagnostics = [DIAGNOSTICS[key](**(favoured if key == "subgroups" else {})) for key in MEASURING]
    diagnosed = tenure.diagnose(rows, threshold=threshold, diagnostics=diagnostics, **roles)
    assert measures_for(model, "criteria").keys() == with_a_value(diagnosed.results, task)


@pytest.mark.parametrize("measure", ["accuracy", "average_precision", "sensitivity", "AUC"])
def test_the_form_and_the_api_take_no_trigger_that_nothing_measures(cast, api, client, model, version, measure):
    start_monitoring(version)
    body = {"model": model.key, "trigger_limits": [{"measure": measure, "least": 0.7}]}
    refusal = api(cast.owner).post("/api/v1/agreements/", body, format="json").json()
    assert "No check measures" in refusal["fields"]["trigger_limits"][0]
    assert not model.agreements.exists()

    client.force_login(cast.owner)
    form = client.get(version.url("retraining:agreement")).context["form"]
    assert measure not in form.fields["trigger_limits"].widget.measures


def test_a_draft_from_before_the_data_cannot_be_signed_with_such_a_trigger(cast, model, version):
    draft = draft_agreement(cast, model, trigger_limits=ON_CONCORDANCE)
    start_monitoring(version)
    with pytest.raises(ValidationError, match="No check measures Harrell"):
        sign_agreement(cast, draft)


def test_one_that_is_signed_opens_and_says_that_nothing_watches_it(cast, client, model, version):
    agree(cast, model, trigger_limits=ON_CONCORDANCE)
    start_monitoring(version)
    go_live(cast, version)
    assert False in [clause.kept for clause in clauses_of(fresh(model))]
    client.force_login(cast.owner)
    assert "Nothing watches this" in client.get(version.url("retraining:tab")).text
