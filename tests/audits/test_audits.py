import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audits.auditing import services
from audits.evidence import VersionEvidence
from audits.models import Audit
from registry.concerns.places import dossier_summary
from registry.inventory import services as inventory
from tenure_core import files
from tenure_core.ledger.verify import verify_ledger
from tenure_core.notices import inbox
from tests.support.audits import fill_in, sign
from tests.support.governance import in_days


@pytest.fixture
def audit(cast, version):
    return services.start_audit(cast.validator, version)


def test_an_audit_is_signed_only_when_every_answer_is_given_and_explained(cast, audit):
    with pytest.raises(ValidationError, match="Answer every question"):
        sign(cast.validator, audit)
    fill_in(cast, audit)
    services.answer_question(cast.validator, audit.answers.first(), {"answer": "not_applicable"})
    with pytest.raises(ValidationError, match="why it is not applicable"):
        sign(cast.validator, audit)


def test_only_a_validator_signs_and_then_nothing_changes(cast, audit):
    answer = fill_in(cast, audit).answers.first()
    evidence = services.attach_evidence(cast.owner, answer, SimpleUploadedFile("plan.txt", b"The plan"))
    for person in (cast.owner, cast.approver, cast.admin):
        with pytest.raises(PermissionDenied):
            sign(person, audit)
    sign(cast.validator, audit)

    for change in (
        lambda: services.answer_question(cast.validator, answer, {"answer": "not_met"}),
        lambda: services.change_audit(cast.validator, audit, {"conclusion": "Unfit"}),
        lambda: services.attach_evidence(cast.validator, answer, SimpleUploadedFile("late.txt", b"Late")),
        lambda: services.change_evidence(cast.validator, evidence, {"removed": True}),
    ):
        with pytest.raises(ValidationError, match="Repeat it under Audits"):
            change()
    assert verify_ledger() == []


def test_the_conclusion_is_the_validators_own_and_they_are_told_once_that_it_is_due(cast, version, browse):
    audit = services.start_audit(cast.owner, version, "vendor")
    for answer in audit.asked():
        assert not inbox(cast.validator).exists()
        services.answer_question(cast.owner, answer, {"answer": "met", "judged_by": "An expert"})
    services.answer_question(cast.owner, answer, {"notes": "One more thing."})
    assert [each.link for each in inbox(cast.validator)] == [audit.get_absolute_url()]
    with pytest.raises(PermissionDenied):
        services.change_audit(cast.owner, audit, {"conclusion": "My model is fine."})
    assert 'data-field="conclusion"' not in browse(cast.owner).get(audit.get_absolute_url()).text
    assert "Review, conclude and sign the audit of version 1" in browse(cast.validator).get("/work/").text
    assert services.change_audit(cast.validator, audit, {"conclusion": "Fit."}).concluded_by == cast.validator


def test_an_owners_answers_and_those_with_no_evidence_are_not_passed_off_as_independent_review(
    cast, model, version, browse, composed
):
    def stance():
        [offer] = VersionEvidence(version).on(["audit"])
        return offer.stance

    audit = services.start_audit(cast.owner, version, "vendor")
    first, second, third, *rest = audit.asked()
    services.attach_evidence(cast.owner, second, SimpleUploadedFile("plan.txt", b"The plan"))
    for answer in rest:
        services.answer_question(cast.owner, answer, {"notes": "Seen in the contract."})
    services.answer_question(cast.owner, first, {"answer": "met"})
    for answer in (second, third, *rest):
        services.answer_question(cast.validator, answer, {"answer": "met", "judged_by": "An expert"})
    services.change_audit(cast.validator, audit, {"conclusion": "Fit for use."})
    told = "The model’s owner gave 1 of its 10 answers. Met with no note or evidence: 2 questions."
    assert told in browse(cast.validator).get(f"/audit/{audit.pk}/sign/").text
    sign(cast.validator, audit)
    dossier = composed(cast.viewer, model)
    assert told in dossier.concerns and "Answered by Validator (9), Owner (1)" in dossier.text and stance() == "mixed"
    assert told in browse(cast.approver).get(version.url("registry:release")).text

    repeat = fill_in(cast, services.start_audit(cast.validator, version, "vendor"))
    for answer in repeat.answers.filter(question_id__in=[first.question_id, third.question_id]):
        services.answer_question(cast.validator, answer, {"notes": "Read it myself."})
    sign(cast.validator, repeat)
    assert stance() == "supports"


