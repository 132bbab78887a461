import numpy as np

from guards import services
from registry.inventory.services import change_version
from tenure import Guard
from tests.support.governance import gates_of
from tests.support.guards import approve, guarded
from tests.support.portfolio import loans, start_monitoring


def test_only_someone_who_may_see_rows_can_try_a_range_on_them(cast, version, api):
    start_monitoring(version)
    address = f"/api/v1/guards/{guarded(cast, version).pk}/trade/"

    def tries_stored_cases(person, **limits):
        return "Withheld of the stored cases" in api(person).post(address, {"limits": limits}).text

    narrower = {"ranges": {"income": [None, 3]}}
    assert tries_stored_cases(cast.owner, **narrower) and tries_stored_cases(cast.viewer)
    assert not tries_stored_cases(cast.viewer, **narrower)


def test_a_guard_fitted_before_the_model_changed_does_not_clear_the_gate(cast, version):
    start_monitoring(version)
    change_version(cast.owner, version, {"architecture": "A forest"})
    draft = services.fit_guard(cast.owner, version)
    change_version(cast.owner, version, {"architecture": "A network"})
    approve(cast, draft)
    assert gates_of(version)["guard"] == "blocked"
    approve(cast, services.fit_guard(cast.owner, version, reason="It is a network now."))
    assert gates_of(version)["guard"] != "blocked"


def test_a_stated_range_does_not_make_a_fraction_of_a_code_valid():
    rows = loans("2024-12", 2000).drop(columns=["loan_id", "applied"]).assign(code=np.arange(2000) % 4 + 1)
    guard = Guard.fit(rows, target="defaulted", prediction="risk").adjusted(ranges={"code": (1, 4)})
    assert guard.assess_one({"income": 0.1, "region": "north", "risk": 0.25, "code": 2.5})["cause"] == "invalid"
