import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from registry.dependencies import services as relations
from registry.dependencies.graph import downstream_of_trouble, trouble_upstream_of
from registry.findings import alarms, outside_events
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.models import Finding
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from registry.work.queries import due_items, own_tasks
from tenure_core import services
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tenure_core.notices import inbox
from tenure_core.quoting import body_of
from tests.support.cast import PASSWORD, work
from tests.support.governance import about, fresh, gates_of, go_live, in_days, raise_finding, review, waive


def due():
    return [(item.code, item.record, item.due_on) for item in due_items(until=in_days(400))]


def test_an_owner_gives_the_root_cause_but_can_neither_close_nor_put_off_the_finding(cast, version):
    finding = raise_finding(cast, version)
    findings.change_finding(cast.owner, finding, {"root_cause": "A late feed."})
    with pytest.raises(PermissionDenied):
        findings.change_finding(cast.owner, finding, {"due_on": in_days(90)}, reason="Busy")
    services.grant_role(cast.admin, {"user": cast.owner, "role": "validator"})
    with pytest.raises(ValidationError, match="someone else"):
        findings.change_finding(cast.owner, finding, {"severity": "low"}, reason="Trivial")
    with pytest.raises(ValidationError, match="someone else"):
        findings.close_finding(cast.owner, finding, "Nothing to see")
    assert findings.close_finding(cast.validator, finding, "Mended").root_cause == "A late feed."


def test_closing_needs_a_root_cause(cast, version):
    with pytest.raises(ValidationError, match="root_cause"):
        findings.close_finding(cast.validator, raise_finding(cast, version), "Mended")


def test_only_a_later_deadline_counts_as_an_extension_and_it_needs_a_reason(cast, version):
    finding = raise_finding(cast, version)
    with pytest.raises(ValidationError, match="Say why"):
        findings.change_finding(cast.validator, finding, {"due_on": in_days(60)})
    for days in (60, 50, 90):
        findings.change_finding(cast.validator, finding, {"due_on": in_days(days)}, reason="The vendor is late.")
    assert (finding.extensions, finding.notes.count()) == (2, 2)


def test_an_accepted_risk_neither_blocks_nor_is_overdue_until_it_expires(cast, version, clock):
    finding = raise_finding(cast, version, severity="high", due_on=in_days(1))
    last_day = in_days(90)
    findings.accept_risk(cast.approver, finding, {"reason": "Small sums.", "expires_on": last_day}, PASSWORD)
    clock(days=90)
    assert (finding.status, gates_of(version)["findings"]) == ("accepted", "passed")
    assert due() == [("acceptance_expires", finding, last_day)]
    clock(days=1)
    assert (finding.status, gates_of(version)["findings"]) == ("overdue", "blocked")


def test_an_incident_has_a_reporting_deadline_and_cannot_be_closed_unreported(cast, version, browse):
    typed = {"title": "Harm", "severity": "high", "owner": cast.owner.pk, "due_on": in_days(30)}
    browse(cast.owner).post(version.url("registry:raise-incident"), typed | {"known_on": in_days(-3), "days": 10})
    incident = Finding.objects.get()
    assert ("incident_unreported", incident, in_days(7)) in due()
    with pytest.raises(ValidationError, match="report first"):
        findings.close_finding(cast.validator, incident, "Mended", "A bug")
    findings.record_report(cast.owner, incident, in_days(0), "The supervisor")
    assert len(due()) == 1
    assert findings.close_finding(cast.validator, incident, "Mended", "A bug").status == "closed"


def test_an_incident_has_no_deadline_until_one_is_chosen_and_the_earlier_of_two_holds(cast, version, browse):
    client, address = browse(cast.owner), version.url("registry:raise-incident")
    typed = {"title": "Harm", "severity": "high", "owner": cast.owner.pk, "due_on": in_days(30), "known_on": in_days(0)}
    assert client.get(address).context["form"]["days"].value() is None
    assert "Give the day" in client.post(address, typed | {"days": 0}).text
    assert "still to come" in client.post(address, typed | {"days": 2, "occurred_on": in_days(1)}).text
    client.post(address, typed | {"days": 2, "other_deadline": in_days(20), "occurred_on": in_days(-4)})
    assert Finding.objects.values_list("occurred_on", "report_by").get() == (in_days(-4), in_days(2))


def test_what_a_person_typed_about_a_finding_stays_out_of_notices(cast, version):
    raise_finding(cast, version, description="About one patient")
    assert "patient" not in body_of(inbox(cast.owner).get())


def alarm(version, period, source="check:1", result=None):
    with writing(SYSTEM, "edit") as write:
        raised = alarms.Alarm(
            source, version, "Calibration failed", period, "Too low.", f"/runs/{period}/", result=result
        )
        return alarms.raise_alarm(write, version, raised)


