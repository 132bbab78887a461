from typing import TYPE_CHECKING

from guards import services
from registry.models import Version

from .trained import Trained

if TYPE_CHECKING:
    from .build import Builder

NAMES = {
    "temp": "the temperature",
    "humid": "the humidity",
    "wind_speed": "the wind speed",
    "precip": "the rainfall",
    "visib": "the visibility",
}


def fit_and_approve(demo: "Builder", version: Version, trained: Trained) -> None:
    draft = services.fit_guard(demo.owner, version)
    services.adjust_guard(demo.owner, draft, wording={"names": NAMES})
    services.approve_guard(demo.approver, draft, demo.password)
