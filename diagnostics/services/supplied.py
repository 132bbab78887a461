"""Taking in diagnostics that the owner ran. Tenure cannot repeat them, so they are marked wherever they show."""

from django.core.exceptions import ValidationError

from diagnostics.cases import SPLITS, digest_of_cases, feed_with_outcomes, file_cases, whole_file
from diagnostics.models import Assessment, Setup
from diagnostics.outcomes import download_of, outcome_of
from monitoring.models import Dataset
from registry.models import Version
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.stored_report import StoredReport, by_key
from tenure.diagnostics.supplied import MOST_BYTES, Conditions, SuppliedReport
from tenure.results import worst
from tenure_core.access import require
from tenure_core.api.parsing import refuse_unstorable
from tenure_core.ledger.write import writing
from tenure_core.models import Actor
from tenure_core.uploads import Upload

from .assessments import record_result

SUPPLIED = (
    "Supplied by the owner. These diagnostics ran in the owner’s own process. Tenure has not repeated them, and they "
    "do not by themselves pass the gate for diagnostics."
)


def supply_assessment(
    actor: Actor, version: Version, dataset: Dataset | None, upload: Upload
) -> tuple[Assessment, bool]:
    """`dataset` None stands for the reference. The flag is False if the last one supplied for it is the same."""
    require(actor, "edit", version)
    feed = feed_with_outcomes(version)
    dataset = whole_file(version, dataset)
    with upload.path.open("rb") as file:
        report = SuppliedReport.read(file.read(MOST_BYTES + 1))
    if report.rows != dataset.rows:
        raise ValidationError(
            {"dataset": f"The report is on {report.rows:,} rows, but {dataset} has {dataset.rows:,}."}
        )
    refuse_unstorable({"file": report.model_dump(mode="json")})
    notes = [SUPPLIED, *_departures(report.conditions, Setup.of(version), dataset), feed.caveat, *report.notes]
    stored = StoredReport(results=report.results, notes=list(filter(None, notes)), skipped=by_key(report.not_run))
    said = {"datasets": [dataset.citation], "model_name": report.model, "environment": report.environment}
    outcome = outcome_of(stored, worst(result.verdict for result in report.results)) | {
        "rows": report.rows,
        "inputs": report.conditions.model_dump(mode="json") | said,
        "cases_digest": digest_of_cases(file_cases(dataset, feed).table),
    }
    downloads = [download_of(key, table) for key, tables in report.tables.items() for table in tables]
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        last = Assessment.objects.filter(dataset=whole_file(version, dataset), supplied=True).first()
        if last and (last.report_file, last.inputs) == (outcome["report_file"], outcome["inputs"]):
            return last, False
        assessment = Assessment(version=version, dataset=dataset, supplied=True, requested_by=write.user)
        record_result(write, write.add(assessment, "uploaded"), outcome, downloads)
    return assessment, True


def _departures(conditions: Conditions, setup: Setup, dataset: Dataset) -> list[str]:
    """A pass under looser limits, or with an awkward diagnostic left out, must not look like any other."""
    titles = {
        "The owner set other limits than the set-up’s for": setup.has_other_limits_for(conditions.parameters),
        "The owner left out": [
            each.key for each in setup.chosen_diagnostics() if each.key not in conditions.parameters
        ],
    }
    said = [f"{what}: {'; '.join(DIAGNOSTICS[key].title for key in keys)}." for what, keys in titles.items() if keys]
    if (conditions.threshold, conditions.bands) != (setup.threshold, setup.bands):
        said.append("The decision threshold or the risk bands differ from those in the set-up.")
    if conditions.split != SPLITS[dataset.kind]:
        said.append(f"The cases were judged as {conditions.split} data, but are {SPLITS[dataset.kind]} data.")
    return said
