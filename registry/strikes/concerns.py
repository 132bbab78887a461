from collections.abc import Iterator

from registry.concerns.finders import ConcernFinder, Models
from registry.models import Concern, Kind, Strike


class PendingStrikes(ConcernFinder):
    strike_unsigned = Kind(task="Sign a strike of a name", task_for="review", priority=0)

    def among(self, models: Models) -> Iterator[Concern]:
        waiting = Strike.objects.filter(model__in=models, signature=None, declined=False)
        for strike in waiting.select_related("model", "requested_by"):
            yield self.strike_unsigned(strike.model, strike, owner=strike.requested_by, since=strike.created_at)
