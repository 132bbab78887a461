import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from monitoring.models import Feed
from registry.dependencies import services as relations
from registry.dependencies.graph import HIDDEN
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import Finding, PredictiveModel
from tenure_core.models import Receipt
from tests.support.governance import in_days, raise_finding
from tests.support.portfolio import loans

MODELS = "/api/v1/models/"


def keyed(key):
    return {"headers": {"Idempotency-Key": key}}


def test_every_refusal_has_the_same_shape(cast, model, api, client):
    owner = api(cast.owner)
    refusals = {
        "invalid": owner.post(MODELS, {}),
        "not_authenticated": client.get(MODELS),
        "forbidden": api(cast.viewer).patch(f"{MODELS}loan-default/", {"name": "New"}),
        "not_found": owner.get("/api/v1/nothing/"),
        "method_not_allowed": owner.put(MODELS),
        "conflict": owner.patch(f"{MODELS}loan-default/", {"name": "New", "revision": 99}),
        "too_large": owner.post(MODELS, {"name": "x" * 3_000_000}),
        "unsupported_media_type": owner.post(MODELS, "<a/>", content_type="text/xml"),
    }
    for code, response in refusals.items():
        body = response.json()
        assert (body["code"], type(body["detail"]), type(body["fields"])) == (code, str, dict)
    nested = owner.post(
        "/api/v1/agreements/", {"model": "loan-default", "criteria": [{"measure": "auc", "least": "x"}]}
    )
    assert nested.json()["fields"] == {"criteria.0.least": ["A valid number is required."]}


@pytest.mark.parametrize(
    "body",
    [
        "[" * 200_000,
        '{"name": "A", "custom": ' + '{"a": ' * 100 + "1" + "}" * 101,
        '{"name": "A", "custom": {"a": 1e999}}',
        '{"name": "A", "custom": {"\\u0000": 1}}',
        '{"name": "A", "team": "\\ud800"}',
        '{"name": "A", "\\ud800": 1}',
        '{"name": "A", "purpos": "B"}',
        "[1]",
        "{",
    ],
    ids=lambda body: body[:30],
)
def test_a_body_that_cannot_be_taken_as_meant_is_refused(cast, api, body):
    for options in ({}, keyed("one")):
        response = api(cast.owner).post(MODELS, body, content_type="application/json", **options)
        assert (response.status_code, response.json()["code"]) == (400, "invalid")
    assert not PredictiveModel.objects.exists()


def test_a_mistyped_filter_is_refused_and_never_gives_the_whole_list(cast, model, api):
    owner = api(cast.owner)
    for query in (
        "models/?teir=high",
        "models/?tier=hihg",
        "checks/?enabled=ture",
        "models/?page_size=501",
        "due/?modl=a",
    ):
        assert owner.get(f"/api/v1/{query}").status_code == 400, query
    assert [owner.get(address).status_code for address in (f"{MODELS}?name=%00", f"{MODELS}a%00/")] == [400, 404]


def test_models_are_filtered_searched_sorted_and_exported_as_on_their_page(cast, model, api):
    inventory.register_model(cast.teammate, {"name": "Churn", "tags": "retail, pilot", "purpose": "=Who will leave"})
    lifecycle.void_model(cast.owner, inventory.register_model(cast.owner, {"name": "Slip"}), "A slip")
    raise_finding(cast, model.leading)

    def keys(**query):
        return [each["key"] for each in api(cast.viewer).get(MODELS, query).json()["results"]]

    assert keys() == keys(health="unmonitored") == ["churn", "loan-default"]
    assert keys(tag="Pilot") == keys(search='"will leave"') == keys(owner="teammate") == ["churn"]
    assert keys(tag="pil") == keys(attention="review_overdue") == keys(created_after=timezone.now().isoformat()) == []
    assert keys(created_after="2001-01-01T00:00:00+23:00") == keys()
    assert (keys(void="only"), keys(order="-open_findings")) == (["slip"], ["loan-default", "churn"])
    exported = api(cast.viewer).get(f"{MODELS}export/", {"tag": "retail"}, HTTP_ACCEPT="text/csv").content
    [row] = csv.DictReader(io.StringIO(exported.decode("utf-8-sig")))
    assert row["key"] == "churn" and not row["purpose"].startswith("=")


def test_findings_are_filtered_by_version_and_status(cast, model, api):
    first, second = model.leading, inventory.add_version(cast.owner, model)
    findings.close_finding(cast.validator, raise_finding(cast, first, title="Mended"), "Done", "A slip")
    raise_finding(cast, first, title="Late", due_on=in_days(-1))
    raise_finding(cast, second, title="New")

    def titles(**query):
        return [each["title"] for each in api(cast.owner).get("/api/v1/findings/", query).json()["results"]]

    assert titles(version="loan-default/1") == ["Late", "Mended"]
    assert titles(version="loan-default") == titles(search="new loan") == ["New"]
    assert (titles(status="overdue"), titles(version="loan-default/3")) == (["Late"], [])


