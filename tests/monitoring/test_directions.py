"""Directions are stated, shown and asked about on the page and by API, and can be stated for a feed that exists."""

import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile

from guards.services import upload_guard
from monitoring.column_changes import column_changes
from monitoring.forms.columns import RegisterWithColumnsForm
from monitoring.models import Check, Dataset, Feed, Run
from monitoring.services import checks, columns, datasets
from monitoring.tables import table_of
from registry.models import PredictiveModel, Version
from tenure.guard import Guard
from tenure.roles import KEYWORDS
from tenure.schema import Schema
from tenure_core.ledger.verify import verify_ledger
from tests.monitoring.test_columns import ANSWERS, offer
from tests.support.governance import fresh, gates_of, go_live
from tests.support.guards import approve
from tests.support.portfolio import (
    ROLES,
    as_shown,
    confirm_columns,
    loans,
    send,
    start_monitoring,
    upload,
    verdicts,
    work_on_data,
)
from tests.tenure.tables.test_directions import SPANS, followed, graded, stored_by_the_first_release

STATED = {"higher_is_safer": True, "scale": "score", "favourable": "above"}


def scorecard(month, rows=2000):
    """Points that rise as the risk falls, and a sample in which each good loan stands for two."""
    cases = loans(month, rows)
    return cases.assign(risk=(700 - 300 * cases.risk).round(), sampled=2 - cases.defaulted)


def test_the_page_and_the_api_store_the_same_directions(cast, browse, api):
    client, rows = browse(cast.owner), scorecard("2024-12")
    address = offer(client, rows)
    guess = client.get(address).text
    assert "read as scores" in guess and "a higher risk makes the outcome less likely" in guess
    assert (
        confirm_columns(client, address, **ANSWERS, **STATED, region="protected", sampled="weight").status_code == 302
    )

    file = SimpleUploadedFile("reference.csv", rows.to_csv(index=False).encode())
    request = {"name": "Other", "file": file, "protected": "region", "weight": "sampled", **ROLES, **STATED}
    assert api(cast.owner).post("/api/v1/datasets/register/", request, format="multipart").status_code == 201
    by_page, by_api = (feed.schema for feed in Feed.objects.order_by("pk"))
    assert by_page == by_api and by_page.model_dump(include=set(STATED)) == STATED

    version = Version.objects.earliest("pk")
    stored = table_of([send(version, scorecard("2025-01"))], by_page)
    assert stored.levels("region").labels == ["north", "south"] and set(stored.numbers("sampled")) == {1, 2}
    shown = client.get(version.url("monitoring:data")).text
    for words in ("weighted by sampled", "no input: region", "at or above the threshold is good", "less likely"):
        assert words in shown
    untouched = confirm_columns(client, version.url("monitoring:change-columns"), reason="None")
    assert "These are the columns that it has now." in untouched.text


def test_the_page_offers_every_keyword(cast):
    form = RegisterWithColumnsForm(upload=upload(loans("2024-12")), user=cast.owner)
    offered = {*form.fields, *(role for role, _ in form.fields["role_0"].choices)}
    # These are a column's type, the grades left unticked, and questions that are put only where a file raises them.
    assert KEYWORDS.keys() - offered == {"categorical", "negative", "day_first", "decimal"}


def test_the_page_shows_percentages_and_decisions_and_refuses_a_direction_for_an_amount(cast, browse):
    client, rows = browse(cast.owner), loans("2024-12")
    assert "read as percentages" in client.get(offer(client, rows.assign(risk=100 * rows.risk))).text
    assert "read as decisions" in client.get(offer(client, rows.assign(risk=1 * (rows.risk > 0.3)))).text
    address = offer(client, rows.assign(defaulted=rows.income))
    assert "this one is an amount" in confirm_columns(client, address, **ANSWERS, higher_is_safer=True).text
    assert not PredictiveModel.objects.exists()


def test_the_page_asks_which_column_is_which_class(cast, browse):
    client = browse(cast.owner)
    assert "high_prob for high" in client.get(offer(client, graded(["low_prob", "medium_prob", "high_prob"]))).text

    address = offer(client, graded(list("abc")))
    page = confirm_columns(client, address, **ANSWERS, **dict.fromkeys("abc", "class_probability"))
    assert "do not say which is the probability of which class" in page.text and "b is the probability of" in page.text
    typed = as_shown(page.context["form"]) | {"class_0": "low", "class_1": "medium", "class_2": "high"}
    page = client.post(address, typed)
    assert "c for high, a for low and b for medium" in page.text and not PredictiveModel.objects.exists()
    assert client.post(address, as_shown(page.context["form"])).status_code == 302
    assert Feed.objects.get().schema.class_columns == ["c", "a", "b"]


