"""Words are credited to whoever wrote them, and an owner cannot overwrite a validator."""

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from audits.auditing import services
from audits.evidence import VersionEvidence
from registry.inventory import services as inventory
from tenure_core.ledger.write import writing
from tenure_core.models import Entry, Grant
from tenure_core.services import administration
from tests.support.audits import fill_in, sign
from tests.support.governance import fresh, in_days

JUDGED = {"answer": "not_met", "notes": "No sponsor is named."}


@pytest.fixture
def audit(cast, version):
    return services.start_audit(cast.owner, version)


@pytest.fixture
def judged(cast, audit):
    return services.answer_question(cast.validator, audit.asked()[0], JUDGED)


def attach(person, answer):
    return services.attach_evidence(person, answer, SimpleUploadedFile("plan.txt", b"The plan"))


def test_only_a_validator_changes_what_a_validator_judged(cast, audit, judged):
    for person in (cast.owner, cast.teammate, cast.admin):
        for change in ({"notes": "All is well."}, {"answer": "met"}, {"judged_by": "Me"}):
            with pytest.raises(PermissionDenied, match="Validator has judged “Business objectives”"):
                services.answer_question(person, judged, change)
        with pytest.raises(PermissionDenied, match="Validator has judged"):
            services.skip_phase(person, audit, judged.phase, "It does not apply.")
    services.answer_question(cast.owner, judged, JUDGED)
    assert (fresh(judged).notes, fresh(judged).credit) == (JUDGED["notes"], "Answered by Validator.")
    assert audit.tally()["answered"] == 1


def test_a_validators_note_is_theirs_before_there_is_an_answer_and_after_they_lose_the_role(cast, audit):
    noted = services.answer_question(cast.validator, audit.asked()[0], {"notes": "Ask for the brief."})
    administration.administer(cast.admin, Grant.objects.get(user=cast.validator), {"is_active": False})
    with pytest.raises(PermissionDenied):
        services.answer_question(cast.owner, noted, {"notes": ""})


def test_an_owner_who_is_also_a_validator_cannot_overwrite_an_independent_one(cast, audit, judged):
    services.change_audit(cast.validator, audit, {"conclusion": "Unfit."})
    administration.grant_role(cast.admin, {"user": cast.owner, "role": "validator", "team": cast.team})
    with pytest.raises(PermissionDenied):
        services.answer_question(cast.owner, judged, {"answer": "met"})
    with pytest.raises(PermissionDenied, match="wrote the conclusion"):
        services.change_audit(cast.owner, audit, {"conclusion": "Fit."})


def test_an_owner_who_is_also_a_validator_cannot_abandon_an_independent_ones_draft(cast, audit, judged):
    administration.grant_role(cast.admin, {"user": cast.owner, "role": "validator", "team": cast.team})
    with pytest.raises(PermissionDenied, match="Validator has judged"):
        services.abandon_audit(cast.owner, audit, "We start again.")
    assert services.abandon_audit(cast.validator, audit, "We start again.").abandoned


def test_a_note_that_the_first_release_stored_is_credited_to_its_writer(cast, model, audit, browse, api, composed):
    def as_released(person, answer, /, **changes):
        with writing(person, "assess", answer) as write:
            write.change(answer, changes, "gave")

    rewritten, unanswered, *_ = audit.asked()
    as_released(cast.validator, rewritten, **JUDGED, answered_by=cast.validator)
    as_released(cast.owner, rewritten, notes="All is well.")
    as_released(cast.validator, unanswered, notes="Ask for the brief.")
    credit = "Answered by Validator. Note last edited by Owner."
    assert credit in browse(cast.viewer).get(audit.get_absolute_url()).text
    assert f"All is well. {credit}" in composed(cast.viewer, model).text
    answers = api(cast.viewer).get("/api/v1/audits/").json()["results"][0]["answers"]
    assert [each["noted_by"] for each in answers[:3]] == ["owner", "validator", None]
    with pytest.raises(PermissionDenied):
        services.answer_question(cast.owner, fresh(unanswered), {"notes": ""})


def test_a_question_that_a_validator_answered_or_signed_for_is_not_the_owners_to_remove(cast, version, audit):
    mistaken, kept = (services.add_question(cast.owner, audit.asked()[0], text) for text in ("Why?", "Who?"))
    services.answer_question(cast.owner, mistaken, {"removed": True})
    services.answer_question(cast.validator, kept, JUDGED)
    with pytest.raises(PermissionDenied):
        services.answer_question(cast.owner, kept, {"removed": True})
    sign(cast.validator, fill_in(cast, audit))
    carried = services.start_audit(cast.owner, version).answers.get(question="Who?")
    with pytest.raises(PermissionDenied):
        services.answer_question(cast.owner, carried, {"removed": True})


def test_an_owner_adds_and_takes_back_their_own_evidence_but_not_a_validators(cast, version, audit, judged):
    unanswered = audit.asked()[1]
    inventory.change_model(cast.owner, version.model, {"fallback": "The rate card"})
    [fallback] = VersionEvidence(fresh(version)).on(["record:fallback"])
    pin = services.pin_evidence(cast.validator, unanswered, fallback.id)
    theirs = [pin, attach(cast.validator, unanswered), attach(cast.teammate, judged)]
    for evidence in theirs:
        with pytest.raises(PermissionDenied, match="relies on this evidence"):
            services.change_evidence(cast.owner, evidence, {"removed": True})
    own = attach(cast.owner, judged)
    assert own.credit == "(added by Owner)"
    assert services.change_evidence(cast.owner, own, {"removed": True}).removed


def test_an_owners_note_under_a_validators_answer_is_credited_to_the_owner(
    cast, model, version, audit, browse, composed
):
    first = services.answer_question(cast.owner, audit.asked()[0], {"answer": "met", "notes": "The sponsor signed."})
    sign(cast.validator, fill_in(cast, audit))
    credit = "Answered by Validator. Note last edited by Owner."
    assert credit in browse(cast.viewer).get(audit.get_absolute_url()).text
    assert f"The sponsor signed. {credit}" in composed(cast.viewer, model).text

    repeat = services.start_audit(cast.owner, version).answers.get(question_id=first.question_id)
    services.answer_question(cast.owner, repeat, {"answer": "met"})
    assert repeat.credit == "Answered by Owner. The note is from the last audit."


def test_a_finding_and_the_answer_that_it_came_from_keep_no_copy_of_each_other(cast, judged, browse):
    client = browse(cast.validator)
    assert JUDGED["notes"] not in client.get(reverse("audits:raise", args=[judged.pk])).text
    finding = services.raise_finding(cast.validator, judged, {"title": "Unowned project", "due_on": in_days(9)})
    assert JUDGED["notes"] in client.get(finding.get_absolute_url()).text
    assert Entry.objects.filter(body__contains="Unowned project").count() == 1
