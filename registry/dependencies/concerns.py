from collections.abc import Iterator

from registry.concerns.finders import ConcernFinder
from registry.models import Concern, Kind, PredictiveModel

from .graph import trouble_upstream_of


class TroubleUpstream(ConcernFinder):
    """It depends on other models, so it must never be stored."""

    trouble_upstream = Kind("{name}. {trouble}.", page="registry:record", topic="Upstream")

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        for node in trouble_upstream_of(model, None):
            # A signed review keeps this text, and a regulator who reads it may not see the other model.
            name = node.name if isinstance(node.key, str) else "A model that it depends on"
            yield self.trouble_upstream(model, name=name, trouble=node.trouble)
