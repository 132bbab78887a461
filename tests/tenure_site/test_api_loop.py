from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.utils import timezone

from tenure_core.ledger.verify import verify_ledger
from tests.support.audits import dossier_text
from tests.support.cast import PASSWORD, work
from tests.support.pdfs import text_of
from tests.support.portfolio import ROLES, loans


def file_of(rows, name="loans.csv"):
    return SimpleUploadedFile(name, rows.to_csv(index=False).encode())


class Script:
    def __init__(self, client):
        self.client = client

    def get(self, route, **query):
        return self.checked(self.client.get(f"/api/v1/{route}/", query))

    def post(self, route, **body):
        return self.checked(
            self.client.post(f"/api/v1/{route}/", body, format="multipart" if "file" in body else "json")
        )

    def patch(self, route, **body):
        return self.checked(self.client.patch(f"/api/v1/{route}/", body))

    def checked(self, response):
        assert response.status_code in (200, 201), response.content
        return response.getvalue() if response.streaming else response.json()


def test_the_whole_loop_works_through_the_api(cast, session_api):
    owner, validator, approver = (Script(session_api(each)) for each in (cast.owner, cast.validator, cast.approver))
    model = owner.post(
        "datasets/register",
        name="Loan default",
        file=file_of(loans("2024-12", 2000)),
        group=["region"],
        outcome_days=0,
        **ROLES,
    )
    assert (model["key"], model["version"]) == ("loan-default", "loan-default/1")

    audit = validator.post("audits", version="loan-default", conclusion="Fit for use")
    for answer in audit["answers"]:
        validator.patch(f"answers/{answer['id']}", answer="met", notes="Seen")
    evidence = validator.post("evidence", answer=answer["id"], file=SimpleUploadedFile("review.txt", b"Minutes"))
    assert approver.get(f"evidence/{evidence['id']}/file") == b"Minutes"
    validator.post(f"audits/{audit['id']}/sign", outcome="passed", password=PASSWORD)

    worksheet = owner.post("worksheets", version="loan-default/1")
    row = owner.post(
        "failure-modes",
        worksheet=worksheet["id"],
        failure_mode="Risk is understated",
        severity=8,
        occurrence=6,
        detection=3,
        action="Recalibrate every quarter",
    )
    assert (row["rpn"], row["action_priority"]) == (144, "H")
    [check] = owner.get("checks", model="loan-default", kind="calibration")["results"]
    owner.post("controls", failure_mode=row["id"], check=check["id"], reaction="Stop lending")
    approver.post(f"worksheets/{worksheet['id']}/sign", password=PASSWORD)

    today = timezone.localdate().isoformat()
    agreement = owner.post(
        "agreements",
        model="loan-default",
        review_months=6,
        first_review_on=today,
        retrain_when="Yearly",
        users=["approver"],
        trigger_limits=[{"measure": "observed_expected", "most": 1.25}],
    )
    for signer in (owner, approver):
        signer.post(f"agreements/{agreement['id']}/sign", password=PASSWORD)
    owner.post("datasets", version="loan-default", file=file_of(loans("2025-01", worse_by=1.5)))
    gates = owner.get(f"versions/{owner.get('versions')['results'][0]['id']}/gates")
    assert [gate["key"] for gate in gates if gate["state"] == "blocked"] == ["record", "diagnostics", "monitoring"]
    for gate in ("record", "diagnostics", "monitoring"):
        approver.post("waivers", version="loan-default", gate=gate, reason="Soon", expires_on=today, password=PASSWORD)
    approver.post("stage-changes", version="loan-default", to_stage="live", reason="Ready", password=PASSWORD)
    work()

    [run] = owner.get("runs", check=check["id"], state="current")["results"]
    assert owner.get(f"runs/{run['id']}")["result"]["metrics"]["observed_expected"]["low"] > 1.25
    assert "Observed / expected" in text_of(owner.get(f"runs/{run['id']}/pdf"))
    [finding] = [each for each in owner.get("findings")["results"] if each["failure_modes"]]
    assert finding["failure_modes"][0]["reaction"] == "Stop lending"
    assert "Loan default: Periodic review" in [
        line["what"] for notice in owner.get("inbox")["results"] for line in notice["reminders"]
    ]
    assert owner.get("models/loan-default")["health"] == "fail"
    assert owner.get("retraining-tasks")["count"] == 1

    owner.post(f"findings/{finding['id']}/comment", text="Rates have risen")
    approver.post(
        "decisions",
        version="loan-default",
        outcome="suspend",
        reason="Too risky",
        fallback="The rate card",
        findings=[finding["id"]],
        password=PASSWORD,
    )
    validator.post(f"findings/{finding['id']}/close", resolution="No longer in use", root_cause="Rates rose")
    retirement = owner.post("retirements", model="loan-default", reason="Beyond repair", last_day=today)
    approver.post(f"retirements/{retirement['id']}/sign", password=PASSWORD)
    assert owner.get("models/loan-default")["stage"] == "retired"
    assert "Retired" in [
        change["after"] for each in owner.get("models/loan-default/history")["results"] for change in each["changes"]
    ]

    text = dossier_text(owner.client, "loan-default")
    for words in ("Fit for use", "review.txt", "Risk is understated", "Rates have risen", "Too risky", "Beyond repair"):
        assert words in text
    assert verify_ledger() == []


