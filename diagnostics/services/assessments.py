"""Asking for an assessment, answering its questions, and recording its result."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from diagnostics.cases import feed_with_outcomes, matured_batches, whole_file, why_none_matured
from diagnostics.models import Assessment, Download, Reply
from monitoring.models import Dataset, Feed
from registry.findings.alarms import Alarm, raise_alarm, void_alarms
from registry.models import Finding, Version
from registry.work.recipients import responsible_for
from tenure_core import clock
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Actor, User
from tenure_core.notices import notify

from .setups import keep_what_is_taken_over

LONGEST_ANSWER = 5_000


def request_assessment(actor: Actor, version: Version, dataset: Dataset | None) -> Assessment:
    """`dataset` None stands for recent production cases. Asking again while one waits its turn gives that one."""
    with writing(actor, "assess", version) as write:
        return queue_assessment(write, version, dataset)


def assess_reference(write: Write, version: Version) -> None:
    """The version has a new one. Nothing starts if there is nothing to judge."""
    schema = Feed.objects.get(version=version).schema
    # These steps are Tenure's, though the person hears how it ends.
    with writing(SYSTEM, "administer") as own:
        for waiting in Assessment.pending(version).filter(Assessment.of_replaced_reference(version)):
            own.change(waiting, {"state": Assessment.State.CANCELLED}, "cancelled", "The reference was replaced.")
        if schema.task and schema.having("prediction", "class_probability"):
            queue_assessment(own, version, whole_file(version), write.user)


def queue_assessment(write: Write, version: Version, dataset: Dataset | None, person: User | None = None) -> Assessment:
    version.refuse_if_retired()
    feed = feed_with_outcomes(version)
    if dataset is None and not matured_batches(feed).exists():
        raise ValidationError(why_none_matured(feed))
    dataset = dataset and whole_file(version, dataset)
    keep_what_is_taken_over(write, version)
    waiting = Assessment.pending(version).filter(dataset=dataset, step="")
    assessment = Assessment(version=version, dataset=dataset, requested_by=person or write.user)
    return waiting.first() or write.add(assessment, "began")


def cancel_assessment(actor: Actor, assessment: Assessment) -> Assessment:
    with writing(actor, "assess", assessment) as write:
        if assessment.state != Assessment.State.PENDING:
            raise ValidationError("It has already ended.")
        return write.change(assessment, {"state": Assessment.State.CANCELLED}, "cancelled")


def answer_questions(actor: User, assessment: Assessment, answers: Mapping[str, str]) -> Assessment:
    """An answer may change a verdict, so the same cases are assessed again. Returns that new assessment.

    Only the owner can repeat one that they supplied, so that one is returned as it is.
    """
    with writing(actor, "assess", assessment) as write:
        asked = {each.key: each for each in assessment.questions}
        in_force = Reply.in_force(assessment.version)
        changed = {}
        for key, typed in answers.items():
            if key not in asked:
                raise ValidationError(f"This assessment did not ask {key}.")
            choices = asked[key].choices
            answer = typed.strip()
            if (choices and answer not in choices) or not 0 < len(answer) <= LONGEST_ANSWER:
                allowed = " or ".join(choices) or f"in up to {LONGEST_ANSWER:,} characters"
                raise ValidationError(f"{asked[key].text} Answer {allowed}.")
            if key not in in_force or in_force[key].answer != answer:
                changed[key] = answer
        if not changed:
            raise ValidationError("No answer is new.")
        for key, answer in changed.items():
            reply = Reply(version=assessment.version, key=key, question=asked[key].text, answer=answer, given_by=actor)
            write.add(reply, "replied")
        assessment.version.refuse_if_retired()
        return assessment if assessment.supplied else queue_assessment(write, assessment.version, assessment.dataset)


def record_result(write: Write, assessment: Assessment, outcome: Mapping[str, Any], downloads: list[Download]) -> None:
    """Nothing is recorded if it was cancelled or made void meanwhile."""
    if not Assessment.objects.filter(pk=assessment.pk, state=Assessment.State.PENDING).exists():
        return
    if Version.objects.get(pk=assessment.version_id).is_retired:
        write.change(assessment, {"state": Assessment.State.CANCELLED}, "cancelled", "The version was retired.")
        return
    used = [each["id"] for each in outcome.get("inputs", {}).get("datasets", [])]
    if Dataset.objects.filter(pk__in=used).exclude(withdrawn_at=None).exists():
        write.change(assessment, {"state": Assessment.State.VOID}, "voided", "A file went out of use while it ran.")
        return
    write.change(assessment, {**outcome, "state": Assessment.State.DONE, "finished_at": clock.now()}, "recorded")
    was_purged = Dataset.objects.filter(pk__in=used).exclude(erased_at=None).exists()
    for download in (each for each in downloads if not (each.about_cases and was_purged)):
        download.assessment = assessment
        write.add(download)
    _tell(write, assessment)


def void_assessments_that_used(write: Write, dataset: Dataset) -> None:
    for assessment in _that_used(dataset):
        if assessment.state in (Assessment.State.PENDING, Assessment.State.DONE):
            write.change(
                assessment, {"state": Assessment.State.VOID}, "voided", "A file that it used is no longer in use."
            )
            void_alarms(write, assessment)


def erase_case_tables_from(write: Write, dataset: Dataset) -> list[str]:
    """Returns the files to destroy once the transaction has committed."""
    downloads = list(Download.objects.filter(assessment__in=_that_used(dataset), about_cases=True))
    for download in downloads:
        erased = {"erased_at": download.erased_at or clock.now()}
        write.change(download, erased, "erased", "The file that it came from was erased.")
    return [download.file for download in downloads]


def _that_used(dataset: Dataset) -> list[Assessment]:
    # Another version's assessment may have used the file as a challenger's.
    assessments = Assessment.objects.filter(version__model=dataset.version.model)
    return [assessment for assessment in assessments if assessment.used(dataset.pk)]


def _tell(write: Write, assessment: Assessment) -> None:
    """Whoever asked hears that it has ended. Of scheduled ones the owner hears when the verdict changes."""
    version = assessment.version
    alike = Assessment.objects.filter(version=version, dataset=assessment.dataset, state=Assessment.State.DONE)
    before = alike.filter(pk__lt=assessment.pk, supplied=False).values_list("verdict", flat=True).first() or "pass"
    erred_again = assessment.requested_by is None and assessment.verdict == before == "error"
    if assessment.verdict == "fail" or erred_again:
        said = [
            f"{each.title}: {each.summary}" for each in assessment.report.results if each.verdict == assessment.verdict
        ]
        title = "Diagnostics cannot run" if erred_again else f"{assessment.heading} failed"
        alarm = Alarm(
            f"diagnostics:{version.pk}",
            assessment,
            title,
            str(assessment)[:300],
            "\n".join(said),
            assessment.get_absolute_url(),
            Finding.Severity.HIGH,
            result=assessment,
        )
        raise_alarm(write, version, alarm)
    elif assessment.requested_by is None and _is_news(before, assessment.verdict):
        _notify(responsible_for(version.model), assessment)
    if assessment.requested_by and not assessment.supplied:
        _notify([assessment.requested_by], assessment)


def _is_news(before: str, now: str) -> bool:
    return before != now and {before, now} != {"pass", "inconclusive"}


def _notify(people: list[User], assessment: Assessment) -> None:
    notify(
        people,
        assessment,
        key=f"assessment:{assessment.pk}",
        title=f"{assessment.version.model}: diagnostics ended with “{assessment.verdict}”",
        body=f"{assessment.version}. {assessment}.\n\n{assessment.summary}",
        link=assessment.get_absolute_url(),
    )
