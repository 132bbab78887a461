import pytest

from tenure.errors import Refused
from tenure.upgrades import Added, Converted, Removed, Renamed, upgraded

STEPS = (
    Renamed("limit", "most"),
    Added("limit", []),
    Converted(lambda state: state | {"most": state["most"] / 100}),
    Removed("colour"),
)


def test_a_state_passes_only_the_steps_that_came_after_it():
    assert upgraded({"limit": 5, "colour": "red"}, 1, STEPS) == {"most": 0.05, "limit": []}
    assert upgraded({"most": 5, "limit": [1], "colour": "red"}, 3, STEPS) == {"most": 0.05, "limit": [1]}
    assert upgraded({"most": 5, "limit": [1]}, 5, STEPS) == {"most": 5, "limit": [1]}


def test_a_state_from_a_later_release_is_refused():
    with pytest.raises(Refused, match="newer release"):
        upgraded({}, 6, STEPS)