def test_an_alarm_on_a_live_version_reaches_those_who_decide_and_is_high_where_the_tier_is(cast, model, version):
    policies.rate_model(cast.owner, model, dict.fromkeys(QUESTIONS, 2))
    in_shadow = alarm(version, "January")
    assert (in_shadow.severity, inbox(cast.approver).count(), own_tasks(cast.approver).count()) == ("medium", 0, 0)
    go_live(cast, version, waiving=["agreement"])
    findings.close_finding(cast.validator, in_shadow, "Mended", "A slip")
    in_service = alarm(fresh(version), "February")
    assert (in_service.severity, in_service.title) == ("high", "Calibration failed")
    assert [inbox(person).count() for person in (cast.approver, cast.validator, cast.viewer)] == [1, 1, 0]
    assert about(own_tasks(cast.approver))[0] == ("finding_undecided", in_service)


def test_a_finding_leads_with_its_latest_alarm_that_is_not_void(cast, version, browse):
    results = {"January": cast.owner, "February": cast.viewer, "March": cast.approver}
    for period, any_record in results.items():
        finding = alarm(version, period, result=any_record)
    said = []
    for period in ("January", "March", "February"):
        with writing(SYSTEM, "edit") as write:
            alarms.void_alarms(write, results[period])
        said.append(finding.what_was_found[:18])
    assert said == ["March: Too low.", "February: Too low.", "Each of its alarms"]
    assert browse(cast.viewer).get(finding.get_absolute_url()).text.count(">Void<") == 3


def test_a_waiver_quotes_a_findings_alarm_and_does_not_cover_the_next_that_joins_it(cast, version):
    findings.change_finding(cast.validator, alarm(version, "January"), {"severity": "high"}, reason="Grave")
    assert "January: Too low." in waive(cast, version, "findings").covers.values()
    assert gates_of(version)["findings"] == "waived"
    alarm(version, "February")
    assert gates_of(version)["findings"] == "blocked"


def test_evidence_is_attached_to_a_comment_and_comes_back_as_a_download(cast, version, browse):
    finding = raise_finding(cast, version)
    file = SimpleUploadedFile("log.html", b"<b>Log</b>")
    browse(cast.owner).post(finding.get_absolute_url(), {"text": "See the log.", "file": file})
    download = browse(cast.viewer).get(f"/finding-notes/{finding.notes.get().pk}/file/")
    assert (download.getvalue(), download["Content-Disposition"][:10]) == (b"<b>Log</b>", "attachment")


def event(**values):
    usual = {"title": "New law", "kind": "law", "description": "It bans postcodes.", "happened_on": in_days(0)}
    return usual | {"review_by": in_days(45)} | values


def test_an_event_is_recorded_once_and_calls_each_model_for_review(cast, model, version, mail, api):
    theirs = inventory.register_model(cast.outsider, {"name": "Theirs"})
    relations.list_user(cast.owner, model, {"name": "Lending desk", "email": "desk@example.org"})
    with pytest.raises(PermissionDenied):
        outside_events.record_event(cast.owner, event(), [model, theirs])
    outside_events.record_event(cast.admin, event(), [model, theirs])
    work()

    assert due() == [("review_due", None, in_days(45))] * 2
    assert mail.subjects("desk@example.org") == ["[Tenure] Loan default may be affected: New law"]
    assert [each["model"] for each in api(cast.outsider).get("/api/v1/outside-events/").json()["results"]] == ["theirs"]
    assert any("bans postcodes" in each["text"] for each in review(cast, version).evidence_in_words)
    assert fresh(model).next_review_on > in_days(360) and fresh(theirs).next_review_on == in_days(45)


def test_an_event_on_a_data_source_touches_the_models_that_use_it(cast, model, version):
    second, unrelated = (inventory.register_model(cast.owner, {"name": name}) for name in ("Second", "Unrelated"))
    relations.add_dependency(cast.owner, model, {"source": "Credit bureau"})
    relations.add_dependency(cast.owner, second, {"source": " credit  BUREAU"})
    recorded = outside_events.record_event(cast.owner, event(source="Credit bureau"))
    assert {impact.model for impact in recorded.impacts.all()} == {model, second}
    assert [node.name for node in trouble_upstream_of(model, cast.owner)] == ["Credit bureau"]
    assert unrelated.pk not in downstream_of_trouble() and model.pk in downstream_of_trouble()


def test_what_an_alarm_found_cannot_be_retyped_since_notices_quote_it(cast, version):
    with pytest.raises(ValidationError, match="Add a comment"):
        findings.change_finding(cast.validator, alarm(version, "January"), {"description": "About one patient"})
