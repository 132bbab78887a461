from typing import Any, ClassVar

from monitoring.services.oversight import require_may_change
from registry.pages import VersionFormPage, VersionPage
from tenure_core.roles import Action


def may_change(page: VersionPage) -> bool:
    """Whether to offer the links to a `ChangePage`."""
    is_reviewer = page.version.is_in_service and "review" in page.may
    return is_reviewer or ("edit" in page.may and not page.version.is_retired)


class ChangePage(VersionFormPage):
    """Changes a version's checks, feed or files. Someone who will need a reviewer hears so before the form."""

    action: ClassVar[Action] = "view"

    def stake(self) -> str:
        return ""

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        require_may_change(self.user, self.version, self.stake())