def test_the_page_asks_for_the_unit_of_the_horizon(cast, browse):
    client, rows = browse(cast.owner), followed()
    address = offer(client, rows.assign(t=SPANS["words"](rows.t)))
    page = confirm_columns(client, address, **ANSWERS, t="duration", horizon=2)
    assert "State the unit of the horizon" in page.text
    assert [field.name for field in page.context["form"].questions] == ["horizon", "duration_unit"]
    assert (
        confirm_columns(client, address, **ANSWERS, t="duration", horizon=2, duration_unit="years").status_code == 302
    )
    assert "by 2 years" in Feed.objects.get().schema.in_words


def test_directions_are_stated_later_however_many_batches_there_are(cast, version, api, monkeypatch):
    """A probability of repayment was registered as one of default."""
    monkeypatch.setattr(columns, "MOST_FILES", 1)
    months = {month: loans(month, 2000) for month in ("2024-12", "2025-01", "2025-02")}
    reference, *batches = (rows.assign(risk=1 - rows.risk) for rows in months.values())
    [calibration] = start_monitoring(version, "calibration", reference=reference)
    sent = [send(version, rows) for rows in batches]
    work_on_data()
    before = list(Run.objects.all())

    address, request = f"/api/v1/feeds/{Feed.of(version).pk}/columns/", {"reason": "It predicts repayment"}
    assert "has now" in api(cast.owner).post(address, request).text
    assert "whole layout" in api(cast.owner).post(address, request | {"target": "income"}).text
    stated = {"higher_is_safer": True, "protected": ["region"], "favourable": "above"}
    assert api(cast.owner).post(address, request | stated).json()["layout"]["favourable"] == "above"
    work_on_data()
    assert {fresh(run).state for run in before} == {"void"} and verify_ledger() == []
    assert verdicts(calibration) == {"January 2025": "pass", "February 2025": "pass"}
    assert set(Dataset.in_use(version).filter(kind="batch")) == set(sent)
    [change] = column_changes(version)
    assert "Higher is safer: none → Yes" in change.differences and len(change.files) == 1

    go_live(cast, version)
    with pytest.raises(PermissionDenied, match="validator or approver"):
        columns.change_columns(cast.owner, fresh(version), Feed.of(version).schema.changed(favourable="below"), "Flip")


def store_unsettled(version, rows: pd.DataFrame, schema: Schema):
    with datasets.read_dataset(upload(rows), schema, "reference") as dataset:
        datasets.save_reference(version.model.owner, version, dataset, schema, {}, "")
    checks.add_proposed_checks(version.model.owner, version)


def test_columns_that_the_first_release_dealt_in_order_give_no_verdict_until_they_are_paired(cast, version, browse):
    rows, client = graded(list("abc"), rows=4000), browse(cast.owner)
    store_unsettled(version, rows[:2000], stored_by_the_first_release("abc"))
    send(version, rows[2000:])
    work_on_data()
    performance = Check.objects.get(kind="performance")
    [run] = performance.current_runs()
    assert run.verdict == "error" and "Give each column its class" in run.result.summary
    for page in ("monitoring:data", "monitoring:change-columns"):
        assert "do not say which is the probability of which class" in client.get(version.url(page)).text

    paired = {"class_0": "low", "class_1": "medium", "class_2": "high", "reason": "As the vendor says"}
    assert confirm_columns(client, version.url("monitoring:change-columns"), **paired).status_code == 302
    work_on_data()
    assert list(verdicts(performance).values()) == ["pass"]


def test_follow_up_that_the_first_release_stored_as_seconds_gives_no_verdict(version):
    rows = followed(1200)
    rows["t"] *= 86_400
    roles = {"t": ("number", "duration"), "y": ("category", "target"), "p": ("number", "prediction")}
    stored = [{"name": name, "kind": kind, "role": role} for name, (kind, role) in roles.items()]
    schema = Schema.from_stored({"columns": stored, "classes": ["0", "1"], "positive": "1", "horizon": 365})
    store_unsettled(version, rows[:600], schema)
    send(version, rows[600:])
    work_on_data()

    for kind in ("calibration", "performance"):
        [run] = Check.objects.get(kind=kind).current_runs()
        assert run.verdict == "error" and "State the unit of the horizon" in run.summary


def test_a_guard_that_pairs_the_classes_otherwise_does_not_meet_its_gate(cast, version):
    names = ["low_prob", "medium_prob", "high_prob"]
    rows, file = graded(names), upload("", "guard.json")
    start_monitoring(version, roles={"target": "y", "class_probability": names}, reference=rows)
    for classes, state in ((sorted(rows.y.unique()), "blocked"), (["low", "medium", "high"], "passed")):
        Guard.fit(rows, target="y", class_probability=dict(zip(names, classes, strict=True))).save(file.path)
        approve(cast, upload_guard(cast.owner, version, file, "Fitted in a notebook")[0])
        assert gates_of(version)["guard"] == state