def test_a_model_registered_by_name_takes_its_reference_and_checks_later(cast, api):
    owner = Script(api(cast.owner))
    owner.post("models", name="Loan default", stage="validation")
    assert owner.post("versions", model="loan-default")["number"] == 2
    owner.post("datasets/reference", version="loan-default", file=file_of(loans("2024-12")), outcome_days=30, **ROLES)

    assert [(feed["version"], feed["outcome_days"]) for feed in owner.get("feeds")["results"]] == [
        ("loan-default/2", 30)
    ]
    assert "drift" in [check["kind"] for check in owner.post("checks/propose", version="loan-default/2")]
    assert owner.post("checks/propose", version="loan-default/2") == []


def test_an_edit_made_meanwhile_gives_409_with_both_texts(cast, model, api):
    address, seen = "/api/v1/models/loan-default/", model.revision
    api(cast.teammate).patch(address, {"purpose": "Theirs", "revision": seen})
    response = api(cast.owner).patch(address, {"purpose": "Mine", "revision": seen})
    assert response.status_code == 409
    assert response.json()["differences"] == [
        {"field": "purpose", "label": "Purpose", "saved": "Theirs", "yours": "Mine"}
    ]


def test_a_stage_cannot_be_set_by_editing(cast, model, version, api):
    assert api(cast.owner).patch("/api/v1/models/loan-default/", {"stage": "live"}).status_code == 400
    assert api(cast.owner).patch(f"/api/v1/versions/{version.pk}/", {"stage": "live"}).status_code == 400


def test_another_teams_model_is_refused_like_one_that_does_not_exist(cast, model, api):
    hidden, absent = (
        api(cast.outsider).post("/api/v1/audits/", {"version": key}) for key in ("loan-default", "absent")
    )
    assert (hidden.status_code, hidden.json()) == (400, absent.json())


def test_the_openapi_document_is_valid_and_complete(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/runs/{id}/pdf/" in (tmp_path / "schema.yaml").read_text()


def test_a_form_keeps_the_defaults_of_what_it_leaves_out_and_drops_nothing_silently(cast, version, api):
    added = api(cast.admin).post("/api/v1/custom-fields/", {"name": "Desk"}, format="multipart")
    assert added.json()["is_active"] is True
    check = {"version": "loan-default", "kind": "drift", "parameters": '{"bins": 5}'}
    assert "as JSON" in api(cast.owner).post("/api/v1/checks/", check, format="multipart").json()["detail"]
