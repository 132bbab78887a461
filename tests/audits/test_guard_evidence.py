import pytest

from audits.evidence.base import Holdings
from audits.evidence.risks import TOPICS
from tests.support.governance import fresh
from tests.support.guards import guarded
from tests.support.portfolio import start_monitoring


@pytest.mark.parametrize(("limits", "is_withheld"), [({}, False), ({"most_error": 0.001}, True)])
def test_an_audit_is_told_what_the_guard_withholds(cast, version, limits, is_withheld):
    start_monitoring(version)
    regions = len(guarded(cast, version, **limits).guard.spec.regions)

    [unreliable], [inputs] = (
        TOPICS[key].find(Holdings(fresh(version))) for key in ("guard:unreliable", "guard:inputs")
    )
    assert regions and f"withholds cases in {regions if is_withheld else 0}." in unreliable.text
    assert "It screens 2 inputs. A case that lacks any of 2 of them is withheld." in inputs.text
