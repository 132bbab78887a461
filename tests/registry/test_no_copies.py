"""Typed words are stored in the one record that they were typed in, and read from there wherever they are shown."""

from io import BytesIO

from django.apps import apps
from django.urls import reverse
from python_calamine import CalamineWorkbook

from registry.dependencies import services as relations
from registry.findings import outside_events
from registry.findings import services as findings
from registry.lifecycle import services as lifecycle
from registry.lifecycle.gates import gate_statuses
from registry.retirement import services as retirement
from tenure_core.models import Entry
from tests.support.audits import dossier_text
from tests.support.cast import PASSWORD, work
from tests.support.governance import decide, describe, fresh, go_live, in_days, raise_finding, review, waive

# Each marks one typed text, and names the table that may hold it.
HOMES = {
    "TITLE": "finding",
    "EXTENSION": "findingnote",
    "ACCEPTANCE": "riskacceptance",
    "WAIVER": "waiver",
    "RELEASE": "stagechange",
    "EVENT": "outsideevent",
    "RESTRICTION": "decision",
    "RETRAIN": "decision",
    "ENDED": "decision",
    "SUSPEND": "decision",
    "FALLBACK": "decision",
    "RETIRE": "decision",
}


def live_through(cast, model, version):
    describe(cast, model)
    relations.list_user(cast.owner, model, {"name": "Desk", "email": "desk@example.org"})
    finding = raise_finding(cast, version, title="TITLE", severity="high")
    findings.change_finding(cast.validator, finding, {"due_on": in_days(60)}, reason="EXTENSION")
    for gate in (each.key for each in gate_statuses(fresh(version)) if each.state == "blocked"):
        lifecycle.waive_gate(cast.approver, version, gate, {"reason": "WAIVER", "expires_on": in_days(9)}, PASSWORD)
    lifecycle.move_version(cast.approver, version, "live", "RELEASE", PASSWORD)
    findings.accept_risk(cast.approver, finding, {"reason": "ACCEPTANCE", "expires_on": in_days(9)}, PASSWORD)
    event = {
        "title": "EVENT",
        "kind": "law",
        "description": "EVENT",
        "happened_on": in_days(0),
        "review_by": in_days(9),
    }
    outside_events.record_event(cast.owner, event, [model])
    decide(cast, version, "restrict", restrictions="RESTRICTION")
    decide(cast, version, "retrain", reason="RETRAIN")
    decide(cast, version, reason="ENDED", ends_retraining=True)
    decide(cast, version, "suspend", reason="SUSPEND", fallback="FALLBACK")
    review(cast, version, "retire", reason="RETIRE", finding=finding)
    retirement.sign_retirement(cast.approver, model.retirements.get(), PASSWORD)
    return finding


def test_typed_words_are_stored_only_where_they_were_typed(cast, model, version, mail):
    live_through(cast, model, version)
    holders = {words: set() for words in HOMES}
    for table in apps.get_models():
        for row in table._base_manager.values():
            name = row["record_type"].partition(".")[2] if table is Entry else table._meta.model_name
            for words in (each for each in HOMES if each in str(row)):
                holders[words].add(name)
    assert holders == {words: {home} for words, home in HOMES.items()}


def test_pages_history_api_and_mail_still_give_the_words(cast, model, version, browse, api, mail):
    finding = live_through(cast, model, version)
    work()
    client, script = browse(cast.owner), api(cast.viewer)
    history = "".join(client.get(version.url("registry:history"), {"page": page}).text for page in (1, 2))
    assert [words for words in HOMES if words not in history] == ["FALLBACK"]
    assert "Version 1 was retired. RETIRE" in client.get(finding.get_absolute_url()).text
    assert "The decision is to retrain. RETRAIN" in client.get(version.url("retraining:tab")).text
    decisions = client.get(version.url("registry:decisions")).text
    assert "Used in its place: FALLBACK" in decisions and decisions.count("“TITLE” is") == 3
    assert "Loan default: TITLE" in client.get(reverse("core:inbox")).text
    moves = script.get("/api/v1/stage-changes/").json()["results"]
    assert [(each["reason"], each["fallback"]) for each in moves] == [
        ("RETIRE", ""),
        ("SUSPEND", "FALLBACK"),
        ("RELEASE", ""),
    ]
    assert script.get(f"/api/v1/versions/{version.pk}/").json()["restrictions"] == "RESTRICTION"
    assert "Loan default: TITLE" in [each["title"] for each in api(cast.owner).get("/api/v1/inbox/").json()["results"]]
    assert any("Stop using it now. SUSPEND" in each.get_content() for each in mail.messages)


def test_what_was_signed_keeps_the_wording_of_its_day(cast, version):
    finding = raise_finding(cast, version, title="As it was", severity="high")
    waiver, move, decision = waive(cast, version, "findings"), go_live(cast, version), review(cast, version)
    findings.change_finding(cast.validator, finding, {"title": "Reworded"})
    shown = [fresh(waiver).covers_in_words, fresh(move).gates_in_words, fresh(decision).evidence_in_words]
    assert all("“As it was” is" in str(each) for each in shown)


def test_the_dossier_and_the_exports_still_give_the_words(cast, model, version, api):
    live_through(cast, model, version)
    script = api(cast.owner)
    text = " ".join(dossier_text(script, model.key).split())
    for words in ("was retired. RETIRE", "to retrain. RETRAIN", "“TITLE” is open", "place FALLBACK", *HOMES):
        assert words in text
    assert "finding.title" not in text
    for route, words in {"models": "RESTRICTION", "findings": "Version 1 was retired. RETIRE"}.items():
        book = CalamineWorkbook.from_filelike(BytesIO(script.get(f"/api/v1/{route}/export/?kind=xlsx").content))
        assert words in book.get_sheet_by_index(0).to_python()[1]