def test_pages_hold_each_row_once_and_say_where_counting_stopped(cast, version, api, monkeypatch):
    for number in range(7):
        raise_finding(cast, version, title=str(number))
    monkeypatch.setattr("tenure_core.api.paging.COUNTED_AHEAD", 4)
    owner, address, pages = api(cast.owner), "/api/v1/findings/?page_size=2&order=due_on", []
    while address:
        pages.append(owner.get(address).json())
        address = pages[-1]["next"]
    assert [each["title"] for page in pages for each in page["results"]] == list("0123456")
    assert [(page["count"], page["count_is_exact"]) for page in pages] == [(4, False), (6, False), (7, True), (7, True)]
    assert owner.get("/api/v1/findings/?page=2").status_code == 404


def test_a_request_repeated_under_its_key_makes_one_record(cast, version, api, clock):
    owner, body = api(cast.owner), {"version": "loan-default", "title": "Gap", "due_on": in_days(9)}
    first, again = (owner.post("/api/v1/findings/", body, **keyed("one")) for _ in range(2))
    assert (again.status_code, again.json(), Finding.objects.count()) == (201, first.json(), 1)
    assert (
        "different request" in owner.post("/api/v1/findings/", body | {"title": "B"}, **keyed("one")).json()["detail"]
    )
    assert api(cast.teammate).post("/api/v1/findings/", body, **keyed("one")).json()["id"] != first.json()["id"]

    Receipt.objects.update(record_id=None)
    waiting = owner.post("/api/v1/findings/", body, **keyed("one"))
    assert (waiting.status_code, waiting.json()["code"], waiting["Retry-After"]) == (409, "in_progress", "1")
    clock(hours=25)
    assert owner.post("/api/v1/findings/", body, **keyed("one")).status_code == 201
    assert Receipt.objects.count() == 1


def test_a_refusal_does_not_use_up_a_key_and_a_repeat_shows_nothing_that_is_now_hidden(cast, model, api):
    owner = api(cast.owner)
    assert owner.post("/api/v1/versions/", {"model": "absent"}, **keyed("one")).status_code == 400
    assert owner.post("/api/v1/versions/", {"model": "loan-default"}, **keyed("one")).json()["number"] == 2
    inventory.change_model(cast.admin, model, {"team": cast.other_team, "owner": cast.outsider})
    assert owner.post("/api/v1/versions/", {"model": "loan-default"}, **keyed("one")).status_code == 404


def test_a_script_corrects_the_proposed_columns_and_may_send_its_reference_again(cast, version, api):
    def send(route, **fields):
        file = SimpleUploadedFile("loans.csv", loans("2024-12").to_csv(index=False).encode())
        return api(cast.owner).post(f"/api/v1/datasets/{route}/", {"file": file, **fields}, format="multipart")

    layout = send("columns", target="defaulted", prediction="risk").json()["layout"]
    next(column for column in layout["columns"] if column["name"] == "region").update(kind="text")
    for broken in ("[]", "{}", '{"cls": 1}', '{"columns": [1]}'):
        assert send("reference", version="loan-default", layout=broken).status_code == 400
    first, again = (send("reference", version="loan-default", layout=json.dumps(layout)).json() for _ in range(2))
    assert (first["id"], Feed.of(version).schema.column("region").kind) == (again["id"], "text")


def test_the_graph_and_the_dashboard_show_no_more_than_their_pages(cast, model, api):
    hidden = inventory.register_model(cast.outsider, {"name": "Secret"})
    relations.add_dependency(cast.admin, model, {"upstream": hidden})
    graph = api(cast.owner).get(f"{MODELS}loan-default/graph/").json()
    assert ([node["name"] for node in graph["nodes"]], graph["edges"]) == (["Loan default", HIDDEN], [[1, 0]])
    inputs = inventory.register_model(cast.owner, {"name": "Income"})
    added = api(cast.owner).post("/api/v1/dependencies/", {"model": "loan-default", "upstream": inputs.key}).json()
    listed = api(cast.owner).get("/api/v1/dependencies/").json()["results"]
    assert (added["upstream"], {each["upstream"] for each in listed}) == ("income", {"income", HIDDEN})
    totals = {each["name"]: each["count"] for each in api(cast.owner).get("/api/v1/dashboard/").json()["totals"]}
    assert totals["Models"] == 2


def test_a_token_for_one_model_cannot_get_the_calendar_of_all(cast, model, api, client):
    address = api(cast.owner).post("/api/v1/calendar/renew/").json()["address"]
    assert b"BEGIN:VCALENDAR" in client.get(address).content
    assert api(cast.owner, model="loan-default").get("/api/v1/calendar/").status_code == 403
