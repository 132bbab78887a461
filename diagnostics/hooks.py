from collections.abc import Iterator
from datetime import datetime

from django.utils import formats, timezone

from monitoring.models import Baseline, Dataset, Feed
from registry.hooks import Card, Evidence, Gate, Observer, Obstacle, Reading, Section, Step
from registry.models import Version
from tenure.formats import counted

from .cases import whole_files
from .models import Assessment, Setup


class Diagnostics(Section):
    label = "Diagnostics"
    url_name = "diagnostics:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        feed, assessments = Feed.of(version), Assessment.latest_of_each(version)
        if assessments:
            if questions := assessments[0].open_questions:
                text = f"Answer {counted(len(questions), 'question')} from the diagnostics"
                yield Step(25, text, f"{assessments[0].get_absolute_url()}#questions", "assess")
        elif feed and feed.schema.task and Baseline.of(version):
            pending = Assessment.objects.filter(version=version, state=Assessment.State.PENDING).exists()
            yield Step(
                25,
                "Read the diagnostics when they have run" if pending else "Run the diagnostics",
                version.url(self.url_name),
                "assess",
            )

    def cards(self, version: Version) -> Iterator[Card]:
        if assessments := Assessment.latest_of_each(version):
            yield Card("diagnostics/card.html", {"assessments": assessments})

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        for assessment in Assessment.latest_of_each(version):
            day = formats.date_format(timezone.localdate(assessment.finished_at))
            text = f"{assessment}, on {day}. {assessment.summary}"
            yield Evidence(topic="Diagnostics", text=text, link=assessment.get_absolute_url())


def held_out_assessments(version: Version) -> list[Assessment]:
    """The latest on each test set, external set or reference, in that order, with the model file now attached."""
    order: list[str] = [Dataset.Kind.TEST, Dataset.Kind.EXTERNAL, Dataset.Kind.REFERENCE]
    model_file, in_use = Setup.of(version).model_file, whole_files(version)
    latest = [
        each for each in Assessment.latest_of_each(version) if each.model_file == model_file and each.dataset in in_use
    ]
    return [each for kind in order for each in latest if each.dataset and each.dataset.kind == kind]


class SoundDiagnostics(Gate):
    key, title = "diagnostics", "Diagnostics on held-out cases"

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        assessments = held_out_assessments(version)
        if not assessments:
            yield Obstacle("none", "The diagnostics have not been run.", version.url("diagnostics:tab"))
        for each in assessments:
            if each.verdict not in ("pass", "warn"):
                yield Obstacle(f"assessment:{each.pk}", f"{each}. {each.summary}", each.get_absolute_url())


class Assessed(Observer):
    def validation(self, version: Version, measure: str) -> Reading | None:
        for assessment in held_out_assessments(version):
            for result in assessment.report.results:
                if result.check in ("performance", "threshold", "calibration") and measure in result.metrics:
                    return Reading(assessment.created_at, result.metrics[measure], assessment.get_absolute_url())
        return None

    def make_up(self, version: Version) -> dict[str, str]:
        setup = Setup.of(version)
        threshold = "" if setup.threshold is None else str(setup.threshold)
        return {"model_file": setup.model_file, "endpoint": setup.endpoint, "threshold": threshold}