def test_evidence_is_named_by_its_hash_and_served_only_as_a_download(cast, audit, browse):
    page = SimpleUploadedFile("page.html", b"<script>alert(1)</script>", "text/html")
    evidence = services.attach_evidence(cast.owner, audit.answers.first(), page)
    response = browse(cast.viewer).get(f"/evidence/{evidence.pk}/")

    assert files.digest_of(files.path(evidence.file)) == evidence.file
    assert response["Content-Disposition"] == 'attachment; filename="page.html"'
    assert response["Content-Type"] == "application/octet-stream"


def test_an_audit_of_one_version_does_not_clear_the_next(cast, model, audit):
    sign(cast.validator, fill_in(cast, audit))
    inventory.add_version(cast.owner, model)
    assert [each.text for each in dossier_summary(model) if "signed audit" in each.text] == [
        "Version 2: There is no signed audit."
    ]


def test_a_whole_phase_is_set_aside_at_once_with_a_reason_and_no_note_is_lost(cast, audit):
    services.answer_question(cast.validator, audit.answers.get(question_id="build"), {"notes": "Asked the vendor."})
    with pytest.raises(ValidationError, match="Say why"):
        services.skip_phase(cast.validator, audit, "Modelling", " ")
    services.skip_phase(cast.validator, audit, "Modelling", "The vendor built it.")

    assert (audit.tally()["not_applicable"], audit.tally()["answered"]) == (4, 4)
    assert audit.answers.get(question_id="build").notes == "The vendor built it.\nAsked the vendor."


def test_an_added_question_stands_under_its_own_and_must_be_answered(cast, audit):
    first = fill_in(cast, audit).answers.first()
    added = services.add_question(cast.validator, first, "Who is the sponsor?")
    assert audit.asked()[:2] == [first, added] and "follow-up" in audit.left_to_do()[0]

    with pytest.raises(PermissionDenied):
        services.answer_question(cast.owner, added, {"removed": True})
    with pytest.raises(ValidationError, match="A question of the checklist stays"):
        services.answer_question(cast.validator, first, {"removed": True})
    services.answer_question(cast.validator, added, {"removed": True})
    assert audit.left_to_do() == []


def test_a_judgement_must_name_its_judge(cast, version):
    audit = fill_in(cast, services.start_audit(cast.validator, version, "reliability"))
    services.answer_question(cast.validator, audit.answers.get(question_id="proxy"), {"judged_by": ""})
    assert audit.left_to_do() == ["Name the person who judged “The outcome as a proxy”."]


def test_a_finding_is_raised_from_an_answer_even_after_signing_and_breaks_no_signature(cast, audit, api):
    answer = sign(cast.validator, fill_in(cast, audit)).answers.first()
    client, address = api(cast.approver), f"/api/v1/answers/{answer.pk}/"
    finding = client.post(f"{address}finding/", {"title": "No sponsor", "due_on": in_days(30)}).json()

    assert (finding["owner"], client.get(address).json()["findings"]) == ("owner", [finding["id"]])
    assert verify_ledger() == []


def test_an_abandoned_audit_stays_on_record_and_makes_room_for_another(cast, version, audit):
    with pytest.raises(ValidationError, match="already under way"):
        services.start_audit(cast.validator, version)
    services.abandon_audit(cast.validator, fill_in(cast, audit), "Begun by mistake.")
    for late in (
        lambda: sign(cast.validator, audit),
        lambda: services.answer_question(cast.validator, audit.answers.first(), {"notes": "More"}),
    ):
        with pytest.raises(ValidationError, match="abandoned"):
            late()
    assert services.start_audit(cast.validator, version).previous is None and Audit.objects.count() == 2


def test_the_form_and_the_tab_take_no_more_queries_as_an_audit_fills(cast, version, audit, browse):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for address in (audit.get_absolute_url(), version.url("audits:tab"), "/api/v1/audits/"):
                assert client.get(address).status_code == 200
        return len(made)

    def fill(answers):
        for answer in answers:
            services.add_question(cast.validator, answer, "And?")
            services.attach_evidence(cast.validator, answer, SimpleUploadedFile("plan.txt", b"The plan"))
            services.raise_finding(cast.validator, answer, {"title": "Gap", "due_on": in_days(3)})

    client, answers = browse(cast.validator), audit.asked()
    fill(answers[:1])
    queries()
    few = queries()
    fill(answers[1:8])
    assert queries() == few


def test_the_approver_is_told_that_a_signed_audit_found_a_question_not_met(cast, version, browse):
    audit = fill_in(cast, services.start_audit(cast.validator, version, "vendor"))
    services.answer_question(cast.validator, audit.asked()[0], {"answer": "not_met", "notes": "Nothing was disclosed."})
    sign(cast.validator, audit)
    assert (
        "9 of 10 questions were met, 0 partly and 1 not."
        in browse(cast.approver).get(version.url("registry:release")).text
    )
