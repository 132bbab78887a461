"""The inventory as the ledger recorded it at the end of a day, for the models that the actor may see today."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property

from django.utils import timezone

from registry.exports import inventory_export
from registry.inventory.services import leading_among
from registry.models import CustomField, Dependency, PredictiveModel, Version
from tenure_core.access import restrict
from tenure_core.dates import refuse_future
from tenure_core.exports import Export
from tenure_core.ledger.past import records_at
from tenure_core.models import Actor, Team, User

# No entry is older, and the first days of the calendar cannot be moved between time zones.
EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class PastInventory:
    actor: Actor
    day: date

    def __post_init__(self) -> None:
        refuse_future("day", self.day)

    def models(self) -> list[PredictiveModel]:
        """With the owner, team and leading version of that day. Those that were void by then are left out."""
        moment = self._moment
        visible = self._visible
        people = records_at(User, moment)
        teams = records_at(Team, moment)
        versions = defaultdict(list)
        for version in records_at(Version, moment, visible).values():
            versions[version.model_id].append(version)
        recorded = records_at(PredictiveModel, moment, visible).values()
        # A registration that straddled midnight has no version yet.
        models = [model for model in recorded if not model.voided_at and versions[model.pk]]
        for model in models:
            model.owner = people[model.owner_id]
            model.team = teams[model.team_id]
            model.leading_version = leading_among(versions[model.pk])
            model.leading.model = model
        return sorted(models, key=lambda model: (model.name.casefold(), model.pk))

    def export(self) -> Export:
        links = records_at(Dependency, self._moment, self._visible).values()
        custom = [field.name for field in records_at(CustomField, self._moment).values()]
        return inventory_export(self.models(), [link for link in links if not link.removed], self._visible, custom, {})

    @property
    def _moment(self) -> datetime:
        return timezone.make_aware(datetime.combine(max(self.day, EPOCH), time.max))

    @cached_property
    def _visible(self) -> dict[int, str]:
        return dict(restrict(PredictiveModel.objects.all(), self.actor).values_list("pk", "key"))
