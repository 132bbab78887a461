"""What a dossier says of checks, data and guards."""

import pytest

from monitoring.models import METHODS
from monitoring.services import columns, datasets
from tenure.tables import propose_schema
from tests.support.governance import fresh, go_live
from tests.support.guards import guarded
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload, work_on_data
from tests.support.worksheets import approve_fmea


def test_a_check_whose_kind_is_gone_is_shown_with_its_results(cast, model, version, composed, monkeypatch):
    [check] = start_monitoring(version, "calibration")
    approve_fmea(cast, version, check)
    send(version, loans("2025-01"))
    work_on_data()
    monkeypatch.delitem(METHODS, "calibration")
    assert "“Calibration” cannot run" in composed(cast.viewer, model).concerns
    work_on_data()
    dossier = composed(cast.viewer, model)
    assert "January 2025 Pass" in dossier.text and "no longer has this method" in dossier.text


def test_a_guards_range_and_what_it_really_answers_are_printed(cast, model, version, composed):
    start_monitoring(version)
    record = guarded(cast, version, ranges={"income": (-1.25, 1.25)})
    text = composed(cast.viewer, model).text
    assert f"It answers {record.guard.assess(loans('2024-12', 2000)).use.mean():.1%} of" in text
    assert "Valid ranges income: -1.25 to 1.25" in text


def change_columns(cast, version, reason, **roles):
    schema = propose_schema(upload(loans("2024-12")).path, **ROLES, **roles)
    columns.change_columns(cast.validator, fresh(version), schema, reason)


@pytest.mark.parametrize("as_first_released", [False, True])
def test_a_change_of_columns_is_told_as_that_and_nothing_else(
    cast, model, version, composed, browse, monkeypatch, as_first_released
):
    if as_first_released:
        monkeypatch.setattr(columns, "READ_AGAIN", "It was read again with other columns. To judge by region.")
    start_monitoring(version, "calibration")
    datasets.set_reference(cast.owner, version, upload(loans("2024-11", 2000), "better.csv"), reason="More typical.")
    go_live(cast, version)
    send(version, loans("2025-01", worse_by=2))
    work_on_data()
    change_columns(cast, version, "To judge by region.", group=["region"])

    dossier, change = composed(cast.viewer, model), "Column “region”: Input, category → Input and subgroup, category"
    assert (
        f"after going live. {change}. That made 1 failed result void. Reason: To judge by region." in dossier.concerns
    )
    assert "Columns changed On " in dossier.text and dossier.text.count("Earlier reference") == 1
    for untrue in ("reference was replaced", "was withdrawn", "Withdrawn file", "Withdrew"):
        assert untrue not in dossier.text
    for tab in ("registry:history", "monitoring:data"):
        page = browse(cast.viewer).get(version.url(tab)).text
        assert "Column “region”" in page and "Input and subgroup" in page and "Withdr" not in page
    everything = browse(cast.viewer).get(version.url("registry:history"), {"all": ""}).text
    assert "Superseded data file" in everything and "Read again reference" in everything
    assert "Withdrew" not in everything


def test_real_withdrawals_and_a_new_reference_are_still_told_beside_changes_of_columns(cast, model, version, composed):
    start_monitoring(version, "calibration")
    go_live(cast, version)
    bad = send(version, loans("2025-01", worse_by=2), name="bad.csv")
    work_on_data()
    datasets.withdraw_dataset(cast.validator, bad, columns.READ_AGAIN)
    change_columns(cast, version, "First.", group=["region"])
    change_columns(cast, version, "Second.", group=["region"], zone="Europe/London")
    datasets.set_reference(cast.validator, version, upload(loans("2024-11", 2000)), reason="More typical.")

    said = composed(cast.viewer, model).concerns
    assert "“bad.csv” was withdrawn" in said and said.count("The reference was replaced") == 1
    assert "subgroup, category. Reason: First." in said
    assert "live. Time zone: UTC → Europe/London. Reason: Second." in said
