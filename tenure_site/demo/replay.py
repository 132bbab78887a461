"""While the demo runs, another week of flights arrives every so often."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings

from monitoring.models import Dataset
from monitoring.services.datasets import add_data
from registry.models import Stage, Version
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.models import SYSTEM, Installation
from tenure_core.uploads import Upload

KEY = "flight-delay"


def weeks_folder() -> Path:
    return Path(settings.TENURE_HOME) / "demo-weeks"


def deliver_next_week(version: Version) -> None:
    week = min(weeks_folder().iterdir())
    add_data(SYSTEM, version, Dataset.Kind.BATCH, Upload(week, week.name))
    week.unlink()


class ReplayFlights(JobKind):
    name = "demo-replay"

    def due(self, now: datetime) -> Iterable[Due]:
        week = min(weeks_folder().glob("*"), default=None)
        if week is None or not Installation.get().is_demo:
            return []
        version = Version.objects.filter(model__key=KEY, number=1, stage=Stage.LIVE).first()
        lately = now - timedelta(seconds=settings.TENURE_DEMO_SECONDS)
        if version is None or Dataset.in_use(version).filter(created_at__gt=lately).exists():
            return []
        return [Due(version.pk, week.name)]

    def run(self, target: int, lease: Lease) -> None:
        deliver_next_week(Version.objects.get(pk=target))
