from typing import TYPE_CHECKING

from registry.models import Version

from .trained import Trained

if TYPE_CHECKING:
    from .build import Builder


def fit_and_approve(demo: "Builder", version: Version, trained: Trained) -> None:
    pass
