import pytest

from monitoring.models import METHODS, Check
from tenure.checks.catalogue import CHECKS
from tests.support.portfolio import ROLES, as_shown, start_monitoring


def add_page(version, kind):
    return f"{version.url('monitoring:choose-check')}{kind}/"


@pytest.mark.parametrize("kind", CHECKS)
def test_every_kind_of_check_has_a_form_that_saves_its_defaults_unchanged(cast, version, browse, kind):
    start_monitoring(version, roles=ROLES | {"group": ["region"]})
    client = browse(cast.owner)
    form = client.get(add_page(version, kind)).context["form"]
    assert set(METHODS[kind].model_fields) - set(form.fields) <= {"threshold"}

    client.post(add_page(version, kind), as_shown(form))
    assert Check.objects.get().method == METHODS[kind]()


def test_a_parameter_out_of_bounds_or_unsuited_to_the_data_is_explained(cast, version, browse, api):
    start_monitoring(version)
    client = browse(cast.owner)
    shown = as_shown(client.get(add_page(version, "calibration")).context["form"])
    assert (
        "ratio_limit"
        in client.post(add_page(version, "calibration"), shown | {"ratio_limit": 1}).context["form"].errors
    )

    unsuited = {
        "version": "loan-default",
        "kind": "control_chart",
        "parameters": {"statistic": "mean", "column": "region"},
    }
    assert "region" in api(cast.owner).post("/api/v1/checks/", unsuited).json()["detail"]
    assert not Check.objects.exists()


def test_rules_are_typed_one_to_a_line_and_the_change_is_kept_with_its_reason(cast, version, browse):
    [check] = start_monitoring(version, "quality")
    client, address = browse(cast.owner), f"/checks/{check.pk}/edit/"
    shown = as_shown(client.get(address).context["form"])
    client.post(address, shown | {"rules": "risk <= 1\r\n\r\nincome > -9", "reason": "Agreed with the business"})

    assert Check.objects.get().parameters["rules"] == ["risk <= 1", "income > -9"]
    history = client.get(version.url("registry:history")).text
    assert "Agreed with the business" in history and "risk &lt;= 1" in history
