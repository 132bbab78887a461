"""The link's main rules, quickly, against a stand-in. test_real_server.py holds them to MLflow itself."""

import pytest

from registry.findings import services as findings
from registry.mlflow.matching import match_version
from registry.models import Finding, MlflowVersion
from tests.registry.mlflow.stand_in import answering
from tests.support.governance import go_live, retire


@pytest.fixture
def stand_in(listed):
    """One registered model, whose only version is in production."""
    model = {"name": "loan_default", "creation_timestamp": 1, "aliases": [{"alias": "Champion", "version": "1"}]}
    version = {"name": "loan_default", "creation_timestamp": 2, "version": "1", "run_id": "abc"}
    logged = {"params": [{"key": "db_password", "value": "hunter2"}], "metrics": [{"key": "auc", "value": 0.8}]}
    answers = {
        "registered-models/search": {"registered_models": [model]},
        "model-versions/search": {"model_versions": [version]},
        "runs/get": {"run": {"data": logged}},
    }
    with answering(lambda path: (200, answers[path.removeprefix("/api/2.0/mlflow/")])) as (url, _):
        listed(url)
        yield url, answers


def test_a_version_is_added_and_borrows_no_approval_until_a_reviewer_matches_it(cast, version, stand_in, read, browse):
    go_live(cast, version)
    read(), read()
    record, finding = MlflowVersion.objects.get(), Finding.objects.get()
    assert (record.version.number, finding.version, finding.severity) == (2, record.version, "high")
    assert (record.parameters, record.metrics) == ({"db_password": "(withheld)"}, {"auc": 0.8})
    assert "In MLflow" in browse(cast.viewer).get(record.version.get_absolute_url()).text

    match_version(cast.validator, record, version, "The same commit")
    findings.close_finding(cast.validator, finding, "Matched", "It was here already")
    read()
    assert not Finding.objects.filter(closed_at=None).exists()


def test_a_model_that_is_skipped_is_not_taken_for_one_that_has_gone(stand_in, listed, read):
    url, answers = stand_in
    read()
    listed(url, keys={"loan_default": "mistyped"})
    assert read().state == "warn"
    assert list(MlflowVersion.objects.values_list("is_listed", "aliases")) == [(True, ["Champion"])]

    answers["registered-models/search"] = answers["model-versions/search"] = {}
    read()
    assert list(MlflowVersion.objects.values_list("is_listed", "aliases")) == [(False, [])]


def test_a_retired_model_takes_no_new_version(cast, model, stand_in, read):
    _, answers = stand_in
    read()
    retire(cast, model)
    answers["model-versions/search"]["model_versions"] += [
        {"name": "loan_default", "creation_timestamp": 3, "version": "2"}
    ]
    assert read().state == "warn" and model.versions.count() == 2
