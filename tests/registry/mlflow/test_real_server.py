"""The tests share one server, so each keeps to names of its own."""

import re

import pytest

from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import Finding, PredictiveModel
from registry.models.mlflow import MlflowVersion
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Head, Notice
from tests.support.cast import MARKUP, PASSWORD, work
from tests.support.governance import go_live

pytestmark = pytest.mark.slow


def pairs(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def linked(**lookup):
    found = MlflowVersion.objects.filter(**lookup).order_by("pk")
    return [(each.number, f"{each.version.model.key}/{each.version.number}") for each in found]


def test_every_page_is_read_once_with_nothing_but_get(cast, mlflow, listed, read):
    for number in range(12):
        mlflow.model(f"paged-{number:02}", versions=number % 3)
    mlflow.model("paged-prompt", versions=0, tags=[{"key": "mlflow.prompt.is_prompt", "value": "true"}])
    mlflow.model("sandbox")
    listed(mlflow.url, names=["paged-*"], page_size=5)
    logged = len(mlflow.log.read_text())

    link = read().link
    requests = re.findall(r'"(\w+) /api/2.0/mlflow/([\w-]+)/search\?(\S*)', mlflow.log.read_text()[logged:])
    for kind in ("registered-models", "model-versions"):
        assert sum(route == kind and "page_token" in query for _, route, query in requests) >= 2
    # The last request that filled the server may be logged late.
    assert set(re.findall(r'"(\w+) /api', mlflow.log.read_text()[logged:].partition("/search?")[2])) == {"GET"}
    assert (link.problem, link.models_listed, link.versions_listed) == ("", 12, 12)
    counts = {model.key: model.versions.count() for model in PredictiveModel.objects.filter(owner=cast.teammate)}
    assert counts == {f"paged-{number:02}": max(1, number % 3) for number in range(12)}
    assert Notice.objects.get(user=cast.teammate).title == "MLflow has 12 new versions of 8 models"

    before = Head.objects.get().sequence
    read()
    assert Head.objects.get().sequence == before
    mlflow.version("paged-00")
    read()
    assert linked(registered_model__name="paged-00") == [(1, "paged-00/1")]
    assert verify_ledger() == []


def test_a_version_brings_the_parameters_and_metrics_of_its_run_and_its_logged_model(
    cast, mlflow, listed, read, browse
):
    run = mlflow.call("runs/create", experiment_id="0", tags=[{"key": "mlflow.source.git.commit", "value": "abc123"}])
    run_id = run["run"]["info"]["run_id"]
    logged = mlflow.call("logged-models", experiment_id="0", name="m", source_run_id=run_id, params=pairs(depth="3"))
    model_id = logged["model"]["info"]["model_id"]

    def log(key, value, step=0, **more):
        mlflow.call("runs/log-metric", run_id=run_id, key=key, value=value, step=step, timestamp=1, **more)

    mlflow.call("runs/log-batch", run_id=run_id, params=pairs(depth="9", note=MARKUP, db_password="hunter2"))
    log("loss", 1, step=5, model_id=model_id), log("loss", 2, step=1, model_id=model_id), log("lift", "NaN")
    mlflow.model("logged O'Neil", versions=0, description="Who will leave")
    mlflow.version("logged O'Neil", f"models:/{model_id}", model_id=model_id)
    listed(mlflow.url, names=["logged *"])
    read()
    log("auc", 0.8)
    read()

    record = MlflowVersion.objects.get()
    assert record.parameters == {"depth": "3", "note": MARKUP, "db_password": "(withheld)"}
    assert record.metrics == {"loss": 1, "lift": None, "auc": 0.8}
    version = record.version
    assert (version.model.purpose, version.code_revision, version.stage) == ("Who will leave", "abc123", "development")
    assert "depth = 3" in version.settings
    page = browse(cast.viewer).get(version.get_absolute_url()).text
    assert "In MLflow" in page and "&lt;script&gt;x" in page and MARKUP not in page


def test_a_production_alias_on_a_version_that_is_not_approved_opens_one_finding(cast, mlflow, listed, read):
    mlflow.model("aliased", versions=3)
    mlflow.alias("aliased", "Champion", 1)
    mlflow.alias("aliased", "challenger", 2)
    listed(mlflow.url, names=["aliased"])
    read(), read()
    finding = Finding.objects.get()
    version = finding.version
    assert (version.number, finding.severity, finding.notes.count()) == (1, "high", 1)
    assert "alias “Champion”. Version 1 is in development, not approved or live." in finding.description

    lifecycle.move_version(cast.owner, version, "validation", "Ready")
    lifecycle.move_version(cast.approver, version, "approved", "Fine", PASSWORD)
    read()
    findings.close_finding(cast.validator, finding, "It is approved now", "Promoted early")
    read()
    assert not Finding.objects.filter(closed_at=None).exists()

    go_live(cast, version)
    lifecycle.move_version(cast.owner, version, "suspended", "Wrong", fallback="The rate card")
    mlflow.call("model-versions/transition-stage", name="aliased", version="3", stage="Production")
    read()
    still_open = {each.version.number: each.description for each in Finding.objects.filter(closed_at=None)}
    assert still_open.keys() == {1, 3} and "is suspended" in still_open[1] and "stage “Production”" in still_open[3]


def test_a_version_never_borrows_an_approval_until_a_reviewer_matches_it(
    cast, model, version, mlflow, listed, read, api
):
    go_live(cast, version)
    waiting = inventory.add_version(cast.owner, model)
    mlflow.model("loan_default", versions=0)
    mlflow.version("loan_default", tags=pairs(tenure_version="loan-default/1"))
    mlflow.version("loan_default", tags=pairs(tenure_version="loan-default/2"))
    mlflow.alias("loan_default", "production", 1)
    listed(mlflow.url, names=["loan_default"])
    read()
    assert linked() == [(1, "loan-default/3"), (2, "loan-default/2")]
    assert (Finding.objects.get().version.number, waiting.number) == (3, 2)

    address = f"/api/v1/mlflow-versions/{MlflowVersion.objects.get(number=1).pk}/match/"
    body = {"version": "loan-default/1", "reason": "The same commit"}
    assert [api(each).post(address, body).status_code for each in (cast.owner, cast.validator)] == [403, 200]
    findings.close_finding(cast.validator, Finding.objects.get(), "Matched", "It was here already")
    read()
    assert not Finding.objects.filter(closed_at=None).exists()

    # The same name and number, but another model.
    mlflow.call("registered-models/delete", "DELETE", name="loan_default")
    mlflow.model("loan_default")
    mlflow.alias("loan_default", "production", 1)
    read()
    assert linked(is_listed=True) == [(1, "loan-default/4")]
    assert Finding.objects.get(closed_at=None).version.number == 4


def test_a_renamed_model_is_the_same_model(mlflow, listed, read):
    mlflow.model("renamed-before")
    listed(mlflow.url, names=["renamed-*"])
    read()
    mlflow.call("registered-models/rename", name="renamed-before", new_name="renamed-after")
    read()
    assert linked(registered_model__name="renamed-after", is_listed=True) == [(1, "renamed-before/1")]
    assert PredictiveModel.objects.count() == 1


def test_another_teams_model_is_left_alone_until_an_administrator_lists_its_key(cast, mlflow, listed, read, browse):
    theirs = inventory.register_model(cast.outsider, {"name": "Their churn"})
    mlflow.model("their-churn")
    listed(mlflow.url, names=["their-*"])
    assert (read().state, theirs.versions.count(), PredictiveModel.objects.count()) == ("warn", 1, 1)
    assert "a model of another team: their-churn" in browse(cast.admin).get("/mlflow/").text
    listed(mlflow.url, names=["their-*"], keys={"their-churn": "their-churn"})
    assert (read().state, linked()) == ("pass", [(1, "their-churn/2")])


@pytest.mark.parametrize(("minutes", "models"), [(29, 0), (31, 1)])
def test_it_is_read_on_schedule(mlflow, listed, clock, minutes, models):
    listed(mlflow.url, names=[f"scheduled-{minutes}"], every_minutes=30)
    work()
    mlflow.model(f"scheduled-{minutes}")
    clock(minutes=minutes)
    work()
    assert PredictiveModel.objects.count() == models
