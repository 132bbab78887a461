"""What a dossier holds."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.base import ContentFile
from django.db import connection
from django.utils import timezone

from audits.auditing import services
from audits.dossier import services as dossier_services
from audits.evidence import VersionEvidence
from audits.models import Dossier
from diagnostics.services.setups import attach_model
from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import start_worksheet
from registry.dependencies import services as relations
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.models import PredictiveModel
from tenure.errors import Refused
from tenure.sealing.extract import check_extract
from tenure_core.clock import now
from tenure_core.ledger.replica import replica
from tenure_core.ledger.verify import verify_ledger
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Entry
from tests.support import governance
from tests.support.accounts import add_regulator
from tests.support.assessed import ask, model_file, only
from tests.support.audits import run_only, sign_audit, skip_typesetting
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import ROLES, loans, send, start_monitoring, work_on_data


def test_a_bare_models_dossier_says_what_is_missing(cast, model, composed):
    dossier = composed(cast.viewer, model)
    summary = dossier.text.split("Contents")[0]
    for gap in ("No check watches", "no signed audit", "no approved FMEA", "no signed retraining agreement"):
        assert gap in summary
    checkpoint = check_extract(dossier.extract).checkpoint
    assert checkpoint in summary and verify_ledger(checkpoint) == []


def test_as_of_a_day_it_shows_the_record_and_what_was_overdue_then(cast, model, version, clock, composed):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work()
    finding = governance.raise_finding(cast, version, title="Early gap", due_on=governance.in_days(5))
    first_day = timezone.localdate()
    clock(days=100)
    inventory.change_model(cast.owner, model, {"name": "Later name"})
    findings.close_finding(cast.validator, finding, "Later mend", "A slip")
    send(version, loans("2025-02", worse_by=2))
    work()
    sign_audit(cast, version)

    then, between, now = (
        composed(cast.viewer, model, as_of=day) for day in (first_day, first_day + timedelta(90), None)
    )
    assert "“Early gap”, of medium severity. An answer is due" in then.concerns and "The check" not in then.concerns
    assert (
        "“Early gap”, of medium severity. An answer has been overdue" in between.concerns
        and "“Calibration” is stale" in between.concerns
    )
    assert "Early gap" not in now.concerns and "“Calibration” fails" in now.concerns
    for later in ("Later name", "Later mend", "February 2025", "Fit for use"):
        assert (later in then.everything, later in between.everything, later in now.everything) == (False, False, True)
    assert verify_ledger(then.evidence["checkpoint"]) == []


@pytest.mark.parametrize(("days", "complaint"), [(1, "still to come"), (-1, "The record begins on")])
def test_a_day_outside_the_record_is_refused(cast, model, clock, days, complaint):
    with pytest.raises(ValidationError, match=complaint):
        dossier_services.request_dossier(
            cast.viewer, model, as_of=timezone.localdate(model.created_at) + timedelta(days * 2)
        )


def test_the_replica_and_its_clock_are_this_threads_alone_and_end_with_an_error(model):
    moment = timezone.now() - timedelta(400)
    with pytest.raises(ZeroDivisionError), replica([], moment), ThreadPoolExecutor() as other:
        assert (PredictiveModel.objects.count(), now()) == (0, moment)
        assert other.submit(now).result() > model.created_at
        assert timezone.now() > model.created_at
        raise ZeroDivisionError
    assert PredictiveModel.objects.count() == 1 and now() > model.created_at


def test_it_is_drawn_from_the_ledger_and_not_from_rows_that_were_edited(cast, model, version, composed):
    sign_audit(cast, version, "vendor")
    with connection.cursor() as cursor:
        cursor.execute("UPDATE audits_audit SET conclusion = 'Forged'")
    dossier = composed(cast.viewer, model)
    assert "Fit for use" in dossier.text and "Forged" not in dossier.everything


def test_it_holds_nothing_of_a_model_that_its_requester_may_not_see(cast, model, version, api, composed):
    neighbour = inventory.register_model(cast.owner, {"name": "Neighbour"})
    secret = inventory.register_model(cast.outsider, {"name": "Secret", "purpose": "Undisclosed"})
    for upstream in (neighbour, secret):
        relations.add_dependency(cast.admin, model, {"upstream": upstream})
    governance.retire(cast, neighbour)
    governance.review(cast, version)
    regulator = add_regulator(cast, model.key)

    for options in ({"model": model, "framework": "e-23"}, {"scope": "inventory"}):
        for person, hidden in ((regulator, "neighbour|secret"), (cast.viewer, "secret")):
            dossier = composed(person, **options)
            assert not re.search(f"{hidden}|undisclosed|outsider|other team", dossier.everything, re.IGNORECASE)
        assert "Neighbour" in dossier.text and secret.pk not in check_extract(dossier.extract).models
    assert "Secret" in composed(cast.admin, scope="inventory").text
    with pytest.raises(PermissionDenied):
        dossier_services.request_dossier(cast.outsider, model)

    # Nor can they read one that was issued to someone who sees more.
    for person, issuers in ((regulator, {"regulator"}), (cast.viewer, {"regulator", "viewer"}), (cast.outsider, set())):
        assert {each.issued_by.username for each in dossier_services.visible_dossiers(person)} == issuers
    widest = Dossier.objects.get(issued_by=cast.admin)
    assert api(cast.viewer).get(f"/api/v1/dossiers/{widest.pk}/pdf/").status_code == 404


def test_a_crosswalk_tells_evidence_from_gaps_and_from_adverse_evidence(cast, model, version, composed):
    assert composed(cast.viewer, model, framework="eu-ai-act").standings["2(f)"] == "gap"
    governance.agree(cast, model)
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", worse_by=2))
    work()
    dossier = composed(cast.viewer, model, framework="eu-ai-act")
    assert [dossier.standings[clause] for clause in ("2(f)", "1", "8")] == ["evidence", "partial", "gap"]
    assert "The map is dated 31 Dec 2026" in dossier.text and "summaries and transcriptions" in dossier.text
    assert composed(cast.viewer, model, framework="SS1/23").standings["4.4"] == "adverse"


def test_an_audits_dossier_holds_that_audit_and_is_a_draft_until_it_is_signed(cast, version, composed):
    signed, draft = sign_audit(cast, version, "vendor"), services.start_audit(cast.validator, version, "debugging")
    of_signed, of_draft = (composed(cast.viewer, audit=each) for each in (signed, draft))
    assert "Leaving the vendor" in of_signed.text and "Traced by hand" not in of_signed.text
    assert not re.search(r'class="[^"]*draft', of_signed.html)
    assert "Audit dossier, draft" in of_draft.text and '<div class="draft">' in of_draft.html


def test_a_safety_case_needs_a_hazard_log_and_argues_from_it(cast, model, version, composed):
    with pytest.raises(Refused, match="built around a hazard log"):
        composed(cast.viewer, model, scope="safety_case")
    log = start_worksheet(cast.owner, version, {"method": "hazard"})
    add_failure_mode(
        cast.owner, log, {"failure_mode": "Sepsis is missed", "hazard_severity": 5, "hazard_likelihood": 3}
    )
    dossier = composed(cast.viewer, model, scope="safety_case")
    assert (
        "Clinical safety case, draft" in dossier.text and [dossier.standings[claim] for claim in "379"] == ["gap"] * 3
    )
    assert "Sepsis is missed" in dossier.text.split("Claims and their evidence")[-2]


def test_diagnostics_that_the_owner_supplied_are_marked_wherever_they_show(cast, model, version, composed):
    start_monitoring(version)
    only(version, "performance")
    assessment = ask(version)
    work()
    assert "upplied by the owner" not in composed(cast.viewer, model).text
    with writing(SYSTEM, "administer") as write:
        write.change(assessment, {"supplied": True})
    dossier = composed(cast.viewer, model, framework="sr-26-2")
    summary, rest = dossier.text.split("Contents", 1)
    assert "Diagnostics Pass Supplied by the owner" in summary and "These diagnostics ran outside Tenure" in rest
    assert dossier.standings["IV (testing)"] == "partial"


def test_the_results_of_each_subgroup_are_printed(cast, model, version, composed):
    start_monitoring(version, roles=ROLES | {"group": ["region"]})
    only(version, "subgroups")
    ask(version)
    work()
    table = composed(cast.viewer, model).text.split("Summary by region")[1].split("Monitoring")[0]
    assert "north" in table and "south" in table


def test_the_periods_are_listed_with_the_measure_that_failed(cast, model, version, composed):
    start_monitoring(version, "performance")
    send(version, loans("2025-01"))
    send(version, loans("2025-02", worse_by=2).assign(risk=lambda rows: rows.risk / 4))
    work()
    assert re.search(r"Period Result Brier score January 2025 Pass 0\.\d+ Feb", composed(cast.viewer, model).text)


def test_the_worker_issues_it_once_and_the_bytes_are_kept(cast, model, api, monkeypatch):
    client = api(cast.viewer)
    asked, again = (client.post("/api/v1/dossiers/", {"model": model.key}).json() for _ in range(2))
    address = f"/api/v1/dossiers/{asked['id']}/pdf/"
    assert asked == again and "still being prepared" in client.get(address).json()["detail"]
    skip_typesetting(monkeypatch)
    run_only("dossier")

    monkeypatch.setattr(dossier_services, "draw", None)
    inventory.change_model(cast.owner, model, {"name": "Renamed"})
    run_only("dossier")
    assert client.get(address).getvalue() == b"%PDF"


def test_diagnostics_of_another_model_file_are_not_shown_as_a_pass(cast, model, version, composed):
    start_monitoring(version)
    only(version, "performance")
    ask(version)
    work()
    assert "Diagnostics Pass" in composed(cast.viewer, model).text
    attach_model(cast.owner, version, model_file())
    dossier = composed(cast.viewer, model)
    assert "not run with the present model file" in dossier.concerns and "Diagnostics Pass" not in dossier.text


def test_it_does_not_say_who_else_asked_for_one(cast, model, composed):
    composed(cast.teammate, model)
    assert "Teammate" not in composed(cast.viewer, model).everything


def test_an_altered_entry_about_a_person_is_refused_too(without_triggers, cast, model, composed):
    entry = Entry.objects.filter(record_type="tenure_core.user", record_id=cast.owner.pk).first()
    Entry.objects.filter(pk=entry.pk).update(body=entry.body.replace("Owner", "Other"))
    with pytest.raises(Refused, match="altered"):
        composed(cast.viewer, model)


def test_the_models_button_leads_to_a_form_and_two_dossiers_of_a_day_differ_in_name(cast, model, version, browse):
    client, address = browse(cast.viewer), version.url("audits:dossier-issue")
    assert f'href="{address}"' in client.get(version.url("registry:overview")).text
    assert "keeps it for good" in client.get(address).text and not Dossier.objects.exists()
    for person in (cast.viewer, cast.owner):
        browse(person).post(address, {"framework": "e-23"})
    assert len({str(each) for each in Dossier.objects.filter(framework="e-23")}) == 2


def test_words_taken_out_of_a_finding_are_in_no_later_dossier(cast, model, version, clock, composed):
    texts = {"title": "Fall of Zed Patient", "description": "Zed Patient fell"}
    finding = governance.raise_finding(cast, version, **texts)
    findings.comment_on_finding(cast.owner, finding, "Being looked into")
    findings.change_finding(cast.validator, finding, {"description": "Zed Patient fell twice"})
    first_day = timezone.localdate()
    assert "Reworded findings" not in composed(cast.viewer, model).text
    clock(days=2)
    findings.change_finding(cast.validator, finding, {"title": "A fall", "description": "Someone fell"})

    for options in ({"scope": "inventory"}, {"model": model, "as_of": first_day}, {"model": model}):
        dossier = composed(cast.viewer, **options)
        assert "Zed" not in dossier.everything and "Reworded findings" in dossier.text
        assert dossier.evidence["records"]["registry.finding"][0]["description"] == "Someone fell"
        assert verify_ledger(check_extract(dossier.extract).checkpoint) == []
    assert "Description: (wording 2, withheld) → Someone fell" in dossier.text and "Being looked into" in dossier.text


def test_a_name_struck_out_of_a_closed_finding_and_its_comments_reaches_no_regulator(
    cast, model, version, clock, composed, browse, api
):
    finding = governance.raise_finding(cast, version, title="Fall of Zed Patient")
    findings.comment_on_finding(
        cast.owner, finding, "ZED  patient, not Zed Patiently.", ContentFile(b"1", "zed_patient.txt")
    )
    findings.change_finding(cast.validator, finding, {"due_on": governance.in_days(40)}, reason="Zed Patient is away")
    findings.close_finding(cast.validator, finding, "Zed Patient is well", "A wet floor")
    first_day = timezone.localdate()
    clock(days=2)
    client, address = browse(cast.validator), f"/findings/{finding.pk}/strike/"
    assert "No record of this model" in client.post(address, {"words": "Zed Pat"}).text
    address = client.post(address, {"words": "Zed Patient"}).url
    browse(cast.approver).post(address, {"password": PASSWORD})

    regulator, history = add_regulator(cast, model.key), version.url("registry:history")
    dossiers = [composed(cast.viewer, model, as_of=day) for day in (None, first_day)]
    assert all("[struck out], not Zed Patiently." in each.text for each in dossiers) and verify_ledger() == []
    read = [browse(regulator).get(page).text for page in (history, finding.get_absolute_url())]
    read.append(api(regulator).get(f"/api/v1/models/{model.key}/history/").text)
    for text in (*read, *(each.everything for each in dossiers)):
        assert "[struck out]" in text and not re.search(r"(?i)zed.{1,2}patient\b", text)
    assert "Zed Patient " not in browse(cast.validator).get(history).text


def test_a_crosswalk_does_not_call_the_agreement_kept_while_it_calls_for_retraining(cast, model, version):
    start_monitoring(version, "calibration")
    governance.agree(cast, model, trigger_checks=["Calibration"])
    governance.go_live(cast, version)
    send(version, loans("2025-01", worse_by=2))
    work_on_data()
    [offer] = VersionEvidence(governance.fresh(version)).on(["keeping"])
    assert offer.stance == "mixed" and offer.text.startswith("The agreement calls for retraining.")


def test_the_history_shows_where_two_long_texts_differ(cast, model, composed):
    for ending in ("north", "south"):
        inventory.change_model(cast.owner, model, {"limitations": f"{'Not for use abroad. ' * 10}Nor in the {ending}."})
    assert re.search(r"Limitations: …[^→]{1,50}north\. → …[^→]{1,50}south\.", composed(cast.viewer, model).text)
