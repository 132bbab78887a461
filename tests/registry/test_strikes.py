import json
import re

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.base import ContentFile
from django.db import DatabaseError, connection, transaction

from audits.auditing import services as auditing
from audits.dossier import services as dossier_services
from fmea.rows.services import add_failure_mode, justify
from fmea.worksheets.services import approve_worksheet, start_worksheet
from monitoring.models import Run
from monitoring.reports import pdf_of
from monitoring.services.checks import add_check
from registry.dependencies import services as relations
from registry.findings import outside_events
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import Finding, Strike
from registry.strikes import services as strikes
from tenure.errors import Refused
from tenure.sealing.chain import canonical_json, sha256
from tenure_core import files
from tenure_core import services as people
from tenure_core.errors import Conflict
from tenure_core.ledger.verify import verify_ledger
from tenure_core.ledger.write import writing
from tenure_core.models import Entry, Head, Installation, Notice
from tenure_core.signing import signing
from tests.support import audits, governance
from tests.support.accounts import add_regulator
from tests.support.cast import PASSWORD, work
from tests.support.governance import fresh, in_days
from tests.support.pdfs import text_of
from tests.support.portfolio import ROLES, loans, send, start_monitoring
from tests.support.searching import holds_the_name, tables_with_the_name
from tests.support.stored import PATIENT


