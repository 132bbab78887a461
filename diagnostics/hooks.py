from collections.abc import Iterator

from monitoring.models import Baseline, Feed
from registry.hooks import Card, Section, Step
from registry.models import Version
from tenure.formats import counted

from .models import Assessment


class Diagnostics(Section):
    label = "Diagnostics"
    url_name = "diagnostics:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        feed, assessments = Feed.of(version), Assessment.latest_of_each(version)
        if assessments:
            if questions := assessments[0].open_questions:
                text = f"Answer {counted(len(questions), 'question')} from the diagnostics"
                yield Step(25, text, f"{assessments[0].get_absolute_url()}#questions", "assess", True)
        elif feed and feed.schema.task and Baseline.of(version):
            pending = Assessment.objects.filter(version=version, state=Assessment.State.PENDING).exists()
            yield Step(
                25,
                "Read the diagnostics when they have run" if pending else "Run the diagnostics",
                version.url(self.url_name),
                "assess",
                True,
            )

    def cards(self, version: Version) -> Iterator[Card]:
        if assessments := Assessment.latest_of_each(version):
            yield Card("diagnostics/card.html", {"assessments": assessments})
