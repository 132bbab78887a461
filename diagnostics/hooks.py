from collections.abc import Iterator

from monitoring.models import Dataset
from registry.hooks import Card, Gate, Section
from registry.models import Concern, Kind, Version
from tenure.formats import ACCEPTABLE, listed

from .cases import whole_files
from .models import Assessment, Setup


class Diagnostics(Section):
    label = "Diagnostics"
    url_name = "diagnostics:tab"

    def cards(self, version: Version) -> Iterator[Card]:
        assessments = Assessment.latest_of_each(version)
        pending = Assessment.pending(version).last()
        if assessments or pending:
            yield Card("diagnostics/card.html", {"assessments": assessments, "pending": pending})


def held_out_assessments(version: Version, supplied: bool = False) -> list[Assessment]:
    """The latest on each test set, external set or reference, in that order.

    They are those that Tenure ran with the model file now attached, or else those that the owner supplied.
    """
    order: list[str] = [Dataset.Kind.TEST, Dataset.Kind.EXTERNAL, Dataset.Kind.REFERENCE]
    wanted = (supplied, "" if supplied else Setup.of(version).model_file)
    in_use = whole_files(version)
    latest = [
        each
        for each in Assessment.latest_of_each(version)
        if (each.supplied, each.model_file) == wanted and each.dataset in in_use
    ]
    return [each for kind in order for each in latest if each.dataset and each.dataset.kind == kind]


class SoundDiagnostics(Gate):
    key = "diagnostics"
    title = "Diagnostics on held-out cases"

    none_held_out = Kind("The diagnostics have not been run.{only}", key="none", page="diagnostics:tab")
    assessment_blocks = Kind("{record}. {record.summary}", key="assessment:{record.pk}")
    assessment_outdated = Kind(
        "{record}. {record.changed_since} Run the diagnostics again.", key="changed:{record.pk}", page="diagnostics:tab"
    )

    def binds(self, version: Version) -> bool:
        """A failure is never shown as not required."""
        own = held_out_assessments(version)
        supplied = held_out_assessments(version, supplied=True)
        return any(each.verdict == "fail" for each in own + supplied)

    def obstacles(self, version: Version) -> Iterator[Concern]:
        """What the owner supplied can count against a version, but never for it."""
        own = held_out_assessments(version)
        supplied = held_out_assessments(version, supplied=True)
        if not own:
            only = " Those that the owner supplied do not stand in for Tenure’s own." if supplied else ""
            yield self.none_held_out(version, only=only)
        for each in [*own, *supplied]:
            if each.verdict == "fail" or not (each.supplied or each.verdict in ACCEPTABLE):
                yield self.assessment_blocks(version, each)
            elif each.changed_since:
                yield self.assessment_outdated(version, each)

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
