from typing import Any

from django.conf import settings

from registry.inventory.views import ways_to_register
from registry.models import PredictiveModel
from tenure_core.access import can, restrict
from tenure_core.models import User
from tenure_core.operations.troubles import TROUBLES
from tenure_core.pages import Page

from .figures import figures_for


class Dashboard(Page):
    template_name = "registry/dashboard.html"
    title = "Dashboard"

    def context(self) -> dict[str, Any]:
        administers = can(self.user, "administer")
        has_models = restrict(PredictiveModel.objects.filter(voided_at=None), self.user).exists()
        return (figures_for(self.user) if has_models else {"server_address": settings.TENURE_URL}) | {
            "has_models": has_models,
            "ways_to_register": ways_to_register(self.user),
            "administers": administers,
            "needs_colleagues": administers and User.objects.count() == 1,
            "troubles": [text for provide in TROUBLES for text in provide()] if administers else [],
        }
