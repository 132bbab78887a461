"""What a dossier says of checks, data and guards."""

from monitoring.models import METHODS
from tests.support.portfolio import loans, send, start_monitoring, work_on_data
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