def sql(statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


@pytest.fixture
def finding(cast, version):
    return governance.raise_finding(cast, version, title=f"Missed sepsis in {PATIENT}", description="ZELDA O’QUILL")


@pytest.fixture
def spread(cast, model, version, finding, mail):
    """The name, typed wherever an incident leads."""
    relations.list_user(cast.owner, model, {"name": "Ward", "email": "ward@example.org"})
    dependant = inventory.register_model(cast.owner, {"name": "Triage"})
    relations.add_dependency(cast.owner, dependant, {"upstream": model})
    findings.comment_on_finding(cast.owner, finding, "O'Quill, Zelda fell", ContentFile(b"1", "zelda_oquill.txt"))
    findings.change_finding(cast.validator, finding, {"due_on": in_days(40)}, reason=f"{PATIENT} is away")
    worksheet = start_worksheet(cast.owner, version)
    ratings = {"severity": 3, "occurrence": 2, "detection": 2}
    add_failure_mode(cast.owner, worksheet, {"failure_mode": finding.title, **ratings})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    governance.go_live(cast, version)
    lifecycle.move_version(cast.owner, fresh(version), "suspended", f"Until {PATIENT} is well", fallback="By hand")
    governance.review(cast, fresh(version), "suspend", reason=f"Weighed, with {PATIENT}", fallback="By hand")
    news = {"title": f"Inquest on {PATIENT}", "kind": "data", "happened_on": in_days(0), "review_by": in_days(5)}
    outside_events.record_event(cast.owner, news | {"description": "A hearing"}, [model])


def test_a_struck_name_is_in_no_table_page_or_mail_and_the_ledger_keeps_to_its_checkpoints(
    cast, model, version, finding, spread, mail, browse, api
):
    regulator = add_regulator(cast, model.key)
    browse(cast.owner).get("/")
    assert {"registry.StageChange", "fmea.FailureMode", "tenure_core.Entry"} <= set(tables_with_the_name())
    before = [Entry.objects.get(sequence=5).checkpoint, Head.objects.get().checkpoint]

    strike = governance.strike(cast, model, PATIENT)

    assert tables_with_the_name() == [] and [verify_ledger(each) for each in before] == [[], []]
    work()
    assert mail.messages and not any(holds_the_name(each.as_string()) for each in mail.messages)
    tabs = ("registry:overview", "fmea:tab", "registry:decisions", "registry:findings", "registry:history")
    pages = [finding.get_absolute_url(), strike.get_absolute_url(), *map(version.url, tabs)]
    for reader in (cast.owner, regulator):
        for page in pages:
            text = browse(reader).get(page, follow=True).text
            assert not holds_the_name(text) and "Words struck out</a> by Approver" in text, page
    assert "Words struck out by Approver" in browse(regulator).get(pages[0]).text
    answer = api(cast.owner).get(f"/api/v1/findings/{finding.pk}/").json()
    assert answer["title"] == "Missed sepsis in [struck out]" and answer["struck"].startswith("Words struck out by App")


def test_a_signed_record_says_so_when_one_of_its_parts_lost_words(cast, model, version, spread, browse):
    governance.strike(cast, model, PATIENT)
    assert "Words struck out by Approver" in browse(cast.owner).get(version.url("fmea:tab"), follow=True).text


def test_the_old_digest_confirms_no_guess(cast, model, finding):
    old = Entry.objects.about(finding).get()
    governance.strike(cast, model, PATIENT)
    new = Entry.objects.get(pk=old.pk)
    assert old.content["salt"] not in new.body and (new.digest, new.body_digest) == (old.digest, old.body_digest)
    assert sha256(canonical_json(old.content | {"salt": new.content["salt"]})) != new.body_digest


def test_a_second_strike_reaches_entries_that_the_first_changed(cast, model, finding):
    for words in (PATIENT, "sepsis"):
        governance.strike(cast, model, words)
    assert fresh(finding).title == "Missed [struck out] in [struck out]" and verify_ledger() == []


def test_words_that_were_edited_out_or_are_on_a_retired_model_can_be_struck(cast, model, finding):
    findings.change_finding(cast.validator, finding, {"title": "A miss", "description": ""})
    governance.retire(cast, model)
    governance.strike(cast, fresh(model), PATIENT)
    assert tables_with_the_name() == [] and verify_ledger() == []


def test_it_needs_a_second_person_unless_the_policy_does_not(cast, model, finding):
    strike = strikes.request_strike(cast.validator, model, PATIENT)
    assert strikes.request_strike(cast.validator, model, PATIENT) == strike
    assert [each.user for each in Notice.objects.filter(key=f"strike:{strike.pk}")] == [cast.approver]
    with pytest.raises(ValidationError, match="someone else must sign"):
        strikes.sign_strike(cast.validator, strike, PASSWORD)
    with pytest.raises(PermissionDenied):
        strikes.sign_strike(cast.teammate, strike, PASSWORD)
    with pytest.raises(ValidationError):
        strikes.sign_strike(cast.approver, strike, "wrong")
    assert PATIENT in fresh(finding).title and not holds_the_name(Entry.objects.about(strike).get().body)

    people.administer(cast.admin, Installation.get(), {"allows_self_approval": True})
    assert strikes.sign_strike(cast.validator, strike, PASSWORD).signature.self_approved
    with pytest.raises(ValidationError, match="already signed"):
        strikes.sign_strike(cast.approver, fresh(strike), PASSWORD)


def test_a_declined_strike_changes_nothing_and_forgets_the_words(cast, model, finding):
    strike = strikes.decline_strike(cast.approver, strikes.request_strike(cast.owner, model, PATIENT))
    with pytest.raises(ValidationError, match="declined"):
        strikes.sign_strike(cast.validator, strike, PASSWORD)
    assert PATIENT in fresh(finding).title and fresh(strike).words == ""


def test_a_request_that_another_strike_has_met_does_not_keep_the_name(cast, model, finding):
    strikes.request_strike(cast.owner, model, PATIENT.upper())
    governance.strike(cast, model, PATIENT)
    assert tables_with_the_name() == []


def test_other_models_lose_the_name_only_under_their_own_reviewers_signature(cast, model, finding, browse):
    ours = inventory.register_model(cast.owner, {"name": "Ours", "limitations": f"Missed {PATIENT}"})
    theirs = inventory.register_model(cast.outsider, {"name": "Theirs", "limitations": f"Missed {PATIENT}"})
    strike = strikes.request_strike(cast.validator, model, PATIENT)
    preview = browse(cast.approver).get(strike.get_absolute_url()).text
    assert "would be struck in Ours" in preview and "Theirs" not in preview

    strikes.sign_strike(cast.approver, strike, PASSWORD)
    assert (fresh(ours).limitations, fresh(theirs).limitations) == ("Missed [struck out]", f"Missed {PATIENT}")
    reviewer = people.add_person(cast.admin, {"username": "r", "name": "R"}, PASSWORD, "validator", cast.other_team)
    waiting = Strike.objects.get(model=theirs)
    assert waiting.get_absolute_url() in browse(reviewer).get("/work/").text
    strikes.sign_strike(reviewer, waiting, PASSWORD)
    assert tables_with_the_name() == [] and verify_ledger() == []


def test_it_changes_no_verdict_setting_or_signer_and_says_which_it_left(cast, model, version, browse):
    start_monitoring(version, "calibration")
    audit = governance.sign_audit(cast, version)
    governance.raise_finding(cast, version, title="Validator met high risk", severity="high")
    strike = governance.strike(cast, model, "met\nhigh\nrisk\nValidator")

    finding = Finding.objects.get()
    assert (finding.title, finding.severity) == (" ".join(["[struck out]"] * 4), "high")
    assert {answer.answer for answer in audit.answers.all()} == {"met"}
    assert fresh(audit).signature.signer_name == "Validator" and verify_ledger() == []
    page = browse(cast.owner).get(strike.get_absolute_url()).text
    assert re.search("“columns” of .*, because it is a setting", page) and "because it says who acted" in page
    send(version, loans("2025-01"))
    work()
    assert Run.objects.get().verdict == "pass"


def test_stored_results_and_their_pdfs_lose_it_too(cast, model, version):
    without_time = {role: column for role, column in ROLES.items() if role != "time"}
    start_monitoring(version, "calibration", roles=without_time)
    send(version, loans("2025-01"), name="Zelda O'Quill.csv")
    add_check(cast.owner, version, "typed_metric", {"metric": "Loss", "most": 1})
    findings.open_finding(cast.owner, version, {"title": PATIENT, "due_on": in_days(1)})
    work()
    run = Run.objects.get()
    with writing(cast.admin, "administer") as write:
        noted = run.result.model_copy(update={"notes": [f"As {PATIENT} said."]})
        write.change(run, {"result_file": files.store_bytes(json.dumps(noted.to_stored()).encode())})
    old = [run.result_file, pdf_of(fresh(run))]
    assert holds_the_name(text_of(files.path(old[1]).read_bytes()))

    governance.strike(cast, model, PATIENT)
    work()
    run = Run.objects.get()
    assert run.result.notes == ["As [struck out] said."] and not any(map(files.exists, old))
    assert not holds_the_name(text_of(files.path(pdf_of(run)).read_bytes()))
    assert tables_with_the_name() == [] and verify_ledger() == []


def test_a_justification_still_holds_for_its_row_and_keeps_no_digest_of_the_name(cast, model, version):
    worksheet = start_worksheet(cast.owner, version)
    ratings = {"severity": 10, "occurrence": 10, "detection": 10}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": f"As with {PATIENT}", **ratings})
    justification = justify(cast.validator, row, "priority", "It is borne.", PASSWORD)
    governance.strike(cast, model, PATIENT)
    assert fresh(justification).row_digest == fresh(row).digest != row.digest and verify_ledger() == []
    assert not Entry.objects.filter(body__contains=row.digest).exists()


def test_a_form_that_was_open_before_cannot_bring_the_name_back(cast, model, finding):
    governance.strike(cast, model, PATIENT)
    with pytest.raises(Conflict):
        findings.change_finding(cast.validator, fresh(finding), {"title": finding.title}, finding.revision)


def test_a_dossier_that_was_being_drawn_is_drawn_again(cast, model, finding, monkeypatch):
    titles = []

    def draw(dossier, names):
        titles.append(fresh(finding).title)
        if len(titles) == 1:
            governance.strike(cast, model, PATIENT)
        return audits._not_drawn(dossier, names)

    monkeypatch.setattr(dossier_services, "draw", draw)
    dossier_services.issue_dossier(cast.owner, model)
    assert titles == [finding.title, "Missed sepsis in [struck out]"]


def test_the_files_that_it_lists_can_be_erased_from_a_signed_audit_too(cast, model, version, finding, browse, api):
    note = findings.comment_on_finding(cast.owner, finding, "Chart", ContentFile(PATIENT.encode(), "chart.txt"))
    audit = audits.fill_in(cast, auditing.start_audit(cast.validator, version, "vendor"))
    evidence = auditing.attach_evidence(cast.validator, audit.answers.first(), ContentFile(b"Zelda", "log.txt"))
    audits.sign(cast.validator, audit)
    strike = strikes.request_strike(cast.validator, model, PATIENT)
    with pytest.raises(ValidationError, match="signed strike"):
        strikes.erase_file(cast.approver, strike, note.record_name, note.pk)
    strikes.sign_strike(cast.approver, strike, PASSWORD)

    listed = api(cast.owner).get(f"/api/v1/strikes/{strike.pk}/").json()["files"]
    chosen = [f"{each['record_type']}:{each['record_id']}" for each in listed]
    browse(cast.approver).post(f"/strikes/{strike.pk}/erase/", {"erased": chosen})
    assert len(chosen) == 2 and not files.exists(note.file) and not files.exists(evidence.file)
    assert "was erased" in api(cast.owner).get(f"/api/v1/evidence/{evidence.pk}/file/").text
    assert verify_ledger() == []


def test_a_token_can_ask_for_one_and_cannot_sign_it(cast, finding, api, session_api):
    asked = api(cast.validator).post(f"/api/v1/findings/{finding.pk}/strike/", {"words": PATIENT})
    address = f"/api/v1/strikes/{asked.json()['id']}/sign/"
    assert asked.status_code == 202 and not holds_the_name(asked.text)
    assert api(cast.approver).post(address, {"password": PASSWORD}).status_code == 403
    signed = session_api(cast.approver).post(address, {"password": PASSWORD}).json()
    assert signed["records"] == [{"record_type": "registry.finding", "record_id": finding.pk}]
    assert any("Backups up to" in place for place in signed["out_of_reach"]) and tables_with_the_name() == []


def test_the_preview_says_when_a_part_of_the_name_stands_alone(cast, model, finding, browse):
    findings.comment_on_finding(cast.owner, finding, "Mrs O'Quill is home.")
    address = strikes.request_strike(cast.owner, model, PATIENT).get_absolute_url()
    page = browse(cast.approver).get(address).text
    assert "“O&#x27;Quill” also stands alone" in page and "“Zelda”" not in page
    assert not holds_the_name(browse(cast.viewer).get(address).text)


class TestTampering:
    @pytest.fixture
    def entry(self, cast, model, finding):
        governance.strike(cast, model, PATIENT)
        return Entry.objects.about(finding).last()

    def test_the_database_refuses_another_change(self, entry):
        with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
            Entry.objects.filter(pk=entry.pk).update(body=entry.body.replace("Missed", "Caught"))

    def test_an_edit_of_a_struck_entry_is_caught(self, entry, without_triggers):
        Entry.objects.filter(pk=entry.pk).update(body=entry.body.replace("Missed", "Caught"))
        assert verify_ledger() == [f"Entry {entry.pk} was altered."]

    def test_an_edit_that_names_a_real_strike_is_caught(self, entry, model, without_triggers):
        other = Entry.objects.about(model).last()
        Entry.objects.filter(pk=other.pk).update(body=other.body.replace("Loan", "Lawn"), struck_by=entry.struck_by)
        assert f"Entry {other.pk} was altered." in verify_ledger()

    def test_putting_the_old_body_back_is_caught(self, cast, model, finding, without_triggers):
        old = Entry.objects.about(finding).get()
        governance.strike(cast, model, PATIENT)
        Entry.objects.filter(pk=old.pk).update(body=old.body, struck_by=None)
        assert "is not as the strike in entry" in verify_ledger()[0]

    @pytest.mark.parametrize(
        ("change", "is_signed", "is_caught"),
        [
            ({"severity": "low"}, True, True),
            ({"title": "Nothing"}, False, True),
            ({"title": "[struck out]"}, True, False),
        ],
    )
    def test_a_strike_cannot_pass_for_an_edit(self, cast, model, finding, change, is_signed, is_caught):
        """Not even one that is forged from within: it must be signed, and can change nothing but free text."""

        entry, strike = Entry.objects.about(finding).get(), strikes.request_strike(cast.validator, model, PATIENT)
        body = canonical_json(entry.content | {"state": entry.state | change})
        with signing(cast.approver, "review", strike, PASSWORD) as write:
            Entry.objects.filter(pk=entry.pk).update(body=body, struck_by=Head.objects.get().sequence + 1)
            write.rebind(strike, {}, {str(entry.pk): sha256(body)})
            if is_signed:
                write.sign(strike)
        assert (f"Entry {entry.pk} was altered." in verify_ledger()) == is_caught

    def test_a_strike_does_not_vouch_for_an_entry_that_was_altered_before(self, cast, model, finding, without_triggers):
        sql("UPDATE tenure_core_entry SET body = REPLACE(body, 'Missed', 'Caught')")
        with pytest.raises(Refused, match="was altered"):
            governance.strike(cast, model, PATIENT)
