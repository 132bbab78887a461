import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from audits.auditing import services
from audits.dossier.services import request_dossier
from audits.models import Dossier, LedgerCheck
from audits.verification import ledger_troubles, request_check
from monitoring.models import Run
from tenure_core import files
from tenure_core import services as people
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Head
from tests.support import governance
from tests.support.audits import fill_in, run_only, sign
from tests.support.cast import work
from tests.support.portfolio import loans, send, start_monitoring


def sql(statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


@pytest.fixture
def audit(cast, version):
    audit = fill_in(cast, services.start_audit(cast.validator, version, "vendor"))
    services.attach_evidence(cast.owner, audit.answers.first(), SimpleUploadedFile("plan.txt", b"The plan"))
    return sign(cast.validator, audit)


def why_no_dossier(cast, model):
    dossier = request_dossier(cast.owner, model)
    run_only("dossier")
    assert Dossier.objects.get(pk=dossier.pk).state == "failed"
    return Dossier.objects.get(pk=dossier.pk).problem


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE audits_audit SET conclusion = 'Unfit'",
        "UPDATE audits_answer SET answer = 'not_met' WHERE position = 1",
        "UPDATE audits_answer SET question = 'An easier one?' WHERE position = 1",
        "UPDATE audits_evidence SET name = 'other.txt'",
    ],
)
def test_an_edited_signed_audit_is_caught(audit, edit):
    sql(edit)
    assert f"The audit with id {audit.pk} is not what was signed." in verify_ledger()


def test_a_replaced_evidence_file_is_caught(audit):
    [evidence] = audit.answers.first().attached
    files.path(evidence.file).write_text("Another plan")
    assert verify_ledger() == [f"A file of the evidence file with id {evidence.pk} was replaced."]


def test_an_edited_ledger_row_is_caught_and_no_dossier_is_signed_over_it(without_triggers, cast, model, audit):
    sql("UPDATE tenure_core_entry SET body = REPLACE(body, 'Fit for use', 'Very fit')")
    assert any(re.fullmatch(r"Entry \d+ was altered\.", problem) for problem in verify_ledger())
    assert "The ledger has been altered" in why_no_dossier(cast, model)


def test_no_dossier_is_signed_over_a_replaced_result(cast, model, version):
    start_monitoring(version, "calibration")
    for month in ("2025-01", "2025-02", "2025-03"):
        send(version, loans(month, worse_by=2))
    work()
    # Neither the first failure nor the latest result, so it shows only in the trend.
    result = files.path(Run.objects.get(period_label="February 2025").result_file)
    result.write_text(result.read_text().replace('"fail"', '"pass"'))
    assert "was replaced" in why_no_dossier(cast, model)


def test_the_checkpoint_is_mailed_daily_to_administrators_and_shows_a_shortened_ledger(
    without_triggers, cast, clock, mail, browse
):
    people.administer(cast.admin, cast.admin, {"email": "admin@example.org"})
    earlier = Head.objects.get()
    people.issue_token(cast.owner, cast.owner)
    for hours in (1, 24, 1):
        clock(hours=hours)
        run_only("verify-ledger", "mail")
    [message] = mail.messages
    kept = message.get_content().split()[-1]
    assert (message["To"], kept, ledger_troubles()) == ("admin@example.org", Head.objects.get().checkpoint, [])

    sql("DELETE FROM tenure_core_entry WHERE sequence > %s", earlier.sequence)
    earlier.save()
    assert verify_ledger() == [] and "shortened or rewritten" in verify_ledger(kept)[0]
    for _ in range(2):
        clock(days=1)
        run_only("verify-ledger", "mail")
        assert "shortened or rewritten" in mail.messages[-1].get_content()
    assert len(mail.messages) == 3 and "shortened or rewritten" in browse(cast.admin).get("/").text


def test_the_next_mail_tells_of_a_strike_under_its_last_checkpoint(cast, model, version, clock, mail):
    people.administer(cast.admin, cast.admin, {"email": "admin@example.org"})
    governance.raise_finding(cast, version, title="Fall of Zed")
    for step in (lambda: None, lambda: governance.strike(cast, model, "Zed"), lambda: None):
        step()
        clock(hours=25)
        run_only("verify-ledger", "mail")
    told = [each.get_content() for each in mail.messages if each["To"] == "admin@example.org"]
    assert ["Approver struck words" in text for text in told] == [False, True, False]


def test_an_administrator_can_have_it_verified_now(cast):
    assert request_check(cast.admin) == request_check(cast.admin)
    run_only("verify-ledger")
    assert LedgerCheck.objects.values_list("checkpoint", "problem_count").get() == (Head.objects.get().checkpoint, 0)


def verified_after(clock, **span):
    clock(**span)
    run_only("verify-ledger", "mail")
    return LedgerCheck.finished().first()


def test_between_whole_verifications_a_day_reads_only_what_is_new(cast, version, clock, mail, monkeypatch):
    people.administer(cast.admin, cast.admin, {"email": "admin@example.org"})
    start_monitoring(version)
    assert verified_after(clock, hours=25).is_whole
    batch, read, fault_of = send(version, loans("2025-01")), [], files.fault_of
    monkeypatch.setattr(files, "fault_of", lambda digest: read.append(digest) or fault_of(digest))
    check = verified_after(clock, days=1)
    assert (check.is_whole, check.checkpoint) == (False, Head.objects.get().checkpoint)
    assert set(read) == {batch.original, batch.table}
    assert "The whole ledger was last verified on" in mail.messages[-1].get_content()


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE monitoring_dataset SET rows = 1 WHERE kind = 'batch'",
        "DELETE FROM monitoring_dataset WHERE kind = 'batch'",
        "UPDATE tenure_core_entry SET body = REPLACE(body, 'loans.csv', 'other.csv')",
    ],
)
def test_a_change_to_what_is_new_is_caught_the_next_day(without_triggers, version, clock, edit):
    start_monitoring(version)
    verified_after(clock, hours=25)
    send(version, loans("2025-01"))
    sql(edit)
    check = verified_after(clock, days=1)
    assert check.is_whole and check.problem_count


def test_a_change_to_an_old_record_is_caught_within_a_week_or_on_request_and_stays_reported(cast, model, clock):
    verified_after(clock, hours=25)
    sql("UPDATE registry_predictivemodel SET name = 'Another'")
    assert [verified_after(clock, days=1).problem_count for _ in range(8)] == [0] * 6 + [1, 1]

    sql("UPDATE registry_predictivemodel SET name = %s", model.name)
    assert not verified_after(clock, days=1).problem_count
    sql("UPDATE registry_predictivemodel SET name = 'Another'")
    request_check(cast.admin)
    assert verified_after(clock, minutes=1).problem_count == 1
