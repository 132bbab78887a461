from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from monitoring.models import Baseline, Feed
from registry.concerns.finders import ConcernFinder
from registry.models import Concern, Kind, Severity, Version

from .models import Assessment

to_assess = partial(Kind, page="diagnostics:tab", action="assess", urgency=25)
of_diagnostics = partial(Kind, severity=Severity.CAUTION, section="diagnostics", urgency=30)


class Assessing(ConcernFinder):
    questions_open = to_assess(step="Answer {count:question} from the diagnostics")
    diagnostics_pending = to_assess(step="Read the diagnostics when they have run")
    diagnostics_to_run = to_assess(step="Run the diagnostics")

    def of_version(self, version: Version) -> Iterator[Concern]:
        assessments = Assessment.latest_of_each(version)
        if assessments and (questions := assessments[0].open_questions):
            link = f"{assessments[0].get_absolute_url()}#questions"
            yield self.questions_open(version, link=link, count=len(questions))
        feed = Feed.of(version) if all(each.supplied for each in assessments) else None
        if feed and feed.schema.task and Baseline.of(version):
            step = self.diagnostics_pending if Assessment.pending(version).exists() else self.diagnostics_to_run
            yield step(version)


class AssessmentResults(ConcernFinder):
    assessed = Kind("{record}, on {record.finished_at}. {record.summary}{caveat}", topic="Diagnostics")
    not_assessed = of_diagnostics("The diagnostics have not been run.", severity=Severity.MISSING)
    only_supplied = of_diagnostics("The only diagnostics were supplied by the owner. Tenure ran none.")
    of_another_file = of_diagnostics(
        "Diagnostics on “{record}” were not run with the present model file.", severity=Severity.MISSING
    )
    by_earlier_method = of_diagnostics("Diagnostics on “{record}”: {record.method_caveat}")
    diagnostics_in_doubt = of_diagnostics("Diagnostics on “{record}”: {record.summary}")
    diagnostics_failed = replace(diagnostics_in_doubt, severity=Severity.WRONG, label="Failed")

    def of_version(self, version: Version) -> Iterator[Concern]:
        assessments = Assessment.latest_of_each(version)
        if not assessments:
            yield self.not_assessed(version)
        elif all(each.supplied for each in assessments):
            yield self.only_supplied(version)
        for each in assessments:
            yield self.assessed(version, each, caveat=f" {each.method_caveat}".rstrip())
            if each.is_of_another_file:
                yield self.of_another_file(version, each)
            if each.method_caveat:
                yield self.by_earlier_method(version, each)
            if each.verdict != "pass":
                yield (self.diagnostics_failed if each.verdict == "fail" else self.diagnostics_in_doubt)(version, each)
