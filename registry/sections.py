"""The registry's own share of a version's page."""

from collections.abc import Iterator

from .hooks import Card, Section
from .mlflow.views import mlflow_cards
from .models import Version


class Overview(Section):
    label = "Overview"
    url_name = "registry:overview"


class Record(Section):
    label = "Inventory"
    url_name = "registry:record"

    def cards(self, version: Version) -> Iterator[Card]:
        return mlflow_cards(version)


class Findings(Section):
    label = "Findings"
    url_name = "registry:findings"


class Decisions(Section):
    label = "Decisions"
    url_name = "registry:decisions"


class History(Section):
    label = "History"
    url_name = "registry:history"
