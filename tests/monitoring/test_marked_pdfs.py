"""A result that no longer counts says so on every page of its PDF."""

import os
from pathlib import Path

from monitoring import reports
from monitoring.models import Feed
from monitoring.services import columns, datasets
from tests.support.assessed import assess, only
from tests.support.pdfs import pages_of
from tests.support.portfolio import loans, send, start_monitoring, work_on_data


def marks(response, name=""):
    """For each page, the mark that it bears."""
    pdf = b"".join(response)
    if name and (folder := os.environ.get("TENURE_SCREENSHOTS")):
        (Path(folder) / f"{name}.pdf").write_bytes(pdf)
    return [next((word for word in ("VOID", "SUPERSEDED") if word in page), "") for page in pages_of(pdf)]


def test_a_run_that_was_drawn_while_it_counted_is_marked_once_it_is_void(cast, version, browse, api):
    [check] = start_monitoring(version, "calibration")
    batch = send(version, loans("2025-01"))
    work_on_data()
    run, client = check.runs.get(), browse(cast.viewer)
    reports.pdf_of(run)
    assert set(marks(client.get(f"{run.get_absolute_url()}pdf/"))) == {""}

    datasets.withdraw_dataset(cast.owner, batch, "Wrong file")
    for response in (client.get(f"{run.get_absolute_url()}pdf/"), api(cast.viewer).get(f"/api/v1/runs/{run.pk}/pdf/")):
        found = marks(response, "void-run")
        assert len(found) > 1 and set(found) == {"VOID"} and "(void).pdf" in response["Content-Disposition"]


def test_a_superseded_run_is_marked_until_it_counts_again(cast, version, browse):
    [check] = start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work_on_data()
    run, client = check.runs.get(), browse(cast.viewer)
    more = send(version, loans("2025-01", seed=1))
    work_on_data()
    assert set(marks(client.get(f"{run.get_absolute_url()}pdf/"))) == {"SUPERSEDED"}
    datasets.withdraw_dataset(cast.owner, more, "Wrong file")
    work_on_data()
    assert set(marks(client.get(f"{run.get_absolute_url()}pdf/"))) == {""}


def test_an_assessment_is_marked_whole_and_by_diagnostic_with_the_true_cause(cast, version, browse, api):
    start_monitoring(version)
    only(version, "performance")
    first, second, client = assess(version), assess(version), browse(cast.viewer)
    assert first.pdf and set(marks(client.get(f"{first.get_absolute_url()}pdf/"), "superseded")) == {"SUPERSEDED"}
    assert set(marks(client.get(f"{second.get_absolute_url()}pdf/"))) == {""}

    columns.change_columns(
        cast.owner, version, Feed.of(version).schema.model_copy(update={"zone": "Asia/Tokyo"}), "A slip"
    )
    for address in ("pdf/", "results/performance/pdf/"):
        assert set(marks(client.get(f"{second.get_absolute_url()}{address}"))) == {"VOID"}
    assert set(marks(api(cast.viewer).get(f"/api/v1/assessments/{second.pk}/pdf/"))) == {"VOID"}
    assert "void. The columns were changed" in client.get(second.get_absolute_url()).text
