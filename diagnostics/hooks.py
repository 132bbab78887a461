from collections.abc import Iterator
from datetime import datetime

from monitoring.models import Baseline, Dataset, Feed
from registry.hooks import Card, Evidence, Gate, Obstacle, Section, Step
from registry.models import Version
from tenure.formats import ACCEPTABLE, counted, listed
from tenure_core.dates import show_day

from .cases import whole_files
from .models import Assessment, Setup


class Diagnostics(Section):
    label = "Diagnostics"
    url_name = "diagnostics:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        feed, assessments = Feed.of(version), Assessment.latest_of_each(version)
        if assessments and (questions := assessments[0].open_questions):
            text = f"Answer {counted(len(questions), 'question')} from the diagnostics"
            yield Step(25, text, f"{assessments[0].get_absolute_url()}#questions", "assess")
        if all(each.supplied for each in assessments) and feed and feed.schema.task and Baseline.of(version):
            pending = Assessment.pending(version).exists()
            yield Step(
                25,
                "Read the diagnostics when they have run" if pending else "Run the diagnostics",
                version.url(self.url_name),
                "assess",
            )

    def cards(self, version: Version) -> Iterator[Card]:
        assessments, pending = Assessment.latest_of_each(version), Assessment.pending(version).last()
        if assessments or pending:
            yield Card("diagnostics/card.html", {"assessments": assessments, "pending": pending})

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        for assessment in Assessment.latest_of_each(version):
            text = f"{assessment}, on {show_day(assessment.finished_at)}. {assessment.summary}"
            text = f"{text} {assessment.method_caveat}".strip()
            yield Evidence(topic="Diagnostics", text=text, link=assessment.get_absolute_url())


def held_out_assessments(version: Version, supplied: bool = False) -> list[Assessment]:
    """The latest on each test set, external set or reference, in that order.

    They are those that Tenure ran with the model file now attached, or else those that the owner supplied.
    """
    order: list[str] = [Dataset.Kind.TEST, Dataset.Kind.EXTERNAL, Dataset.Kind.REFERENCE]
    wanted, in_use = (supplied, "" if supplied else Setup.of(version).model_file), whole_files(version)
    latest = [
        each
        for each in Assessment.latest_of_each(version)
        if (each.supplied, each.model_file) == wanted and each.dataset in in_use
    ]
    return [each for kind in order for each in latest if each.dataset and each.dataset.kind == kind]


class SoundDiagnostics(Gate):
    key, title = "diagnostics", "Diagnostics on held-out cases"

    def binds(self, version: Version) -> bool:
        """A failure is never shown as not required."""
        own, supplied = held_out_assessments(version), held_out_assessments(version, supplied=True)
        return any(each.verdict == "fail" for each in own + supplied)

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        """What the owner supplied can count against a version, but never for it."""
        own, supplied = held_out_assessments(version), held_out_assessments(version, supplied=True)
        if not own:
            only = " Those that the owner supplied do not stand in for Tenure’s own." if supplied else ""
            yield Obstacle("none", f"The diagnostics have not been run.{only}", version.url("diagnostics:tab"))
        for each in [*own, *supplied]:
            if each.verdict == "fail" or not (each.supplied or each.verdict in ACCEPTABLE):
                yield Obstacle(f"assessment:{each.pk}", f"{each}. {each.summary}", each.get_absolute_url())
            elif each.changed_since:
                text = f"{each}. {each.changed_since} Run the diagnostics again."
                yield Obstacle(f"changed:{each.pk}", text, version.url("diagnostics:tab"))

    def remarks(self, version: Version) -> Iterator[str]:
        for each in held_out_assessments(version):
            if titles := [result.title for result in each.report.results if result.verdict == "inconclusive"]:
                yield f"{each}. Inconclusive, so a serious fault is not ruled out: {listed(titles, len(titles))}."
            if each.method_caveat:
                yield f"{each}. {each.method_caveat}"

    def unchecked(self, version: Version) -> Iterator[str]:
        for assessment in held_out_assessments(version)[:1]:
            for result in assessment.report.results:
                if result.unchecked:
                    yield f"{result.title}: {' '.join(each.reason for each in result.unchecked)}"


def configuration_parts(version: Version) -> dict[str, str]:
    setup = Setup.of(version)
    return {"model_file": setup.model_file, "endpoint": setup.endpoint}
