from tenure_core.access import can, people_who_can
from tenure_core.models import User

from .models import PredictiveModel


def responsible_for(model: PredictiveModel, owner: User | None = None) -> list[User]:
    """Whom to tell: the owner, or, if they have left, everyone who can look after the model."""
    owner = owner or model.owner
    return [owner] if can(owner, "view", model) else list(people_who_can("edit", model.team_id))
