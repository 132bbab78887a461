import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from audits import services
from audits.checklists import newest_checklists
from audits.dossier.concerns import concerns
from registry.services import inventory
from tenure_core import files
from tenure_core.ledger.verify import verify_ledger
from tenure_core.signing import sign_record
from tests.support.cast import PASSWORD
from tests.support.pdfs import text_of


@pytest.fixture
def audit(cast, version):
    return services.start_audit(cast.validator, version)


def complete(cast, audit):
    for answer in audit.answers.all():
        services.answer_question(cast.validator, answer, {"answer": "met"})
    return services.change_audit(cast.validator, audit, {"conclusion": "Fit for use"})


def test_crisp_dm_has_24_tasks_in_six_phases():
    checklist = newest_checklists()["crisp-dm"]
    assert [len(phase.questions) for phase in checklist.phases] == [4, 4, 5, 4, 3, 4]
    assert len(checklist.questions) == 24


def test_an_audit_is_signed_only_when_every_answer_is_given_and_explained(cast, audit):
    with pytest.raises(ValidationError, match="Answer every question"):
        sign_record(cast.validator, audit, PASSWORD)
    complete(cast, audit)
    services.answer_question(cast.validator, audit.answers.first(), {"answer": "not_applicable"})
    with pytest.raises(ValidationError, match="why it is not applicable"):
        sign_record(cast.validator, audit, PASSWORD)


def test_only_a_validator_signs_and_then_nothing_changes(cast, audit):
    answer = complete(cast, audit).answers.first()
    evidence = services.attach_evidence(cast.owner, answer, SimpleUploadedFile("plan.txt", b"The plan"))
    for person in (cast.owner, cast.approver, cast.admin):
        with pytest.raises(PermissionDenied):
            sign_record(person, audit, PASSWORD)
    sign_record(cast.validator, audit, PASSWORD)

    for change in (
        lambda: services.answer_question(cast.validator, answer, {"answer": "not_met"}),
        lambda: services.change_audit(cast.validator, audit, {"conclusion": "Unfit"}),
        lambda: services.attach_evidence(cast.validator, answer, SimpleUploadedFile("late.txt", b"Late")),
        lambda: services.change_evidence(cast.validator, evidence, {"removed": True}),
    ):
        with pytest.raises(ValidationError, match="can no longer change"):
            change()
    assert verify_ledger() == []


def test_evidence_is_named_by_its_hash_and_served_only_as_a_download(cast, audit, browse):
    page = SimpleUploadedFile("page.html", b"<script>alert(1)</script>", "text/html")
    evidence = services.attach_evidence(cast.owner, audit.answers.first(), page)
    response = browse(cast.viewer).get(f"/evidence/{evidence.pk}/")

    assert files.digest_of(files.path(evidence.file)) == evidence.file
    assert response["Content-Disposition"] == 'attachment; filename="page.html"'
    assert response["Content-Type"] == "application/octet-stream"


def test_an_audit_of_one_version_does_not_clear_the_next(cast, model, audit):
    sign_record(cast.validator, complete(cast, audit), PASSWORD)
    inventory.add_version(cast.owner, model)
    assert [text for text in concerns(model) if "audit" in text] == ["Version 2: There is no signed audit."]


def test_the_pdf_of_a_bare_model_says_what_is_missing_and_nothing_of_other_models(cast, model):
    inventory.register_model(cast.outsider, {"name": "Secret project"})
    dossier = services.issue_dossier(cast.viewer, model)
    text = text_of(files.path(dossier.file).read_bytes())

    for gap in ("No check watches", "no signed audit", "no approved FMEA", "no signed retraining agreement"):
        assert gap in text
    assert "Secret project" not in text
    assert dossier.checkpoint in text.replace(" ", "") and verify_ledger(dossier.checkpoint) == []


def test_peoples_text_stays_text_in_the_pdf_and_comes_out_whole(cast, model, audit):
    markup = '<img src="missing.png"> {{ 7*7 }} <b>Zoë</b>'
    inventory.change_model(cast.owner, model, {"name": "A <i>model</i>", "purpose": markup})
    services.answer_question(cast.validator, audit.answers.first(), {"notes": "A long note. " * 900 + "The very end."})
    text = text_of(files.path(services.issue_dossier(cast.owner, model).file).read_bytes())

    assert markup in text and "A <i>model</i>" in text
    assert "very end." in text and "Draft: nobody has signed this." in text
