"""Taking a file out of the cohorts again. Both need the ledger's lock, and read no rows."""

from monitoring.models import Cohort, Dataset


def take_in_again_from(dataset: Dataset) -> None:
    """After it was withdrawn or placed anew. The files that came later may then hold cases that they only repeated."""
    if not dataset.is_monitored:
        return
    files = Dataset.objects.filter(version=dataset.version_id)
    # Purged rows cannot be read again, so what they gave stands.
    standing = set(files.filter(withdrawn_at=None).exclude(erased_at=None).values_list("pk", flat=True))
    cohorts = list(Cohort.objects.filter(version=dataset.version_id).defer("prints"))
    start = dataset.pk
    # Outcomes that came before their batch have counted its cases.
    for cohort in reversed(cohorts):
        if cohort.batch_id >= start and cohort.batch_id not in standing:
            start = min(start, *(layer["file"] for layer in cohort.layers))
    withdrawn = set(files.exclude(withdrawn_at=None).values_list("pk", flat=True))
    for cohort in cohorts:
        if cohort.batch_id in standing:
            layers = [layer for layer in cohort.layers if layer["file"] not in withdrawn]
        else:
            layers = [layer for layer in cohort.layers if layer["file"] < start]
        if layers[:1] != cohort.layers[:1]:
            cohort.delete()
        elif layers != cohort.layers:
            Cohort.objects.filter(pk=cohort.pk).update(layers=layers, prints={})
    files.filter(pk__gte=start, erased_at=None).update(counts=None)


def forget_prints(dataset: Dataset) -> None:
    """When its rows are destroyed. The other files of its cohorts are kept at least as long."""
    Cohort.objects.filter(batch=dataset).update(prints={})
